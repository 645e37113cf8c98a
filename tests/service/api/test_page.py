"""The web page, in headless Chromium."""

import os
import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from chat_support import refusal, streamed
from graphsvc import KnowledgeGraph
from service_support import Served
from support import unavailable

pytestmark = [pytest.mark.xdist_group("routes"), pytest.mark.slow]

QUESTION = "In which town did the designer of the Grey Petrel grow up?"
MARKUP = '<img src=x onerror="window.ran=1">'


@pytest.fixture(scope="module")
def browser():
    names = (os.environ.get("GRAPHSVC_TEST_CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        unavailable("no Chromium: put one on PATH, or set GRAPHSVC_TEST_CHROMIUM")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """Fails the test on a script's error, on what the page's policy blocks, and on a request to another host."""
    faults = []
    with browser.new_context() as context:
        opened = context.new_page()
        opened.on("pageerror", faults.append)
        opened.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        opened.on("request", lambda r: r.url.startswith(("http://127.0.0.1", "data:")) or faults.append(r.url))
        yield opened
    assert faults == []


def ask(page, question):
    page.get_by_role("searchbox").fill(question)
    page.keyboard.press("Enter")


def test_by_keyboard_alone_a_question_shows_passages_a_drawn_path_a_comparison_and_an_entity(page, served):
    page.goto(served.link)
    expect(page.get_by_text("Ask something")).to_be_visible()
    page.keyboard.type(QUESTION)
    page.keyboard.press("Enter")
    expect(page.locator(".hit h3").nth(1)).to_have_text("2Ilsa Marrowby")
    expect(page.locator(".hit .on-path").first).to_have_text("Grey Petrel")
    expect(page.locator(".graph path[d]").first).to_be_attached()
    expect(page.locator(".graph .label.fact").first).to_have_text("was designed by")

    for key in ("Tab", "Tab", "Space"):
        page.keyboard.press(key)
    expect(page.get_by_role("region", name="Flat search")).to_be_visible()
    expect(page.get_by_role("region", name="Graph search").locator(".hit").nth(1)).to_contain_text("only here")

    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    panel = page.get_by_role("complementary")
    expect(panel.get_by_role("heading")).to_contain_text(["Grey Petrel", "Neighbours", "Facts", "Sources"])
    expect(panel).to_be_focused()
    page.keyboard.press("Escape")
    expect(panel).to_be_hidden()
    expect(page.locator(".node.asked").first).to_be_focused()
    page.reload()
    expect(page.get_by_role("region", name="Flat search")).to_be_visible()


def test_markup_in_a_title_a_text_a_name_and_an_id_stays_text(page, served, shared_store):
    with KnowledgeGraph(shared_store, "<b>odd</b>", extractor="names") as graph:
        graph.add(
            [{"id": f"{MARKUP}1", "title": MARKUP, "text": f"😀 <script>window.ran=1</script> Ada Quill saw {MARKUP}"}]
        )
    page.goto(served.link)
    page.get_by_role("combobox").select_option("<b>odd</b>")
    ask(page, MARKUP)
    expect(page.locator(".hit h3")).to_have_text(f"1{MARKUP}")
    expect(page.locator(".hit .text")).to_contain_text("<script>window.ran=1</script>")
    expect(page.locator(".hit .mention").first).to_have_text("Ada Quill")
    page.locator(".node.entity").first.click()
    expect(page.get_by_role("complementary").get_by_role("heading").first).to_have_text(MARKUP)
    assert page.evaluate("[window.ran, document.querySelectorAll('.layout img, .layout script, option b').length]") == [
        None,
        0,
    ]


def test_a_narrow_screen_needs_no_scrolling_sideways(page, served):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{served.link}&q={QUESTION}&compare=1")
    page.locator(".mention").first.click()
    expect(page.get_by_role("complementary").get_by_text("Sources")).to_be_attached()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_slow_search_says_so_and_a_failed_one_can_be_tried_again(page, served):
    held = []
    page.goto(served.link)
    expect(page.get_by_text("Ask something")).to_be_visible()
    page.route("**/v1/search?*", lambda route: held.append(route), times=1)
    ask(page, QUESTION)
    expect(page.get_by_role("status")).to_have_text("Searching…")
    while not held:
        page.wait_for_timeout(20)
    held[0].abort()
    expect(page.locator("#notice")).to_contain_text("cannot be reached")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".hit")).to_have_count(5)


def test_from_an_empty_store_a_key_is_asked_for_and_files_are_uploaded_watched_and_found(page, tmp_path):
    files = {"mill.txt": b"Ostler Mill was bought by Zed Varga.", "<i>scan.pdf": b"broken"}
    with Served(tmp_path / "store", api_key="s3cret") as service:
        page.goto(service.url)
        for key, outcome in (("wrong", "That key was refused"), ("s3cret", "no documents yet")):
            page.get_by_label("API key").fill(key)
            page.keyboard.press("Enter")
            expect(page.get_by_text(outcome)).to_be_visible()
        page.locator("#notice").get_by_role("button", name="Add files").click()
        page.locator("#files").set_input_files([{"name": n, "mimeType": "", "buffer": b} for n, b in files.items()])
        page.get_by_role("button", name="Upload").click()
        expect(page.get_by_role("progressbar")).to_be_visible()
        expect(page.locator("#jobs")).to_contain_text(
            "1 added, 0 updated, 0 unchanged, 1 failed.<i>scan.pdf: it is damaged"
        )
        page.keyboard.press("Escape")
        ask(page, "Who bought the mill?")
        expect(page.locator(".hit")).to_contain_text("Zed Varga")


def test_the_printed_link_opens_the_page_and_its_key_leaves_the_address(page, served):
    page.goto(served.link)
    ask(page, QUESTION)
    expect(page.locator(".hit").first).to_be_visible()
    page.go_back()
    assert served.key not in page.url


def test_the_api_docs_need_no_other_host(page, served):
    page.goto(f"{served.url}/docs")
    expect(page.locator(".opblock-summary-path").first).to_contain_text("/v1")


def test_an_answer_appears_as_it_is_written_and_its_citations_lead_to_passages(page, shared_store, llm):
    go_on = threading.Event()
    llm.script = lambda call: streamed("Sker", lambda: go_on.wait(60), f"row {MARKUP} [2][8]")
    with Served(shared_store) as service:
        page.goto(service.link)
        page.get_by_label("Write an answer").check()
        ask(page, QUESTION)
        card = page.get_by_role("region", name="Answer")
        expect(card.locator(".said")).to_have_text("Sker")
        go_on.set()
        card.get_by_role("button", name="Passage 2").click()
        expect(page.locator(".hit").nth(1)).to_be_focused()
        expect(card).to_contain_text(f"Skerrow {MARKUP}")
        expect(card).to_contain_text("which it was not shown")
        llm.script = lambda call: refusal(401, "No")
        ask(page, QUESTION)
        expect(card.get_by_role("alert")).to_contain_text("The reader cannot be used")
        expect(page.locator(".hit")).to_have_count(5)
