"""The two promises: what a release stored opens whole, and what its docs show still works."""

import json
import sqlite3
import stat
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from graphsvc import CalibrationError, Client, KnowledgeGraph, StoreTooOldError
from graphsvc.answer.readers.virtual_tokens import read_tokens
from graphsvc_core.errors import StoreReadOnlyError
from graphsvc_core.settings import load_settings
from graphsvc_core.stores import open_store
from graphsvc_core.stores.lease import store_artifact, writing
from graphsvc_core.stores.neo4j.connection import Transaction
from graphsvc_core.stores.protocol import FORMAT_VERSION, Batch
from graphsvc_core.stores.sqlite.store import _MIGRATIONS
from graphsvc_ingest.plan.origins.stored import Registry, save_registry
from graphsvc_router.policy import Router
from release_support import DEEP_VECTORS, FOLDER, JOB, QUESTIONS, restore, surface, write_sources
from service_support import Served
from support import both_stores, exported, follow, found, needs_torch, on_neo4j, write_files, write_lines

first_release = pytest.mark.parametrize("release", ["dda99f3"])
second_release = pytest.mark.parametrize("release", ["c362f94"])


@pytest.fixture(params=sorted(path.name for path in FOLDER.iterdir()))
def release(request):
    return request.param


@pytest.fixture
def old(release, address, monkeypatch):
    """The release's collection, not yet opened."""
    name = restore(release, address, load_settings().collection_name)
    monkeypatch.setenv("GRAPHSVC_COLLECTION", name)
    with KnowledgeGraph(address) as graph:
        yield graph
        if "://" in address and graph.collections():
            graph.drop()  # and its job, whose id is the same each time


def is_as_released(graph, release):
    """Every row is there, and no other. A row may have more fields."""
    released = [json.loads(line) for line in (FOLDER / release / "export.jsonl").read_text().splitlines()]
    fields = {row["kind"]: row.keys() for row in released}
    now = [{name: row[name] for name in fields[row["kind"]]} for row in map(json.loads, graph.export())]
    return sorted(map(json.dumps, now)) == sorted(map(json.dumps, released))


def test_every_released_name_argument_and_flag_is_still_there(release):
    assert set((FOLDER / release / "surface.txt").read_text().splitlines()) - surface() == set()


@both_stores
def test_a_released_store_opens_whole(old, release):
    assert is_as_released(old, release)
    assert [(match.name, match.type) for match in old.entities("shed", 1)] == [("boathouse", "building")]
    assert {pair.origin for pair in old.synonyms.list()} >= {"added", "blocked"}
    assert found(old.search(QUESTIONS[0]["question"]))[0] == "crew-0"
    assert found(old.search("key", 1, filter={"team": "harbour", "source": "club"})) == ["club/rules.txt"]
    with closing(open_store(load_settings(store=old._collection.settings.store))) as store:
        assert "router" in store.artifacts()
        assert store.format() == FORMAT_VERSION


@both_stores
@second_release
def test_labels_updates_and_curation_hold_and_can_be_changed(old):
    assert old.document("club/minutes/may.md").metadata == {"deck": "upper", "team": "harbour"}
    assert found(old.search("boat", filter={"team": "shore", "status": "final"})) == ["crew-1"]
    assert old.entities("Dorn Rudkin", 1)[0].name == "Dorn Ormerod"
    assert old.entities("Grey Fox", 1)[0].type == "product"
    [hiding] = [each for each in old.curation.list() if each.action == "hide"]
    old.curation.undo(hiding.id)
    assert old.entities("Dorn Gullick", 1)[0].name == "Dorn Gullick"


@both_stores
@second_release
def test_what_was_updated_is_known_after_the_migration_and_a_rebuild_keeps_a_merged_name_to_itself(old, store):
    assert (old.stats().documents, store.overlaid()) == (15, {"crew-1"})
    old.rebuild()
    assert old.facts(predicate="team").total == 0
    assert old.entities("Dorn Rudkin", 1, filter={"id": "crew-11"})[0].name == "Dorn Rudkin"


@second_release
def test_two_spellings_of_a_key_in_its_origins_are_asked_about(old, store, tmp_path):
    assert old.stats().documents
    origins = json.loads(store.artifacts()["origins"])
    origins["origins"][0]["scopes"]["minutes"]["metadata"]["Team"] = "board"
    store_artifact(store, "origins", json.dumps(origins).encode())
    club, _ = write_sources(tmp_path)
    assert [failure.id for failure in old.index(club).failed] == ["club/minutes/may.md"]
    assert old.document("club/minutes/may.md").metadata == {"deck": "upper"}
    old.index(club / "minutes", metadata={"team": "board"})
    assert old.document("club/minutes/may.md").metadata == {"deck": "upper", "team": "board"}


def test_a_folder_that_was_edited_since_is_not_taken_for_its_own_unasked(old, address, tmp_path):
    club, _ = write_sources(tmp_path)
    (club / "rules.txt").write_text("Elke Lumsden keeps the boathouse key. Each hull is tarred in spring.\n")
    [doubt] = old.index(club).failed
    assert "Boris" in old.document("club/rules.txt").text
    follow(doubt, address)
    rules = old.document("club/rules.txt")
    assert (rules.text[:4], rules.metadata) == ("Elke", {"team": "harbour"})


@second_release
def test_its_router_that_needs_drafts_is_read(release):
    assert Router.from_bytes((FOLDER / release / "router-with-drafts.npz").read_bytes(), "It").needs_drafts


@needs_torch
@second_release
def test_its_deep_tokens_are_read(release):
    tokens, _, _ = read_tokens(FOLDER / release / "deep-tokens.safetensors")
    assert (tokens.vectors.tolist(), tokens.base_model) == (DEEP_VECTORS.tolist(), "some/model")


def test_a_calibration_of_another_ranker_is_refused_until_it_is_made_again(old, tmp_path):
    with pytest.raises(CalibrationError, match=r"another search method\. Run `graphsvc calibrate"):
        old.search(QUESTIONS[0]["question"], coverage=0.8)
    old.calibrate(write_lines(tmp_path / "questions.jsonl", QUESTIONS))
    assert old.search(QUESTIONS[0]["question"], coverage=0.8).coverage.valid


@both_stores
@pytest.mark.slow
def test_a_job_that_was_waiting_is_run(old, address):
    with Served(address) as service, Client(service.url) as client:
        assert service.ended(JOB)["result"]["added"] == 1
        assert client.document("uploads/letter.txt").metadata == {"team": "post"}


@both_stores
def test_its_folders_are_recognised_with_the_options_that_they_were_indexed_with(old, release, tmp_path):
    club, crew = write_sources(tmp_path)
    for path in (club / "minutes" / "may.md", club, crew):
        result = old.index(path, sync=True)
        assert (result.added, result.updated, result.deleted, result.failed) == (0, 0, 0, [])
    assert is_as_released(old, release)
    old.rebuild()
    assert (old.index(club).unchanged, old.facts(predicate="team", filter={"source": "club"}).total) == (2, 0)
    (club / "rules.txt").unlink()
    (club / "new.txt").write_text("Hugo Nuttall joined.")
    assert old.index(club, sync=True).deleted == 1
    assert old.document("club/new.txt").metadata == {"team": "harbour"}
    assert old.document("note").source == "club"


def test_another_folder_of_the_same_name_takes_nothing_from_it(old, tmp_path):
    (tmp_path / "south" / "club").mkdir(parents=True)
    (tmp_path / "south" / "club" / "rules.txt").write_text("Dogs stay outside.")
    before = {row["id"] for row in exported(old, "document")}
    old.index(tmp_path / "south" / "club", sync=True)
    assert {row["id"] for row in exported(old, "document")} == before | {"south/club/rules.txt"}


@first_release
def test_a_migration_that_is_stopped_changes_nothing_and_its_result_is_private(old, release, address, monkeypatch):
    [file] = Path(address).glob("*.sqlite")
    with monkeypatch.context() as patch:
        patch.setitem(_MIGRATIONS, 2, (*_MIGRATIONS[2], "SELECT abs(-9223372036854775808)"))
        with pytest.raises(Exception, match="overflow"):
            old.stats()
    with closing(sqlite3.connect(file)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
    assert is_as_released(old, release)
    assert [stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (file, file.parent)] == [0, 0]


@on_neo4j
@pytest.mark.parametrize("step", range(4))
@first_release
def test_a_migration_on_neo4j_goes_on_from_wherever_it_was_stopped(old, release, store, monkeypatch, step):
    run, steps = Transaction.run, []

    def stopping(self, name, /, **parameters):
        if name == "migrate_to_2" or "migrating_from" in parameters.get("properties", {}):
            steps.append(name)
            if len(steps) > step:
                raise KeyboardInterrupt
        return run(self, name, **parameters)

    with monkeypatch.context() as patch:
        patch.setattr(Transaction, "run", stopping)
        with pytest.raises(KeyboardInterrupt):
            old.stats()
    assert store.format() == 1
    # Once anything has changed, the number that an earlier release checks is too high for it.
    assert store._server.read(store._state)["format"] == (2 if step else 1)
    assert is_as_released(old, release)
    assert set(store.stamps_from("source:club")) == {"club/minutes/may.md", "club/rules.txt"}


@both_stores
def test_a_reader_who_cannot_write_is_told_the_remedy(old, store, monkeypatch):
    def refuse(*_):
        raise StoreReadOnlyError("read only")

    with monkeypatch.context() as patch:
        patch.setattr(type(store), "claim", refuse)
        with pytest.raises(StoreTooOldError, match="graphsvc stats"):
            old.search("Who keeps the key?")


def test_a_tables_fields_are_worked_out_from_its_documents(graph, store, tmp_path):
    docs = write_files(tmp_path / "docs", {"t.csv": "id,text,long,head\n1,Short,Ada Quill rows.,Rowing\n"})
    graph.index(docs, text_field="long", title_field="head")
    with writing(store) as commit:  # as a migration leaves it
        commit(Batch(refiled={"1": ("source:docs", "t.csv")}))
        save_registry(store, commit, Registry())
    assert graph.index(docs, source="docs").unchanged == 1


@both_stores
def test_it_takes_new_documents_names_the_rebuild_and_then_has_the_graph_of_a_new_collection(old, new_graph, caplog):
    assert "graphsvc rebuild" in old.stats().advice
    assert old.facts(subject="Ada Quill", object="Grey Fox").facts[0].sentence.startswith("Ada Quill bought")
    old.add({"id": "late", "text": "Dana Reyes met Ada Quill. Reyes lives in Oslo."})
    assert "graphsvc rebuild" in caplog.text
    assert old.entities("Reyes", 1)[0].name == "Dana Reyes"
    assert old.entities("Ada Quill", 1)[0].type == "person"
    assert old.rebuild().updated
    assert (old.stats().advice, old.rebuild().updated) == (None, 0)
    assert old.facts(predicate="team", object="harbour").total == 0
    assert {pair.origin for pair in old.synonyms.list()} >= {"added", "blocked"}


@both_stores
@first_release
def test_its_graph_can_be_curated_and_put_back_without_a_rebuild(old, release):
    statement = old.curation.hide("Ada Quill")
    assert "Ada Quill" not in {row["name"] for row in exported(old, "entity")}
    old.curation.undo(statement.id)
    assert is_as_released(old, release)


@first_release
def test_what_an_llm_found_for_it_is_resolved_again_with_no_llm(old, store):
    with writing(store) as commit:
        commit(Batch(settings=replace(store.head().settings, extractor="llm")))
    before = {(row["subject"], row["predicate"], row["object"]) for row in exported(old, "fact")}
    result = old.rebuild()
    assert result.updated
    assert not result.usage["passages_extracted"]
    [fact] = old.facts(subject="Ada Quill", object="Grey Fox").facts
    assert (fact.subject, fact.predicate, fact.object) in before
    assert old.entities("Ada Quill", 1)[0].type == "person"
