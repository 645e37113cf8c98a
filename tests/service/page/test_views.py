"""Every view of the web page, in headless Chromium."""

import re
from itertools import combinations
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from page_support import MARKUP, ask, heading, press, settle, violations, visit
from support import PETREL

pytestmark = pytest.mark.xdist_group("page")

VIEWS = {
    "": "default",
    "view=documents": "Documents",
    "document=fares&start=9&end=20": "Fares",
    "document=adr/1": "ADR 1",
    "view=entities": "Entities",
    "entity=Ilsa Marrowby": "Ilsa Marrowby",
    "entity=Dana Reyes": "Dana Reyes",
    f"q={PETREL}&answer=1&compare=1": PETREL,
    "q=fares for dogs&previous=Who hired Oskar Lind?": "fares for dogs",
    "view=corrections": "Corrections",
    "view=uploads": "Uploads",
    "collection=absent": "There is no collection “absent”",
    "document=absent": "That is not in this collection",
}
WRITING = re.compile(
    "Add files|Make it|Edit metadata|Remove|Merge|Hide$|Split|Change type|Undo|Cancel|Uploads|Corrections"
)
TECHNICAL = re.compile(r"`|\s--\w|GRAPHSVC_|not_found|undefined|null|\[object")


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (375, "dark")])
def test_each_view_has_an_address_fits_the_screen_is_accessible_and_speaks_plainly(page, site, width, scheme):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)

    def check(place):
        assert page.evaluate("document.documentElement.scrollWidth") <= width, place
        assert violations(page) == [], place
        assert not TECHNICAL.search(page.locator("body").inner_text()), place

    for address, name in VIEWS.items():
        visit(page, site, address)
        page.reload()
        expect(heading(page)).to_have_text(name)
        assert "key" not in page.url
        check(address)
    for address, opener in (("document=fares", "Edit metadata"), ("view=documents", "Add a filter"), ("", "Add files")):
        visit(page, site, address)
        press(page, "button", opener)
        expect(page.get_by_role("dialog")).to_be_visible()
        check(opener)
        page.keyboard.press("Escape")
        expect(page.get_by_role("button", name=opener)).to_be_focused()
    page.get_by_role("button", name="Forget key").click()
    expect(heading(page)).to_have_text("This service needs a key")
    check("key")


@pytest.mark.parametrize("key", ["read", "part"])
def test_a_key_that_only_reads_is_shown_no_control_that_it_cannot_use(page, site, key):
    refused = []
    page.on("response", lambda response: response.status == 403 and refused.append(response.url))
    for address in [own for own in VIEWS if "collection=" not in own]:
        visit(page, site, address, key)
        expect(page.locator("a, button").filter(has_text=WRITING).locator("visible=true")).to_have_count(0)
    assert refused == []
    visit(page, site, "document=fares")
    expect(page.locator("a, button").filter(has_text=WRITING).locator("visible=true")).to_have_count(5)


def test_home_leads_to_a_topic_its_summary_and_its_sources(page, site):
    visit(page, site)
    expect(page.get_by_text(re.compile(r"^\d+ documents, \d+ passages"))).to_be_visible()
    expect(page.get_by_role("region", name="Main entities").get_by_role("heading")).to_contain_text(["People"])
    topic = page.get_by_role("region", name="Topics").get_by_role("link").nth(1)
    label = topic.inner_text()
    press(page, "link", label)
    expect(heading(page)).to_have_text(label)
    press(page, "button", "Summarize")
    expect(page.locator(".citation").first).to_be_visible()
    assert violations(page) == []
    page.locator(".citation").first.click()
    expect(page.locator("mark").first).to_be_focused()


def test_documents_are_paged_and_filtered_by_the_values_that_they_have(page, site):
    visit(page, site, "view=documents")
    expect(rows := page.locator(".rows li")).to_have_count(25)
    press(page, "link", "Next page")
    expect(page.get_by_role("link", name="First page")).to_be_visible()
    press(page, "button", "Add a filter")
    page.get_by_label("Field").select_option("status")
    page.get_by_label("Value").select_option(label="final (2)")
    press(page, "button", "Apply")
    expect(rows).to_have_count(2)
    press(page, "link", "ADR 1")
    expect(page.get_by_text("Superseded by")).to_have_text("Superseded by adr/2")
    expect(page.get_by_role("region", name="References")).to_contain_text("Replaced by")
    page.go_back()
    expect(page.get_by_role("link", name="ADR 1")).to_be_focused()
    press(page, "button", "status is final: remove this filter")
    expect(rows).to_have_count(25)


def test_a_hit_opens_at_its_place_in_a_long_document_of_which_only_a_part_is_fetched(page, site):
    visit(page, site, "q=narwhal")
    hit = page.locator(".hit").first
    press(page, "button", "Show the text around it")
    expect(hit.locator(".around:visible")).to_have_count(2)
    text = hit.locator("> .prose p").all_inner_texts()
    with page.expect_response("**/v1/documents/*") as fetched:
        hit.get_by_role("heading").get_by_role("link").press("Enter")
    expect(page.locator("mark")).to_have_text(text)
    expect(page.locator("mark").first).to_be_in_viewport()
    assert len(fetched.value.body()) < 25_000
    press(page, "link", "Earlier text")
    expect(page.get_by_role("article")).not_to_contain_text("narwhal")


def test_a_search_shows_tables_paths_more_results_a_comparison_and_follow_ups(page, site):
    visit(page, site, "q=fares for dogs")
    hit = page.locator(".hit").first
    expect(hit.get_by_role("columnheader")).to_have_text(["Route", "Fare"])
    expect(hit.locator("strong")).to_have_text("fares")
    assert not set("|*#") & set(hit.inner_text())
    ask(page, PETREL)
    expect(page.locator(".hit h3").nth(1)).to_have_text("2Ilsa Marrowby")
    expect(page.locator(".graph path[d]").first).to_be_attached()
    press(page, "button", "More results")
    expect(page.locator(".hit").nth(5)).to_be_focused()
    page.reload()
    expect(page.locator(".hit")).to_have_count(15)
    press(page, "link", "Compare with plain search")
    expect(page.get_by_role("region", name="Plain search")).to_be_visible()
    ask(page, "Who is Ilsa Marrowby?")
    expect(heading(page)).to_have_text("Who is Ilsa Marrowby?")
    press(page, "textbox", "Follow-up question", None)
    page.keyboard.type("Where did she grow up?\n")
    expect(page.locator(".carried")).to_have_text("Carried over: Ilsa Marrowby")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("Who is Ilsa Marrowby?")


@pytest.mark.parametrize("width", [1280, 375])
def test_a_neighbourhood_expands_pans_and_zooms_and_no_label_overlaps_or_is_cut(page, site, width):
    def labels():
        frame, *boxes = page.locator(".frame, .peer:visible").evaluate_all(
            "all => all.map(own => own.getBoundingClientRect().toJSON())"
        )
        for box in boxes:
            assert frame["left"] <= box["left"] < box["right"] <= frame["right"]
            assert frame["top"] <= box["top"] < box["bottom"] <= frame["bottom"]
        for a, b in combinations(boxes, 2):
            assert (
                a["right"] <= b["left"] or b["right"] <= a["left"] or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]
            )
        return [(round(box["x"] - frame["x"]), round(box["y"] - frame["y"]), round(box["width"])) for box in boxes]

    page.set_viewport_size({"width": width, "height": 800})
    visit(page, site, "entity=Kelmouth Rowing Club")
    expect(page.locator(".frame[style]")).to_be_visible()
    first = labels()
    for left in (3, 2, 1):
        press(page, "button", page.locator(".more").nth(left - 1).get_attribute("aria-label"))
        page.wait_for_url(re.compile(rf"open=\w+(\+\w+){{{3 - left}}}$"))
        expect(page.locator(":focus")).to_be_in_viewport()
    assert len(expanded := labels()) == page.locator(".peer").count() > len(first) + 3
    page.reload()
    expect(page.locator(".frame[style]")).to_be_visible()
    assert labels() == expanded
    press(page, "button", "Zoom in")
    assert labels()[0][2] > expanded[0][2]
    press(page, "button", "Fit")
    page.locator(".frame").press("ArrowLeft")
    assert labels()[0][0] == expanded[0][0] + 40
    page.locator(".frame").hover(position={"x": 3, "y": 3})
    page.mouse.down()
    page.locator(".frame").hover(position={"x": 3, "y": 23})
    page.mouse.up()
    assert labels()[0][1] == expanded[0][1] + 20


def test_a_sentence_that_was_wrapped_in_its_file_flows_and_other_lines_stay(page, site):
    full = "The warden walks the whole shore each morning, and counts the"
    visit(page, site)
    show = "async (text) => (await import('/page/markdown.js')).markdown(text).textContent"
    assert page.evaluate(show, f"{full}\nseals.\nAda: Good") == f"{full} seals.\nAda: Good"


def test_markup_stays_text_in_every_view(page, site):
    for place in (
        {"q": MARKUP, "answer": 1},
        {"document": f"{MARKUP}1"},
        {"view": "documents"},
        {"entity": "Ada Quill"},
    ):
        visit(page, site, urlencode({"collection": "<b>odd</b>", **place}))
        expect(page.locator("#view")).to_contain_text(MARKUP)
        foreign = "main img, main script, option b, a[href^=javascript]"
        assert (page.evaluate("window.ran"), page.locator(foreign).count()) == (None, 0)
    visit(page, site, urlencode({"collection": "<b>odd</b>", "q": "Ada"}))
    expect(page.locator(".hit .mention").first).to_have_text("Ada Quill")


def test_results_go_when_the_collection_or_the_key_changes_and_a_key_can_be_forgotten(page, site):
    visit(page, site, f"q={PETREL}")
    page.get_by_label("Collection", exact=True).select_option("<b>odd</b>")
    expect(heading(page)).to_have_text("<b>odd</b>")
    page.go_back()
    expect(page.locator(".hit")).to_have_count(5)
    press(page, "button", "Forget key")
    expect(page.get_by_label("Key")).to_be_focused()
    assert (page.locator(".hit, option").count(), page.evaluate("sessionStorage.length + localStorage.length")) == (
        0,
        0,
    )
    page.keyboard.type("wrong\n")
    expect(page.get_by_role("alert")).to_have_text("That key was refused.")
    page.keyboard.type("part\n")
    expect(page.locator(".hit h3 a")).to_have_text([re.compile("ADR")] * 2)
    page.goto(f"{site.url}/#collection=<b>odd</b>")
    expect(heading(page)).to_have_text("This key may not open that collection")


def test_a_slow_search_says_so_and_a_failed_one_can_be_tried_again(page, site):
    held = []
    visit(page, site)
    page.route("**/v1/search?*", lambda route: held.append(route), times=1)
    ask(page, PETREL)
    expect(page.locator("#view")).to_have_text("Searching…")
    while not held:
        page.wait_for_timeout(20)
    held[0].abort()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.get_by_role("button", name="Try again").click()
    settle(page)
    expect(page.locator(".hit")).to_have_count(5)


def test_the_api_docs_need_no_other_host(page, site):
    page.goto(f"{site.url}/docs")
    expect(page.locator(".opblock-summary-path").first).to_contain_text("/v1")
