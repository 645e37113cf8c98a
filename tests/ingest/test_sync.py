import json
import os
import shutil

import pytest

from graphsvc import KnowledgeGraph, MassDeletionError, UsageError
from graphsvc_ingest.plan import file_memo, survey
from graphsvc_ingest.readers import files
from support import ADA, BORIS, both_stores, cli, exported, forbid_models, invented_names, meetings, write_lines


@pytest.fixture
def docs(tmp_path):
    """Twelve files, half of them in a folder, and two records."""
    (tmp_path / "docs" / "old").mkdir(parents=True)
    for at, name in enumerate(invented_names(12)):
        (tmp_path / "docs" / ("old" if at >= 6 else "") / f"{at}.txt").write_text(f"{name} met Ada Quill.")
    write_lines(tmp_path / "docs" / "people.jsonl", [ADA, BORIS])
    return tmp_path / "docs"


def counts(result):
    return result.added, result.updated, result.unchanged, result.deleted


def ids(graph):
    return {row["id"] for row in exported(graph, "document")}


@both_stores
def test_a_sync_gives_the_graph_of_a_fresh_index_and_leaves_other_sources(graph, docs, tmp_path):
    other = {"id": "other", "text": "Cyra Drabble met Ada Quill."}
    graph.add([other], source="mail")
    graph.index(docs, sync=True)
    (docs / "0.txt").unlink()
    (docs / "1.txt").write_text("Hugo Nuttall left.")
    (docs / "2.txt").rename(docs / "old" / "2.txt")
    (docs / "new.md").write_text("# News\nIt rained in Kelmouth.")
    write_lines(docs / "people.jsonl", [BORIS])
    before = graph.stats().revision

    plan = graph.index(docs, sync=True, dry_run=True)
    assert graph.stats().revision == before
    assert {(change.action, change.id) for change in plan.changes} == {
        *(("add", id) for id in ("docs/new.md", "docs/old/2.txt")),
        ("update", "docs/1.txt"),
        *(("delete", id) for id in ("docs/0.txt", "docs/2.txt", "ada")),
    }
    result = graph.index(docs, sync=True)
    assert counts(result) == counts(plan) == (2, 1, 10, 3)
    assert result.usage["passages_extracted"] == 2
    with KnowledgeGraph(tmp_path / "fresh", extractor="names") as fresh:
        fresh.index(docs)
        fresh.add([other], source="mail")
        assert list(graph.export()) == list(fresh.export())


@both_stores
def test_a_folder_that_is_mounted_elsewhere_is_unchanged_and_half_of_one_is_refused(graph, docs, tmp_path):
    graph.index(docs)
    moved = shutil.copytree(docs, tmp_path / "mount" / "docs")
    assert counts(graph.index(moved, sync=True)) == (0, 0, 14, 0)
    shutil.rmtree(docs)
    assert counts(graph.index(moved, sync=True)) == (0, 0, 14, 0)
    shutil.rmtree(moved / "old")
    (moved / "new.txt").write_text("New.")
    before = graph.stats().revision
    with pytest.raises(MassDeletionError, match=r"6 of the 14 .* --max-delete 0\.43"):
        graph.index(moved, sync=True)
    assert [failure.code for failure in graph.index(moved, sync=True, dry_run=True).failed] == ["mass_deletion"]
    assert graph.stats().revision == before
    assert counts(graph.index(moved, sync=True, max_delete=0.43)) == (1, 0, 8, 6)


def test_renaming_a_large_folder_is_no_mass_deletion_and_needs_no_model_work(graph, docs):
    graph.index(docs)
    (docs / "old").rename(docs / "archive")
    result = graph.index(docs, sync=True)
    assert counts(result) == (6, 0, 8, 6)
    assert not any(result.usage.values())


def test_an_empty_mount_point_is_refused_and_a_share_that_is_given_is_strict(graph, docs, tmp_path):
    graph.index(docs)
    docs.rename(tmp_path / "unmounted")
    docs.mkdir()
    with pytest.raises(MassDeletionError, match="14 of the 14"):
        graph.index(docs, sync=True)
    (tmp_path / "unmounted").rename(docs)
    (docs / "0.txt").unlink()
    with pytest.raises(MassDeletionError):
        graph.index(docs, sync=True, max_delete=0)


@both_stores
def test_what_cannot_be_read_stays_indexed_also_after_a_record_has_moved(graph, docs):
    graph.index(docs)
    write_lines(docs / "people.jsonl", [ADA])
    write_lines(docs / "more.jsonl", [BORIS])
    assert counts(graph.index(docs, sync=True)) == (0, 0, 14, 0)
    before = ids(graph)
    (docs / "more.jsonl").write_text('{"id": "boris", "te')
    (docs / "0.txt").write_bytes(bytes(range(256)) * 9)
    shutil.rmtree(docs / "old")
    (docs / "old").symlink_to(docs / "unmounted")
    write_lines(docs / "people.jsonl", [])
    result = graph.index(docs, sync=True)
    assert len(result.failed) == 3
    assert before - ids(graph) == {"ada"}


@both_stores
def test_a_duplicate_id_is_listed_and_the_indexed_version_stays_whichever_comes_first(graph, docs):
    graph.index(docs)
    before = list(graph.export())
    for records in ([ADA, {**ADA, "text": "An impostor."}], [{**ADA, "text": "An impostor."}, ADA]):
        write_lines(docs / "people.jsonl", [*records, BORIS])
        assert [(each.id, each.code) for each in graph.index(docs, sync=True).failed] == [("ada", "duplicate_id")]
        assert list(graph.export()) == before


def test_syncing_one_file_leaves_its_folder_but_replaces_a_source_that_is_single_files(graph, docs, tmp_path):
    graph.index(docs)
    write_lines(docs / "people.jsonl", [ADA])
    assert counts(graph.index([docs / "people.jsonl", docs / "old/6.txt"], sync=True)) == (0, 0, 2, 1)
    assert graph.index(docs / "people.jsonl", source="docs", sync=True, max_delete=1).deleted == 0
    graph.index(write_lines(tmp_path / "monday.jsonl", meetings(3)), source="crm")
    assert counts(graph.index(write_lines(tmp_path / "tuesday.jsonl", meetings(2)), source="crm", sync=True)) == (
        0,
        0,
        2,
        1,
    )


def test_an_unchanged_file_is_not_read_again_but_one_that_keeps_its_size_and_date_is(graph, docs, monkeypatch):
    monkeypatch.setattr(file_memo, "SETTLE_SECONDS", 0)
    graph.index(docs)
    opened, read_file = [], survey.read_file
    for module in (survey, files):
        monkeypatch.setattr(module, "read_file", lambda file: opened.append(file.name) or read_file(file))
    with monkeypatch.context() as patch:
        forbid_models(patch)
        assert (counts(graph.index(docs, sync=True)), opened) == ((0, 0, 14, 0), [])
    status = (docs / "0.txt").stat()
    (docs / "0.txt").write_text((docs / "0.txt").read_text().replace("met", "saw"))
    os.utime(docs / "0.txt", ns=(status.st_atime_ns, status.st_mtime_ns))
    graph.delete("docs/1.txt")
    assert (counts(graph.index(docs, sync=True)), set(opened)) == ((1, 1, 12, 0), {"0.txt", "1.txt"})
    assert graph.index(docs, metadata={"run": 2}).updated == 14


def test_the_stores_own_folder_and_lock_files_are_passed_over_and_a_warning_is_given_once(docs, caplog):
    (docs / "store").mkdir()
    (docs / "store" / "note.txt").write_text("Not a document.")
    (docs / "~$draft.docx").write_bytes(b"lock")
    (docs / "café.txt").write_bytes("Un café.".encode("cp1252"))
    with KnowledgeGraph(docs / "store", extractor="names") as graph:
        result = graph.index(docs, sync=True)
    assert (result.added, result.failed) == (15, [])
    assert ["not UTF-8" in record.getMessage() for record in caplog.records if record.levelname == "WARNING"] == [True]


def test_options_that_make_no_sense_are_refused(graph, docs):
    for paths, options in (
        (docs, {"max_delete": 1}),
        (docs, {"sync": True, "max_delete": 50}),
    ):
        with pytest.raises(UsageError):
            graph.index(paths, **options)


@pytest.mark.slow
def test_the_command_shows_a_dry_run_without_making_a_store_and_fails_on_a_mass_deletion(graph, address, docs):
    shown = cli("index", docs, "--sync", "--dry-run", "--store", address)
    assert (shown.returncode, os.path.exists(address)) == (0, False)  # noqa: PTH110
    assert "add     docs/old/6.txt\n" in shown.stdout
    graph.index(docs)
    shutil.rmtree(docs / "old")
    refused = cli("index", docs, "--sync", "--store", address, "--json")
    assert (refused.returncode, json.loads(refused.stdout)["error"]["code"]) == (1, "mass_deletion")
    assert "6 deleted" in cli("index", docs, "--sync", "--max-delete", "1", "--store", address).stdout


@pytest.mark.parametrize(
    ("name", "sound", "broken"),
    [
        ("a.json", '{"data": [{"id": 1, "text": "A."}]}', '{"error": "rate limited"}'),
        ("a.csv", "id,text\n1,A.\n", "<html><body>502 Bad Gateway</body></html>"),
        ("a.txt", "A.", "\0" * 4096),
    ],
    ids=["an error as JSON", "an error page", "zeros"],
)
def test_an_export_that_went_wrong_is_listed_and_changes_nothing(graph, docs, name, sound, broken):
    (docs / name).write_text(sound)
    revision = graph.index(docs, sync=True).revision
    (docs / name).write_text(broken)
    result = graph.index(docs, sync=True)
    assert ([failure.id for failure in result.failed], result.revision) == ([f"docs/{name}"], revision)


def test_the_share_that_a_refusal_suggests_is_enough(graph, tmp_path):
    graph.index(path := write_lines(tmp_path / "a.jsonl", meetings(50)))
    write_lines(path, meetings(21))
    with pytest.raises(MassDeletionError, match=r"--max-delete 0\.58"):
        graph.index(path, sync=True)
    assert graph.index(path, sync=True, max_delete=0.58).deleted == 29
