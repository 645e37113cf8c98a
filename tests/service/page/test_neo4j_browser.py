"""The Neo4j Browser that `./run neo4j` serves."""

import yaml
from playwright.sync_api import expect

from local_neo4j import BROWSER_POLICY
from support import ADA, BORIS, ROOT, on_neo4j


def test_it_answers_a_query_and_asks_no_other_host_for_anything(browser, neo4j_server):
    neo4j_server.require_own()
    server = neo4j_server.local
    site = f"http://127.0.0.1:{server.http_port}/"
    outside = []

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    with browser.new_context() as context:
        context.route(lambda url: not url.startswith(site), refuse)
        page = context.new_page()
        page.goto(f"{site}browser/")
        page.get_by_test_id("username").fill("neo4j")
        page.get_by_test_id("password").fill(server.password)
        page.get_by_test_id("connect").click()
        expect(page.get_by_text("You are connected as user")).to_be_visible()
        page.get_by_test_id("activeEditor").click()
        page.keyboard.insert_text("RETURN 6 * 7001 AS product")
        page.keyboard.press("Control+Enter")
        expect(page.get_by_text("42006")).to_be_visible()
    assert outside == []


def test_compose_gives_it_the_same_policy():
    environment = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["neo4j"]["environment"]
    assert environment["NEO4J_dbms_security_http__static__content__security__policy__header"] == BROWSER_POLICY


@on_neo4j
def test_the_guide_sets_the_styles_and_runs_a_query_of_its_collection(
    browser, neo4j_server, graph, monkeypatch, tmp_path
):
    neo4j_server.require_own()
    monkeypatch.setenv("NEO4J_HTTP_PORT", str(neo4j_server.local.http_port))
    graph.add([ADA, BORIS])
    with browser.new_context() as context:
        guide = context.new_page()
        guide.goto(graph.write_guide().as_uri())
        guide.screenshot(path=tmp_path / "guide.png")
        with context.expect_page() as opened:
            guide.get_by_text("First set the colours").click()
        page = opened.value
        page.get_by_test_id("username").fill("neo4j")
        page.get_by_test_id("password").fill(neo4j_server.local.password)
        page.get_by_test_id("connect").click()
        expect(page.get_by_text("You are connected as user")).to_be_visible()
        page.screenshot(path=tmp_path / "first.png")
        page.get_by_test_id("editor-Run").click()
        expect(page.get_by_text("relationship.RELATES").first).to_be_visible()
        page.wait_for_function("() => localStorage['neo4j.grass']?.includes('predicate')", timeout=10_000)
        page.goto(guide.get_by_text("with its facts, its synonyms").get_attribute("href"))
        expect(page.get_by_text("Database access not available")).to_be_hidden()
        page.get_by_test_id("editor-Run").click()
        expect(page.locator("svg.neod3viz")).to_contain_text("Ada")
        expect(page.locator("svg.neod3viz")).not_to_contain_text("RELATES")  # facts are captioned by their predicates
        page.screenshot(path=tmp_path / "graph.png")
