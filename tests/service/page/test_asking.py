"""The page with the default reader, dates, and whole files."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect

from graphsvc import Client, KnowledgeGraph
from page_support import ask, heading, settle, violations, visit
from service_support import Served
from support import PETREL, write_files

pytestmark = pytest.mark.xdist_group("page")

FILES = {
    "2023-04-02.md": "# Committee\n\nThe annual membership fee is 80 euros. Maud Ferris chairs the Otter Club.",
    "2025-04-06.md": "# Committee\n\nThe annual membership fee is 95 euros. Maud Ferris left the Otter Club.",
    "rules.txt": "Oars are stored dry.\n\fBoats are stored wet.",
    "kit/repairs.csv": "text,boat\n"
    + "".join(f"Mend rigger {at}.,{['Otter', 'Tern', 'Auk'][at % 3]}\n" for at in range(9)),
}


@pytest.fixture(scope="module")
def club(filled, tmp_path_factory):
    folder = tmp_path_factory.mktemp("asking")
    with KnowledgeGraph(shutil.copytree(filled / "store", folder / "store")) as graph:
        graph.index(write_files(folder / "club", FILES))
    with Served(folder / "store", api_key="write") as service:
        yield service


def card(page):
    return page.get_by_role("region", name="Answer")


@pytest.mark.parametrize("width", [1280, 375])
def test_the_answer_comes_first_with_its_steps_and_leads_to_its_sentence(page, club, width, tmp_path):
    page.set_viewport_size({"width": width, "height": 900})
    visit(page, club)
    ask(page, PETREL)
    expect(card(page).locator(".said")).to_have_text("Skerrow")
    expect(card(page).get_by_role("list", name="Steps").get_by_role("listitem")).to_have_count(2)
    expect(card(page)).to_contain_text("% sure")
    assert (violations(page), page.locator(".hit").first.bounding_box()["y"] < 900) == ([], True)
    page.screenshot(path=tmp_path / "answer.png")
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.reload()
    card(page).get_by_role("link", name="She grew up in Skerrow").click()
    expect(page.locator("article mark").first).to_contain_text("She grew up in Skerrow")
    expect(page.locator("article mark").first).not_to_contain_text("engineer")
    assert not any("/v1/ask" in url for url in asked)


def test_it_shows_earlier_sources_goes_back_in_time_and_declines(page, club):
    visit(page, club)
    ask(page, "What is the annual membership fee?")
    expect(card(page)).to_contain_text("Earlier, on 2023-04-02: 80 euros")
    expect(card(page)).to_contain_text("As of 2025-04-06")
    page.get_by_label("As of").fill("2024-01-01")
    expect(card(page).locator(".said")).to_have_text("80 euros")
    ask(page, "Who designed the Silver Gannet?")
    expect(card(page)).to_contain_text("do not seem to say")


def test_an_entity_has_a_timeline_and_its_link_outlives_a_merge(page, club, tmp_path):
    visit(page, club, "entity=Maud Ferris")
    expect(page.get_by_role("region", name="Timeline").locator(".tag")).to_have_text(["2023-04-02", "2025-04-06"])
    page.screenshot(path=tmp_path / "entity.png", full_page=True)
    visit(page, club, "entity=Oskar Lind")
    page.get_by_role("link", name="Dana Reyes").first.click()
    expect(heading(page)).to_have_text("Dana Reyes")
    page.get_by_role("button", name="Merge").click()
    page.get_by_label("It is another name for").fill("Oskar Lind")
    page.get_by_role("radio").first.check()
    page.get_by_role("dialog").get_by_role("button", name="Merge").click()
    expect(heading(page)).to_have_text("Oskar Lind")
    page.go_back()
    settle(page)
    expect(heading(page)).to_have_text("Oskar Lind")


def test_the_numbers_in_an_overview_are_those_of_the_passages_below(page, club):
    visit(page, club, "q=Give me an overview of the main themes in these documents&answer=1")
    expect(citations := card(page).locator(".points .citation")).not_to_have_count(0)
    for citation in citations.all():
        hit = page.locator(".hit").nth(int(citation.inner_text()) - 1)
        assert citation.get_attribute("href") in [own.get_attribute("href") for own in hit.get_by_role("link").all()]


def test_a_topic_has_a_timeline(page, club):
    with Client(club.url, "write") as client:
        [topic] = [own for own in client.topics() if "club/2023-04-02.md" in own.documents]
    visit(page, club, f"topic={topic.id}")
    expect(page.get_by_role("region", name="Timeline")).to_contain_text(re.compile("2023-04-02.*2025-04-06"))


def test_a_neighbourhood_begins_with_stated_relations_and_their_labels(page, club):
    visit(page, club, "entity=Maud Ferris")
    expect(page.locator(".peer:not(.centre)").first).to_contain_text(re.compile("(chairs|left) …Otter Club"))


def test_a_page_break_has_its_number_and_a_summary_outlasts_back(page, club):
    visit(page, club, "document=club/rules.txt")
    expect(page.locator(".page-break")).to_have_text("Page 2")
    page.get_by_role("button", name="Summarize").click()
    page.locator(".citation").first.click()
    page.go_back()
    expect(page.get_by_role("region", name="Summary")).to_contain_text("stored")


def test_a_file_is_filtered_by_and_removed_as_a_whole(page, club, tmp_path):
    both = json.dumps({"boat": ["Otter", "Tern"]})
    visit(page, club, f"view=documents&filter={both}")
    page.get_by_role("button", name="Add a filter").click()
    page.get_by_role("dialog").get_by_label("Field").select_option("boat")
    page.get_by_role("dialog").get_by_label("Test").select_option("ne")
    page.get_by_role("dialog").get_by_label("Value").select_option("Tern")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_role("group", name="Filters").locator(".chip")).to_have_count(3)
    ask(page, "rigger")
    expect(page.locator(".hit")).to_have_count(3)

    visit(page, club, "view=documents&sort=-date")
    expect(page.locator(".rows li").first).to_contain_text("2025-04-06")
    page.screenshot(path=tmp_path / "documents.png")
    page.get_by_role("link", name="club/kit/repairs.csv (9)").click()
    page.get_by_role("button", name="Remove these").click()
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(page.locator("#message")).to_have_text("Removed: 9 documents.")


def test_a_new_tab_has_the_key_and_one_with_a_curly_quote_is_refused(page, club):
    visit(page, club)
    other = page.context.new_page()
    other.goto(f"{club.url}/#view=entities")
    expect(heading(other)).to_have_text("Entities")
    visit(other, club, key="wri’te")
    expect(other.get_by_role("alert")).to_have_text("That key was refused.")
