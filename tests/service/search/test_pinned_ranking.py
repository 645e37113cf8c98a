"""The ranking as it is. After a change that is meant to move it, run this file as a script to write golden.json."""

import json
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from graphsvc import KnowledgeGraph
from graphsvc.search import revision
from graphsvc.search.ranker.network import Ranker, default_ranker
from support import EXAMPLES, found, invented_names

GOLDEN = Path(__file__).with_name("golden.json")
MODES = ("auto", "deep", "graph", "flat", "dense", "bm25", "hipporag", "hipporag2")
QUESTIONS = [
    *(json.loads(line)["text"] for line in (EXAMPLES / "questions.jsonl").read_text().splitlines()),
    "who commanded the lantern maid",
    "Where did Ilsa Marowby grow up?",
    "What joins Skerrow and the Grey Petrel?",
    "three-masted ships",
]
FLOOR = 0.85  # the graph mode reaches about 1, and flat search about 0.2


def ranked(graph, question, mode, k):
    result = graph.search(question, k, mode=mode)
    paths = {
        hit.document_id: " > ".join(f"{step.via or ''}:{step.name}" for step in hit.path) for hit in result.results
    }
    return result.route, {hit.document_id: [hit.score, paths[hit.document_id]] for hit in result.results}


@pytest.mark.parametrize("mode", MODES)
def test_scores_and_paths_are_the_golden_ones(example_store, mode):
    """The quantised encoder's last digits vary with the processor, so near-equal hits may change places."""
    with KnowledgeGraph(example_store) as graph:
        for question in QUESTIONS:
            route, expected = json.loads(GOLDEN.read_text())[f"{mode}: {question}"]
            actual_route, hits = ranked(graph, question, mode, 6)
            assert actual_route == route
            for id, (score, path) in expected.items():
                assert hits[id] == [pytest.approx(score, rel=0.03, abs=0.003), path], (question, id)


@pytest.fixture(scope="module")
def guilds(own_environment, tmp_path_factory):
    """Four choirs and four boat clubs of many members. For each pair, a question on the one person who is in both."""
    people, notes, questions = iter(invented_names(320)), {}, []
    choirs = [f"{name} Choir" for name in ("Harbour", "Amber", "Hollow", "Winter")]
    clubs = [f"{name} Boat Club" for name in ("Tarn", "Velvet", "Gilded", "Lesser")]
    for choir, club in list(zip(choirs, clubs, strict=True)) * 25:
        singer, rower = next(people), next(people)
        notes[singer] = f"{singer} sings in the {choir}. Thanks go to {rower}."
        notes[rower] = f"{rower} rows for the {club}, and keeps bees."
    for (choir, club), both in zip(product(choirs, clubs), people, strict=False):
        notes[f"{both} sings"] = f"Last winter the {choir} welcomed {both}."
        notes[f"{both} rows"] = f"The oars of the {club} are looked after by {both}."
        questions.append((f"Which singer of the {choir} belongs to the {club}?", {f"{both} sings", f"{both} rows"}))
    with KnowledgeGraph(folder := tmp_path_factory.mktemp("guilds"), extractor="names") as graph:
        graph.add({"id": id, "text": text} for id, text in notes.items())
    return folder, questions


@pytest.fixture(scope="module")
def workshops(own_environment, tmp_path_factory):
    """Questions of two steps, from a clock to its maker's birthplace."""
    people, notes, questions = invented_names(60), [], []
    for maker, owner, other in zip(people[:20], people[20:], people[40:], strict=False):
        clock = f"{other.split()[0]} {maker.split()[1]}ton Clock"
        notes.append({"id": clock, "title": clock, "text": f"The {clock} was made by {maker}. {owner} bought it."})
        notes += [{"id": own, "title": own, "text": f"{own} was born in a port."} for own in (maker, owner)]
        notes.append({"id": other, "text": f"{other} asks where the maker of a clock was born."})
        questions.append((f"Where was the person who made the {clock} born?", {clock, maker}))
    with KnowledgeGraph(folder := tmp_path_factory.mktemp("workshops"), extractor="names") as graph:
        graph.add(notes)
    return folder, questions


def recall(folder, questions, mode):
    with KnowledgeGraph(folder) as graph:
        hits = (found(graph.search(text, len(gold), mode=mode)) for text, gold in questions)
        return np.mean(
            [len(gold.intersection(own)) / len(gold) for (_, gold), own in zip(questions, hits, strict=True)]
        )


@pytest.mark.parametrize("mode", ["auto", "graph"])
def test_recall_on_a_generated_corpus_stays_above_a_floor(guilds, mode):
    assert recall(*guilds, mode) >= FLOOR


def test_a_ranker_whose_signals_are_in_another_order_falls_below_the_floor(workshops, monkeypatch):
    assert recall(*workshops, "graph") >= FLOOR
    mixed_up = default_ranker()._replace(alone=default_ranker().alone[::-1], after=default_ranker().after[::-1])
    monkeypatch.setattr(revision, "default_ranker", lambda: mixed_up)
    assert recall(*workshops, "graph") < FLOOR


def test_where_two_hubs_meet_is_found_even_by_a_ranker_that_knows_nothing(guilds, monkeypatch):
    monkeypatch.setattr(revision, "default_ranker", lambda: Ranker(*map(np.zeros_like, default_ranker())))
    assert recall(*guilds, "graph") >= FLOOR


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, KnowledgeGraph(scratch, extractor="names") as indexed:
        indexed.index(EXAMPLES / "corpus")
        rows = {f"{mode}: {text}": ranked(indexed, text, mode, 3) for mode in MODES for text in QUESTIONS}
    GOLDEN.write_text("{\n" + ",\n".join(json.dumps({key: row})[1:-1] for key, row in rows.items()) + "\n}\n")
