"""Uploading, editing and correcting on the web page."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from chat_support import completion
from graphsvc import Client
from graphsvc_core.settings import load_settings
from graphsvc_core.stores import open_store
from graphsvc_core.stores.lease import holding
from page_support import ask, heading, press, violations, visit
from service_support import Served, bearer, until
from support import write_files

pytestmark = pytest.mark.xdist_group("page")

# The browser does not show a test the files in a request.
COUNT_NOTES = """
const send = window.fetch;
window.fetch = (url, options) => {
  const files = options?.body instanceof FormData ? options.body.getAll("files") : [];
  window.notesSent = files.length ? files.filter((file) => file.name.endsWith(".txt")).length : window.notesSent;
  return send(url, options);
};
"""


def upload(page, files):
    page.locator("#add").click()
    page.locator("[type=file]").first.set_input_files(
        [{"name": n, "mimeType": "", "buffer": b} for n, b in files.items()]
    )
    page.get_by_role("button", name="Upload").click()


def confirm(page):
    expect(page.get_by_role("button", name="Cancel")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")


def test_an_empty_store_says_what_to_do_and_an_upload_names_each_file_that_failed_also_after_a_reload(page, tmp_path):
    files = {"mill.txt": b"Ostler Mill was bought by Zed Varga.", "<i>scan.pdf": b"broken", "song.mp3": b"ID3"}
    files |= {"rows.jsonl": b'{"id": 1, "text": "Zed rows."}\n{"id": 2, "note": 3}'}
    with Served(tmp_path / "store") as service:
        page.goto(service.link)
        expect(heading(page)).to_have_text("This collection has no documents yet")
        upload(page, {f"song {at}.mp3": b"ID3" for at in range(600)})
        expect(refusal := page.get_by_role("dialog").get_by_role("alert")).to_contain_text("such as song 0.mp3")
        assert len(refusal.inner_text()) < 400
        page.keyboard.press("Escape")
        upload(page, files)
        expect(page.get_by_role("progressbar")).to_be_visible()
        for _ in range(2):
            expect(page.locator(".job")).to_contain_text("2 documents added")
            expect(page.locator(".job .problem")).to_contain_text(
                ["<i>scan.pdf: it is damaged", "rows.jsonl", "song.mp3"]
            )
            page.reload()
        ask(page, "Who bought the mill?")
        expect(page.locator(".hit").first).to_contain_text("Zed Varga")
        page.go_back()
        expect(page.locator(".job")).not_to_contain_text("--")
        assert (violations(page), service.key in page.url) == ([], False)


def test_a_job_can_be_cancelled_and_one_that_ends_renews_the_open_entity_and_spares_what_is_typed(
    page, own_site, tmp_path
):
    visit(page, own_site)
    with closing(open_store(load_settings(store=str(tmp_path / "store")))) as store, holding(store):
        upload(page, {"never.txt": b"Dana Reyes never sailed."})
        page.get_by_role("button", name="Cancel the upload").click()
        expect(page.locator(".job")).to_contain_text("It was cancelled")
        upload(page, {"news.txt": b"Dana Reyes bought a walrus."})
        expect(page.locator(".job")).to_have_count(2)
        page.goto(f"{own_site.url}/#entity=Dana Reyes")
        expect(sources := page.get_by_role("region", name="Sources")).not_to_contain_text("walrus")
        page.get_by_role("searchbox").fill("Who bou")
    expect(sources).to_contain_text("walrus")
    expect(sources).not_to_contain_text("never")
    expect(page.get_by_role("searchbox")).to_have_value("Who bou")
    expect(page.get_by_role("searchbox")).to_be_focused()


def test_by_keyboard_alone_metadata_is_edited_and_a_document_removed(page, own_site):
    visit(page, own_site, "document=fares")
    press(page, "button", "Edit metadata")
    press(page, "button", "Remove the field status")
    page.keyboard.press("Enter")
    page.keyboard.type("team")
    page.keyboard.press("Tab")
    page.keyboard.type("harbour")
    page.get_by_label("Value of tags").fill("money, dogs")
    page.keyboard.press("Enter")
    expect(page.locator("dl")).to_contain_text("harbour")
    expect(page.get_by_role("button", name="Edit metadata")).to_be_focused()
    with Client(own_site.url, "write") as client:
        assert client.document("fares").metadata == {"tags": ["money", "dogs"], "team": "harbour"}
        press(page, "button", "Remove")
        confirm(page)
        expect(page.locator("#message")).to_have_text("“Fares” was removed.")
        expect(heading(page)).to_be_focused()
        assert client.documents(filter={"id": "fares"}).total == 0


def test_by_keyboard_alone_entities_are_merged_split_and_hidden_a_fact_is_removed_and_all_is_undone(page, own_site):
    message = page.locator("#message")
    visit(page, own_site, "entity=Oskar Lind")
    press(page, "button", "Merge")
    page.keyboard.type("dana")
    press(page, "radio", "Dana Reyes person, in 2 passages", "Space")
    assert violations(page) == []
    page.keyboard.press("Enter")
    expect(heading(page)).to_have_text("Dana Reyes")
    expect(names := page.get_by_role("region", name="Other names")).to_contain_text("Oskar Lind")
    press(page, "button", "Undo")
    expect(names).not_to_contain_text("Oskar Lind")
    press(page, "button", "Split off Reyes")
    expect(names.get_by_role("button", name="Split off Reyes")).to_have_count(0)
    expect(heading(page)).to_be_focused()

    page.goto(f"{own_site.url}/#entity=Harbour Board")
    expect(facts := page.get_by_role("region", name="Facts")).to_contain_text("owner: Harbour Board")
    press(page, "button", facts.get_by_role("button").first.get_attribute("aria-label"))
    expect(message).to_contain_text("is removed")
    page.goto(f"{own_site.url}/#entity=Skerrow")
    press(page, "button", "Hide")
    confirm(page)
    expect(message).to_contain_text("“Skerrow” is hidden.")
    press(page, "link", "Corrections")
    for left in (3, 2, 1):
        expect(undo := page.locator("#view").get_by_role("button")).to_have_count(left)
        press(page, "button", undo.first.get_attribute("aria-label"))
    expect(page.get_by_text("There are none.")).to_be_visible()


def test_a_file_that_was_uploaded_before_is_replaced_unless_both_are_to_be_kept(page, own_site):
    def texts():
        with Client(own_site.url, "write") as client:
            return [client.document(each.id).text for each in client.documents(filter={"source": "uploads"}).documents]

    visit(page, own_site)
    upload(page, {"fees.txt": b"Dues are 40."})
    expect(page.locator(".job").first).to_contain_text("1 document added")
    upload(page, {"fees.txt": b"Dues are 50.", "news.txt": b"It rained."})
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_have_text(["fees.txt"])
    expect(page.get_by_role("radio", name="Replace")).to_be_focused()
    assert violations(page) == []
    page.keyboard.press("Enter")
    expect(page.locator(".job", has_text="Done")).to_have_count(2)
    assert texts() == ["Dues are 50.", "It rained."]
    upload(page, {"fees.txt": b"Dues are 60."})
    page.get_by_role("radio", name="Keep both").check()
    page.keyboard.press("Enter")
    expect(page.locator(".job", has_text="Done")).to_have_count(3)
    assert texts() == ["Dues are 50.", "Dues are 60.", "It rained."]


def test_cancelling_the_dialog_breaks_off_an_upload_that_is_under_way(page, own_site):
    waiting = []
    visit(page, own_site)
    page.route(
        "**/v1/documents?*", lambda route: waiting.append(route) if route.request.method == "POST" else route.fallback()
    )
    with page.expect_request(lambda request: request.method == "POST" and "/v1/documents?" in request.url):
        upload(page, {"oops.txt": b"Not for the collection."})
    with page.expect_event("requestfailed"):
        page.get_by_role("button", name="Cancel").click()
    assert (len(waiting), own_site.http.get("/v1/jobs", headers=bearer("write")).json()["jobs"]) == (1, [])


def test_a_folder_of_many_jobs_is_one_card_that_names_each_failure(page, own_site, tmp_path):
    files = {f"{at:02}.txt": f"Note {at}." for at in range(22)}
    folder = write_files(tmp_path / "Board", files | {"00.pdf": "broken", "zz.pdf": "broken", "~$lock.docx": "held"})

    def refuse_large_parts(route):
        is_large = route.request.method == "POST" and page.evaluate("window.notesSent") > 1
        route.fulfill(status=413, json={"error": {"message": "Too large."}}) if is_large else route.fallback()

    page.add_init_script(COUNT_NOTES)
    visit(page, own_site)
    page.route("**/v1/documents?*", refuse_large_parts)
    page.locator("#add").click()
    page.get_by_label("Or a whole folder").set_input_files(folder)
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("progressbar", name="Files sent")).to_be_visible()
    expect(job := page.locator(".job")).to_contain_text("22 documents added")
    expect(job.get_by_role("heading").first).to_contain_text("Board")
    expect(job.locator("li.problem")).to_contain_text(["Board/00.pdf: it is damaged"])
    expect(job.locator("li.problem")).to_contain_text(["Board/zz.pdf: it is damaged"])
    expect(page.locator("body")).not_to_contain_text("lock")


def test_many_files_of_a_kind_that_is_not_read_are_one_line_that_opens_to_their_names(page, own_site):
    visit(page, own_site)
    upload(page, {"note.txt": b"It rained."} | {f"song {at}.mp3": b"ID3" for at in range(60)})
    expect(line := page.locator(".job li.problem")).to_contain_text("60 files, such as song 0.mp3: it is of a kind")
    line.locator("summary").click()
    expect(line.get_by_role("listitem")).to_have_count(60)


def test_a_file_that_the_model_fails_on_is_shown_once_and_can_be_added_again(page, llm, tmp_path):
    llm.script = lambda call: completion("", "content_filter")
    with Served(tmp_path / "store", api_key="write", extractor="llm") as service:
        visit(page, service)
        upload(page, {"mill.txt": b"Ostler Mill was bought by Zed Varga from Ada Quill in the spring of that year."})
        expect(page.locator(".job")).to_contain_text("Added, but the model did not read them")
        expect(page.locator(".job")).not_to_contain_text("could not be added")
        page.get_by_role("button", name="Add them again").click()
        expect(page.get_by_role("dialog", name="Add files")).to_be_visible()


def test_undo_is_busy_while_it_works_and_a_slow_double_click_undoes_only_one(page, own_site):
    with Client(own_site.url, "write") as client:
        for name in ("Skerrow", "Ostby", "Kelmouth"):
            client.curation.hide(name)
    held = []
    visit(page, own_site, "view=corrections")
    page.clock.set_fixed_time(0)  # so that the second click comes soon after, however slow the machine is
    page.route("**/v1/curation/*", lambda route: held.append(route))
    undo = page.locator("#view").get_by_role("button")
    click = {"detail": 1, "clientX": 900, "clientY": 200}
    undo.first.dispatch_event("click", click)
    expect(undo.first).to_have_attribute("aria-busy", "true")
    until(lambda: page.evaluate("true") and held)
    held[0].fallback()
    expect(undo).to_have_count(2)
    undo.first.dispatch_event("click", click)
    assert page.evaluate("document.querySelectorAll('button[aria-busy]').length") == 0
    assert len(held) == 1


def test_cancel_stays_the_same_button_while_the_list_of_jobs_is_renewed(page, own_site, tmp_path):
    visit(page, own_site)
    with closing(open_store(load_settings(store=str(tmp_path / "store")))) as store, holding(store):
        upload(page, {"never.txt": b"Dana Reyes never sailed."})
        cancel = page.get_by_role("button", name="Cancel the upload").element_handle()
        for _ in range(3):
            page.wait_for_event("response", lambda response: "/v1/jobs" in response.url)
        cancel.click()
        expect(page.locator(".job")).to_contain_text("It was cancelled")


def test_a_merge_that_changes_the_type_says_so_and_offers_the_old_one(page, graph, address):
    graph.add([*(f"Mr Alder Moss rowed on day {day}." for day in range(4)), "Fenhythe Boatworks Ltd built a punt."])
    with Served(address, api_key="write", reader="none") as service:
        visit(page, service, "entity=Alder Moss")
        page.get_by_role("button", name="Merge").click()
        page.get_by_label("It is another name for").fill("Fenhythe")
        page.get_by_role("radio").first.check()
        page.get_by_role("dialog").get_by_role("button", name="Merge").click()
        expect(page.locator("#message")).to_contain_text("Its type is now person")
        page.get_by_role("button", name="Keep organization").click()
        expect(page.locator("#message")).to_contain_text("is of the type organization")


def test_hiding_an_entity_leaves_the_links_to_topics(page, own_site):
    def links():
        visit(page, own_site)
        expect(topics := page.get_by_role("region", name="Topics").get_by_role("link")).not_to_have_count(0)
        return {own.get_attribute("href") for own in topics.all()}

    before = links()
    with Client(own_site.url, "write") as client:
        client.curation.hide("Kelmouth")
    page.reload()
    assert links() >= {own for own in before if "kelmouth" not in own} != set()
