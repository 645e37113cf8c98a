"""The graph depends on which documents are in it, and on nothing else."""

import itertools
import subprocess
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphsvc_ingest import pipeline
from graphsvc_ingest.resolution.synonyms import linking
from support import COMMAND, both_stores, invented_names, write_lines

pytestmark = pytest.mark.slow

# Spellings of one name, near names, an acronym, names that an alias can join, short names, and a document's.
NAMES = [
    "Helix Works",
    "HELIX WORKS",
    "Helix Work",
    "NTA",
    "Nta",
    "Northern Tidewater Authority",
    "Ada Quill",
    "Zürich",
    "Zurich",
    "北京",
    "Quill",
    "Helix Works Ltd",
    "ADR 3",
]
PATTERNS = ["{} bought {}.", "{}, also known as {}, closed.", "It was sold to {} by {}.", "{} is a firm near {}."]
PATTERNS += [
    "She met {} ({}).",
    "This decision replaces {} and {}.",
    '{} ("the Supplier") paid {}.',
    "\nOwner: {}, {}\n",
]

names = st.sampled_from(NAMES)
sentences = st.builds(str.format, st.sampled_from(PATTERNS), names, names)
contents = st.fixed_dictionaries({"title": names | st.just(""), "text": st.lists(sentences, max_size=4).map(" ".join)})
corpora = st.lists(contents, min_size=2, max_size=5).map(
    lambda all: [{"id": str(at), **one} for at, one in enumerate(all)]
)


def law(test):
    """Each extractor, and each store with the extractor that gives it more to keep."""
    cases = [("names", "sqlite"), ("parser", "sqlite"), ("parser", "neo4j")]
    return pytest.mark.parametrize(("extractor", "address"), cases, indirect=["address"])(
        settings(max_examples=15)(test)
    )


class Killed(BaseException):
    pass


@pytest.fixture
def fresh(request, extractor, new_graph, no_polling, monkeypatch):
    """Makes curated but empty collections, with batches so small that every job takes several commits."""
    if extractor == "parser":
        request.getfixturevalue("spacy_pipeline")
    monkeypatch.setattr(pipeline, "BATCH_PASSAGES", 3)
    monkeypatch.setattr(linking, "_NAMES_PER_COMMIT", 4)
    numbers = itertools.count()

    def make():
        graph = new_graph(f"c{next(numbers)}", extractor=extractor, passage_words=12)
        graph.add({"id": "curated", "text": "Ada Quill left Zürich for Zurich. NTA hired Boris Tarn."})
        graph.curation.merge("Zurich", "Zürich")
        graph.curation.hide("NTA")
        graph.delete("curated")
        return graph

    return make


def state(graph):
    """The stored graph, and what searching it gives."""
    return list(graph.export()), graph.search("Who bought Helix Works?").results


def state_of(graph, documents):
    with graph:
        graph.add(documents)
        return state(graph)


@law
@given(corpora, st.data())
def test_adding_one_by_one_in_any_order_equals_adding_together(fresh, documents, data):
    with fresh() as graph:
        graph.add([{**data.draw(contents), "id": "0"}])  # a version that is later replaced
        for document in data.draw(st.permutations(documents)):
            graph.add([document])
            graph.search("Zürich")  # so that each snapshot is made from the one before
        assert state(graph) == state_of(fresh(), documents)


@law
@given(corpora, st.data())
def test_deleting_equals_never_having_added(fresh, documents, data):
    gone = data.draw(st.sets(st.sampled_from([document["id"] for document in documents]), min_size=1))
    with fresh() as graph:
        graph.add(documents)
        graph.search("Zürich")
        graph.delete(sorted(gone))
        assert state(graph) == state_of(fresh(), [document for document in documents if document["id"] not in gone])


@law
@given(corpora, st.lists(st.integers(0, 8), min_size=1, max_size=3))
def test_a_job_that_is_killed_and_run_again_equals_an_uninterrupted_one(fresh, store, documents, kills):
    commit = type(store).commit
    with fresh() as graph:
        for moment in kills:
            moments = itertools.count()

            def fatal(*arguments, moments=moments, moment=moment):
                for action in (lambda: commit(*arguments), lambda: None):  # just before a commit, or just after
                    if next(moments) == moment:
                        raise Killed
                    action()

            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(type(store), "commit", fatal)
                try:
                    graph.add(documents)
                except Killed:
                    continue
        graph.add(documents)
        assert state(graph) == state_of(fresh(), documents)


@both_stores
def test_after_kill_9_the_next_job_waits_for_the_lease_and_finishes_the_work(new_graph, store, address, tmp_path):
    people = invented_names(300)
    documents = [
        {"id": str(at), "text": f"{people[at % 300]} wrote letter {at} to {people[at * 7 % 300]}."} for at in range(600)
    ]
    path = write_lines(tmp_path / "letters.jsonl", documents)
    with subprocess.Popen([*COMMAND, "index", path, "--store", address, "--extractor", "names"]) as job:
        while job.poll() is None and not (store.head() and store.counts().documents):
            time.sleep(0.02)
        job.kill()
    kept = store.counts().documents
    assert 0 < kept < len(documents)
    graph, whole = new_graph(), new_graph("whole")
    whole.index(path)
    result = graph.index(path)
    assert (result.unchanged, result.added) == (kept, len(documents) - kept)
    assert list(graph.export()) == list(whole.export())
