"""No guess widens who sees a document: a label holds, or goes with its text, or the run asks."""

import shutil

import pytest

from graphsvc import UsageError
from graphsvc_ingest import pipeline
from support import both_stores, cli, facts, follow, texts, write_files

PAY = "Secret pay bands for the harbour staff rise by four percent in May."
PUBLIC = {"menu.txt": "Soup is served at noon.", "hours.txt": "The gate opens at six."}
ALL, HR = {"team": "all"}, {"team": "hr"}

pytestmark = pytest.mark.usefixtures("no_polling")


def secrets_for(graph, team):
    """The ids of the documents with secret text that pass the filter."""
    passing = graph.documents(filter={"team": team}).documents
    return sorted(each.id for each in passing if "Secret" in graph.document(each.id).text)


def table(*rows):
    return {"t.csv": "\n".join(["text", *rows])}


@pytest.fixture
def docs(graph, tmp_path):
    """A folder for all, with a subfolder for hr."""
    docs = write_files(tmp_path / "docs", {**PUBLIC, "hr/pay.txt": PAY, "hr/leave.txt": "Secret leave lists."})
    graph.index(docs, metadata=ALL)
    graph.index(docs / "hr", metadata=HR)
    return docs


@both_stores
def test_a_label_replaces_a_field_or_an_earlier_label_in_any_letter_case_and_is_no_fact(graph, tmp_path):
    docs = write_files(tmp_path / "docs", {"t.csv": "title,text,Team\nPay,Secret pay.,all\n", "a.txt": PAY})
    graph.index(docs / "a.txt", metadata={"Team": "all"})
    graph.index([docs / "a.txt", docs / "t.csv"], metadata={"team": "hr", "owner": "Dana Reyes"})
    graph.add(
        {"id": "r", "title": "Rota", "text": "Secret rota.", "TEAM": "all"}, metadata={**HR, "owner": "Dana Reyes"}
    )
    assert (secrets_for(graph, "all"), len(secrets_for(graph, "hr"))) == ([], 3)
    assert {object for _, _, object in facts(graph)}.isdisjoint({"hr", "Dana Reyes"})
    with pytest.raises(UsageError, match="twice"):
        graph.index(docs, metadata={"team": "hr", "Team": "all"})


@both_stores
@pytest.mark.parametrize("source", [None, "people"])
@pytest.mark.parametrize("order", ["oio", "io", "ioi"])
def test_the_innermost_label_wins_in_any_order(graph, tmp_path, order, source):
    docs = write_files(tmp_path / "docs", {**PUBLIC, "hr/pay.txt": PAY})
    for step in order:
        graph.index(docs, metadata=ALL) if step == "o" else graph.index(docs / "hr", metadata=HR, source=source)
        assert step == "o" or secrets_for(graph, "all") == []
    assert secrets_for(graph, "all") == []
    assert [warning.code for warning in graph.index(docs, metadata={"team": "crew"}).warnings] == ["inner_label"]
    assert (secrets_for(graph, "crew"), graph.documents(filter={"team": "crew"}).total) == ([], 2)


def test_a_second_folder_of_a_named_source_has_its_inner_labels(graph, docs, tmp_path):
    copy = shutil.copytree(docs, tmp_path / "copy")
    graph.index(write_files(copy, {"hr/pay.txt": "Secret again.", "hr/new.txt": "Secret too."}), source="docs")
    assert (secrets_for(graph, "all"), len(secrets_for(graph, "hr"))) == ([], 3)


@both_stores
def test_a_new_label_reaches_the_documents_whose_files_are_gone_or_unreadable(graph, tmp_path):
    graph.index(docs := write_files(tmp_path / "docs", {"a.txt": PAY, "b.txt": "Secret b.", **PUBLIC}), metadata=ALL)
    (docs / "a.txt").unlink()
    plan = graph.index(write_files(docs, {"b.txt": "\0" * 4096}), metadata=HR, dry_run=True)
    assert graph.index(docs, metadata=HR).updated == plan.updated == 4
    assert secrets_for(graph, "hr") == ["docs/a.txt", "docs/b.txt"]


@both_stores
def test_a_labelled_folder_that_is_only_renamed_keeps_its_label(graph, docs):
    (docs / "hr").rename(docs / "people")
    assert graph.index(docs, metadata=ALL).failed == []
    graph.index(write_files(docs, {"people/new.txt": "Secret news."}))
    assert secrets_for(graph, "hr") == ["docs/people/leave.txt", "docs/people/new.txt", "docs/people/pay.txt"]


@both_stores
@pytest.mark.parametrize("sync", [False, True])
@pytest.mark.parametrize("edited", [f"{PAY} Or five.", "Secret, and otherwise wholly rewritten."])
def test_a_labelled_folder_that_is_renamed_and_edited_waits_for_its_label(graph, address, docs, sync, edited):
    (docs / "hr").rename(docs / "people")
    write_files(docs, {"people/pay.txt": edited, "news.txt": "The pier is open."})
    for _ in range(2):
        doubts = graph.index(docs, metadata=ALL, sync=sync).failed
        assert {(each.id, each.code) for each in doubts} == {
            (f"docs/people/{n}.txt", "in_doubt") for n in ("pay", "leave")
        }
        assert (secrets_for(graph, "all"), secrets_for(graph, "hr")) == ([], ["docs/hr/leave.txt", "docs/hr/pay.txt"])
    assert "docs/news.txt" in texts(graph)
    follow(doubts[0], address)
    assert graph.index(docs, sync=True).failed == []
    assert secrets_for(graph, "hr") == ["docs/people/leave.txt", "docs/people/pay.txt"]


def test_a_renamed_folder_is_asked_about_also_if_each_of_its_files_has_a_label_of_its_own(graph, address, docs):
    graph.index([docs / "hr/pay.txt", docs / "hr/leave.txt"], metadata={"team": "board"})
    (docs / "hr").rename(docs / "people")
    write_files(docs, {"people/pay.txt": f"{PAY} Or five."})
    for _ in range(2):
        follow(graph.index(docs).failed[-1], address)
    assert graph.index(docs, sync=True).failed == []
    assert graph.index(write_files(docs, {"people/new.txt": "Secret news."})).failed == []
    assert (secrets_for(graph, "hr"), len(secrets_for(graph, "board"))) == (["docs/people/new.txt"], 2)


@pytest.mark.parametrize("new", ["papers", "other/docs", "other/staff/docs"])
def test_a_whole_folder_that_is_moved_and_edited_shows_nothing_of_its_labelled_part(graph, docs, tmp_path, new):
    (tmp_path / new).parent.mkdir(parents=True, exist_ok=True)
    write_files(docs.rename(tmp_path / new), {"hr/pay.txt": f"{PAY} Or five."})
    assert graph.index(tmp_path / new.split("/")[0], metadata=ALL).failed
    assert secrets_for(graph, "all") == []


def test_a_file_that_leaves_its_labelled_folder_is_asked_about_unless_its_new_folder_has_a_label(graph, address, docs):
    graph.index(write_files(docs, {"board/rota.txt": "Ada chairs."}) / "board", metadata={"team": "board"})
    (docs / "hr/leave.txt").rename(docs / "board/leave.txt")
    (docs / "hr/pay.txt").rename(docs / "pay.txt")
    [doubt] = graph.index(docs).failed
    assert (secrets_for(graph, "all"), secrets_for(graph, "board")) == ([], ["docs/board/leave.txt"])
    graph.index(docs / "pay.txt", metadata=ALL)
    assert (doubt.id, secrets_for(graph, "all"), secrets_for(graph, "hr")) == ("docs/pay.txt", ["docs/pay.txt"], [])


def test_an_unrelated_new_file_is_not_asked_about_when_a_labelled_one_is_deleted(graph, docs):
    graph.update("docs/menu.txt", {"status": "final"})
    (docs / "hr/pay.txt").unlink()
    (docs / "menu.txt").unlink()
    result = graph.index(write_files(docs, {"news.txt": "The pier is open."}), sync=True)
    assert (result.added, result.deleted, result.failed) == (1, 2, [])


@both_stores
@pytest.mark.parametrize("edited", [f"{PAY} Or five.", "Secret, and otherwise wholly rewritten."])
@pytest.mark.parametrize("answer", [0, 1, 2], ids=["it is that one", "it is another", "that one is gone"])
def test_an_updated_file_that_is_renamed_and_edited_waits_for_an_answer(graph, address, tmp_path, edited, answer):
    graph.index(docs := write_files(tmp_path / "docs", {**PUBLIC, "pay.txt": PAY}), metadata=ALL)
    graph.update("docs/pay.txt", HR)
    (docs / "pay.txt").unlink()
    [doubt] = graph.index(write_files(docs, {"wages.txt": edited}), sync=True).failed
    assert (secrets_for(graph, "all"), secrets_for(graph, "hr")) == ([], ["docs/pay.txt"])
    follow(doubt, address, answer)
    assert graph.index(docs, sync=True).failed == []
    assert secrets_for(graph, ["hr", "all", "all"][answer]) == ["docs/wages.txt"]


def test_an_updated_file_that_enters_a_folder_with_another_label_or_leaves_a_copy_is_asked_about(graph, address, docs):
    graph.update("docs/hr/pay.txt", {"team": "board"})
    graph.index(write_files(docs, {"open/a.txt": "Ada rows."}) / "open", metadata={"team": "crew"})
    (docs / "hr/pay.txt").rename(docs / "open/pay.txt")
    [doubt] = graph.index(docs).failed
    follow(doubt, address)
    assert (graph.index(docs).failed, secrets_for(graph, "board")) == ([], ["docs/open/pay.txt"])
    assert graph.index(write_files(docs, {"open/old.txt": PAY, "open/pay.txt": "Secret, anew."})).failed
    assert secrets_for(graph, "crew") == []


@both_stores
@pytest.mark.parametrize("place", [0, 1, 2])
def test_an_updated_row_that_goes_and_comes_back_has_its_update_again(graph, tmp_path, place):
    others = ["Otters swim.", "Herons wade."]
    rows = [*others[:place], PAY, *others[place:]]
    graph.index(docs := write_files(tmp_path / "docs", table(*rows)), metadata=ALL)
    graph.update(f"docs/t.csv#row-{place + 1}", HR)
    assert graph.index(write_files(docs, table(*others))).deleted == 1
    assert graph.index(write_files(docs, table(*rows))).failed == []
    assert (secrets_for(graph, "all"), graph.documents(filter=HR).total) == ([], 1)


def test_another_row_in_the_place_of_an_updated_one_does_not_get_the_update_unasked(graph, address, tmp_path):
    graph.index(docs := write_files(tmp_path / "docs", table("Otters swim.", "Soup at noon.")), metadata=HR)
    graph.update("docs/t.csv#row-2", ALL)
    [doubt] = graph.index(write_files(docs, table("Otters swim.", PAY))).failed
    follow(doubt, address, 1)
    assert (graph.index(docs).failed, secrets_for(graph, "hr")) == ([], ["docs/t.csv#row-2"])


@both_stores
def test_a_file_that_moves_between_two_paths_that_are_synced_apart_is_asked_about(graph, address, docs):
    (docs / "hr/pay.txt").rename(docs / "pay.txt")
    assert graph.index(docs / "hr", sync=True).deleted == 1
    [doubt] = graph.index(docs, sync=True).failed
    follow(doubt, address)
    assert (graph.index(docs).failed, secrets_for(graph, "all")) == ([], [])


def test_a_sync_of_another_path_does_not_delete_a_document_that_a_question_is_about(graph, docs):
    (docs / "hr/pay.txt").unlink()
    assert graph.index(write_files(docs, {"pay.txt": f"{PAY} Or five."})).failed
    assert graph.index(docs / "hr", sync=True).deleted == 0
    assert graph.index(docs).failed
    (docs / "pay.txt").unlink()
    assert graph.index(docs / "hr", sync=True).deleted == 1


def test_a_question_names_the_likeliest_document_and_both_values(graph, docs):
    write_files(docs, {"events/wifi.txt": "Guests use the pier's net."})
    graph.index(docs / "events", metadata={"team": "guest"})
    shutil.rmtree(docs / "events")
    (docs / "hr").rename(docs / "people")
    doubts = graph.index(write_files(docs, {"people/pay.txt": f"{PAY} Or five."}), sync=True).failed
    assert len(doubts) == 2
    for doubt in doubts:
        assert "which had team=hr. Here it would get team=all." in doubt.message
        assert "guest" not in doubt.message


def test_the_answer_for_a_record_that_has_joined_others_reaches_only_that_record(graph, address, tmp_path):
    menu = "id,text\n1,Soup.\n2,Fish.\n"
    pay = "id,text\n3,Secret pay.\n"
    graph.index(docs := write_files(tmp_path / "docs", {"open/a.csv": menu, "b.csv": pay}), metadata=HR)
    graph.index(docs / "open", metadata=ALL)
    [doubt] = graph.index(write_files(docs, {"open/a.csv": "id,text\n2,Fish.\n", "b.csv": f"{pay}1,Soup.\n"})).failed
    follow(doubt, address)
    assert graph.index(docs).failed == []
    assert (secrets_for(graph, "all"), graph.documents(filter=ALL).total) == ([], 2)


def test_a_link_has_the_labels_of_its_target_and_a_copy_is_asked_about(graph, address, docs):
    (docs / "latest.txt").symlink_to("hr/pay.txt")
    (docs / "people").symlink_to("hr")
    assert (graph.index(docs).failed, len(secrets_for(graph, "hr"))) == ([], 5)
    [doubt] = graph.index(write_files(docs, {"backup.txt": PAY})).failed
    assert secrets_for(graph, "all") == []
    follow(doubt, address, 1)
    assert (graph.index(docs).failed, secrets_for(graph, "all")) == ([], ["docs/backup.txt"])


def test_a_labelled_folder_that_is_archived_keeps_its_label_beside_the_new_one(graph, tmp_path):
    graph.index(minutes := write_files(tmp_path / "minutes", {"april.txt": PAY}), metadata=HR)
    archive = minutes.rename(tmp_path / "minutes-2025")
    write_files(minutes, {"may.txt": "Secret, in May."})
    graph.index(archive)
    graph.index(minutes, sync=True, max_delete=1)
    assert secrets_for(graph, "hr") == ["minutes-2025/april.txt", "minutes/may.txt"]


def test_a_label_that_replaces_an_update_says_so(graph, docs):
    graph.update("docs/menu.txt", HR)
    assert "replaced_update" not in [warning.code for warning in graph.index(docs, metadata=ALL).warnings]
    [_, warning] = graph.index(docs, metadata={"team": "crew"}).warnings
    assert (warning.code, warning.id) == ("replaced_update", "docs/menu.txt")


@both_stores
def test_an_updated_row_that_shifts_and_is_edited_holds_its_table_back(graph, address, tmp_path):
    graph.index(docs := write_files(tmp_path / "docs", table("Otters swim.", PAY, "Herons wade.")), metadata=ALL)
    graph.update("docs/t.csv#row-2", HR)
    before = texts(graph)
    doubts = graph.index(write_files(docs, table("Gulls cry.", "Otters swim.", "Secret.", "Herons wade."))).failed
    assert ([doubt.id for doubt in doubts], texts(graph)) == (["docs/t.csv#row-3", "docs/t.csv#row-1"], before)
    follow(doubts[0], address)
    assert graph.index(docs).failed == []
    assert (secrets_for(graph, "hr"), graph.documents(filter=ALL).total) == (["docs/t.csv#row-3"], 3)


def test_one_answer_settles_one_row(graph, address, tmp_path):
    graph.index(docs := write_files(tmp_path / "docs", table("Otters swim.", "Secret a.", "Secret b.")), metadata=ALL)
    graph.update(["docs/t.csv#row-2", "docs/t.csv#row-3"], HR)
    write_files(docs, table("Secret c.", "Secret d.", "Otters swim."))
    for left in (2, 1):
        doubts = graph.index(docs).failed
        assert (len(doubts), secrets_for(graph, "all")) == (left, [])
        follow(doubts[0], address)
    assert (graph.index(docs).failed, secrets_for(graph, "hr")) == ([], ["docs/t.csv#row-1", "docs/t.csv#row-2"])


def test_an_updated_row_that_is_edited_in_its_place_keeps_its_update(graph, tmp_path):
    graph.index(docs := write_files(tmp_path / "docs", table("Otters swim.", PAY, "Herons wade.")), metadata=ALL)
    graph.update("docs/t.csv#row-2", HR)
    assert (
        graph.index(write_files(docs, table("Otters dive.", f"{PAY} Or five.", "Herons wade.", "Gulls."))).failed == []
    )
    assert secrets_for(graph, "hr") == ["docs/t.csv#row-2"]


@both_stores
@pytest.mark.parametrize("by_update", [False, True])
def test_files_of_equal_text_and_different_labels_are_told_apart_by_name_or_not_at_all(graph, tmp_path, by_update):
    docs = write_files(tmp_path / "docs", {"a.txt": PAY, "b.txt": PAY, **PUBLIC})
    graph.index(docs, metadata=ALL)
    graph.update("docs/b.txt", HR) if by_update else graph.index(docs / "b.txt", metadata=HR)
    (docs / "a.txt").rename(docs / "d.txt")
    (docs / "b.txt").rename(docs / "c.txt")
    assert {doubt.id for doubt in graph.index(docs, sync=True).failed} == {"docs/c.txt", "docs/d.txt"}
    assert (secrets_for(graph, "all"), secrets_for(graph, "hr")) == (["docs/a.txt"], ["docs/b.txt"])
    (docs / "new").mkdir()
    (docs / "d.txt").rename(docs / "new/a.txt")
    (docs / "c.txt").rename(docs / "new/b.txt")
    graph.index(docs, sync=True)
    assert secrets_for(graph, "all") == ["docs/new/a.txt"]
    assert secrets_for(graph, "hr") == ["docs/new/b.txt" if by_update else "docs/b.txt"]


@both_stores
@pytest.mark.parametrize("commits", range(4))
def test_a_job_that_shifts_rows_may_be_killed_after_any_commit(graph, tmp_path, monkeypatch, commits):
    rows = ["Otters swim.", PAY, "Herons wade.", "Secret rota.", "Gulls cry."]
    graph.index(docs := write_files(tmp_path / "docs", table(*rows)), metadata=ALL)
    graph.update(["docs/t.csv#row-2", "docs/t.csv#row-4"], HR)
    write_files(docs, table("Terns dive.", *rows))
    flush, done = pipeline.Pipeline._store_batch, []

    def dying(self, *arguments):
        if len(done) == commits:
            raise MemoryError
        done.append(flush(self, *arguments))

    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(pipeline, "BATCH_PASSAGES", 1)
        patch.setattr(pipeline.Pipeline, "_store_batch", dying)
        graph.index(docs)
    assert secrets_for(graph, "all") == []
    assert graph.index(docs).failed == []
    assert (secrets_for(graph, "hr"), graph.documents(filter=ALL).total) == (
        ["docs/t.csv#row-3", "docs/t.csv#row-5"],
        4,
    )


@both_stores
def test_a_label_that_compact_has_erased_is_asked_for_before_its_folder_is_indexed_again(graph, docs):
    graph.delete(["docs/hr/pay.txt", "docs/hr/leave.txt"])
    graph.compact()
    assert len(graph.index(docs).failed) == 2
    graph.index(docs / "hr", metadata=HR)
    assert (graph.index(docs).failed, secrets_for(graph, "all")) == ([], [])


@pytest.mark.slow
def test_the_command_lists_a_doubt_with_its_remedy_and_exits_with_3(graph, address, docs):
    (docs / "hr").rename(docs / "people")
    done = cli("index", write_files(docs, {"people/pay.txt": f"{PAY} Or five."}), "--store", address)
    assert done.returncode == 3
    assert f"graphsvc index {docs / 'people'} --metadata team=hr --store {address}`" in done.stderr
