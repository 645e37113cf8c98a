"""What every store must do."""

import threading
import time
from dataclasses import replace

import pytest

from graphsvc import StoreBusyError
from graphsvc_core.records import (
    ALIAS_PREDICATE,
    CollectionSettings,
    Document,
    Entity,
    Extraction,
    Fact,
    IndexedDocument,
    Mention,
    Passage,
    Synonym,
)
from graphsvc_core.stores import lease
from graphsvc_core.stores.lease import writing
from graphsvc_core.stores.protocol import Batch, Changes, Counts
from graphsvc_core.text.keys import digest, entity_id
from support import both_stores

pytestmark = both_stores

SETTINGS = CollectionSettings("encoder", "digest", 2, "names", None, 200)
A, B = sorted([entity_id("A"), entity_id("B")])
ENTITIES = [Entity(A, "A", b"\x01\x02"), Entity(B, "B", b"\xff\x00")]
AWKWARD = "x`'\"\\ \x00 $id {} %s 北京 \U0001f600"


def document(id, spelling="A", predicate="knows", failure=None):
    text = f"first {AWKWARD} second"
    mentions = (Mention(A, spelling, "name", True), Mention(B, "B", "phrase", False))
    passages = (
        Passage(
            digest(id, 1),
            0,
            5,
            text[:5],
            digest(id, "c1"),
            b"\x00" * 8,
            Extraction(mentions, (Fact(A, predicate, B),)),
            3,
        ),
        Passage(digest(id, 2), 6, len(text), text[6:], digest(id, "c2"), b"\x07" * 8, Extraction(failure=failure)),
    )
    return IndexedDocument(Document(id, AWKWARD, text, "source", {"a": {"b": [1, None, AWKWARD]}}), "print", passages)


@pytest.fixture
def commit(store):
    with writing(store) as commit:
        commit(Batch(settings=SETTINGS, entities=ENTITIES))
        yield commit


def test_a_collection_has_no_head_before_its_first_commit(store):
    assert store.head() is None
    with writing(store):
        assert store.head() is None


def test_what_is_written_is_read_back_whole(store, commit):
    documents = [
        document("a"),
        document(AWKWARD, spelling="n" * 9000, predicate=AWKWARD),
        document("z" * 9000, failure="why"),
    ]
    batch = Batch(
        documents=documents[::-1], synonyms=[Synonym(A, B, 0.8125, "vector")], artifacts={AWKWARD: b"\x00\xff"}
    )
    commit(batch)
    assert list(store.documents()) == documents
    assert list(store.documents([AWKWARD, "absent"])) == [documents[1]]
    assert sorted(store.entities(), key=lambda entity: entity.id) == ENTITIES
    assert list(store.entities([B, "absent"])) == ENTITIES[1:]
    assert list(store.synonyms()) == list(store.synonyms([B])) == list(store.synonyms([A, B])) == batch.synonyms
    assert {id: stamp.fingerprint for id, stamp in store.stamps([AWKWARD, "absent"]).items()} == {AWKWARD: "print"}
    assert store.artifacts() == batch.artifacts
    assert store.counts() == Counts(documents=3, passages=6, entities=2, facts=3, synonyms=1, failed=1)
    assert (store.head().revision, store.head().settings) == (batch.revision, SETTINGS)


def test_a_document_replaces_its_former_self_and_leaves_others_alone(store, commit):
    commit(Batch(documents=[document("a"), document("b")]))
    commit(Batch(documents=[document("a", predicate="likes")]))
    assert list(store.documents()) == [document("a", predicate="likes"), document("b")]
    commit(Batch(removed_documents=["b"]))
    assert list(store.documents()) == [document("a", predicate="likes")]
    assert store.counts().facts == 1


def test_model_work_is_found_by_content_unless_it_failed(store, commit):
    stored = document("a", failure="why")
    commit(Batch(documents=[stored]))
    sound, failed = stored.passages
    assert store.model_work([sound.content, failed.content]) == {sound.content: (sound.vector, sound.extraction)}


def test_spellings_leave_out_the_named_documents(store, commit):
    commit(Batch(documents=[document("a", "Acme"), document("b", "ACME")]))
    assert store.spellings([A], []) == {A: {"Acme", "ACME"}}
    assert store.spellings([A], ["a"]) == {A: {"ACME"}}
    assert store.spellings([A], ["a", "b"]) == {}


def test_aliases_are_found_from_either_end(store, commit):
    commit(Batch(documents=[document("a")]))
    assert store.aliases([A]) == set()
    commit(Batch(documents=[document("b", predicate=ALIAS_PREDICATE)]))
    assert store.aliases([A]) == store.aliases([B]) == {(A, B)}


def test_settling_replaces_an_entitys_synonyms(store, commit):
    commit(Batch(settled=[A], synonyms=[Synonym(A, B, 0.9, "vector")]))
    assert store.has_pending()
    commit(Batch(settled=[B], synonyms=[Synonym(A, B, 1.0, "alias")]))
    assert not store.has_pending()
    assert list(store.synonyms()) == [Synonym(A, B, 1.0, "alias")]


def test_a_renamed_entity_keeps_its_edges_and_a_removed_one_takes_its_synonyms(store, commit):
    commit(Batch(documents=[document("a")], synonyms=[Synonym(A, B, 0.9, "vector")]))
    commit(Batch(entities=[replace(ENTITIES[0], name="Renamed")]))
    assert [entity.name for entity in store.entities([A])] == ["Renamed"]
    assert (list(store.documents()), store.counts().synonyms) == ([document("a")], 1)
    commit(Batch(removed_documents=["a"], removed_entities=[A]))
    assert store.counts() == Counts(0, 0, 1, 0, 0, 0)


def test_the_log_lists_what_later_commits_touched(store, commit):
    first = store.head().revision
    commit(Batch(documents=[document("a"), document(AWKWARD)]))
    commit(Batch(removed_documents=["a"], settled=[B]))
    assert store.changes_since(first) == Changes(frozenset({"a", AWKWARD}), frozenset({B}), frozenset({"a"}))
    assert store.changes_since(store.head().revision) == Changes(frozenset(), frozenset())
    assert store.changes_since("a revision of another history") is None


def test_the_log_forgets_old_revisions(store, commit, monkeypatch):
    monkeypatch.setattr(f"{type(store).__module__}.LOG_LENGTH", 2)
    batches = [Batch() for _ in range(3)]
    for batch in batches:
        commit(batch)
    assert [store.changes_since(batch.revision) is None for batch in batches] == [True, False, False]


def test_reads_of_one_revision_never_mix_two(store, commit):
    try:
        with store.one_revision():
            before = store.counts()
            writer = threading.Thread(target=commit, args=[Batch(documents=[document("a")])])
            writer.start()
            writer.join()
            after = store.counts()
    except StoreBusyError:
        after = before
    assert after == before
    assert store.counts().documents == 1


def test_a_second_job_is_told_that_a_live_one_is_busy(store, monkeypatch):
    monkeypatch.setattr(lease, "LEASE_SECONDS", 3)
    with writing(store), pytest.raises(StoreBusyError, match="busy"), writing(store):
        pass
    with writing(store) as commit:
        commit(Batch(settings=SETTINGS))


def test_a_lease_that_is_not_renewed_frees_itself_and_its_holder_cannot_commit(store):
    store.create()
    assert store.claim("stalled", 0.5) is None
    with writing(store) as commit:
        commit(Batch(settings=SETTINGS))
    store.renew("stalled", 60)
    with pytest.raises(StoreBusyError, match="took over"):
        store.commit(Batch(entities=ENTITIES), "stalled")
    assert store.counts().entities == 0


def test_renewal_keeps_a_lease_past_its_first_term(store, monkeypatch):
    monkeypatch.setattr(lease, "LEASE_SECONDS", 2)
    with writing(store):
        time.sleep(2.5)
        assert store.claim("rival", 2) is not None
