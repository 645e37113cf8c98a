"""The ranking as it is. After a change that is meant to move it, run this file as a script to write golden.json."""

import json
import random
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from graphsvc import KnowledgeGraph
from graphsvc.search import revision
from graphsvc.search.ranker.networks import default_ranker
from support import EXAMPLES, found, invented_names

GOLDEN = Path(__file__).with_name("golden.json")
MODES = ("auto", "graph", "flat", "dense", "bm25", "hipporag", "hipporag2")
QUESTIONS = [
    *(json.loads(line)["text"] for line in (EXAMPLES / "questions.jsonl").read_text().splitlines()),
    "who commanded the lantern maid",
    "Where did Ilsa Marowby grow up?",
    "What joins Skerrow and the Grey Petrel?",
    "three-masted ships",
]
FLOOR = 0.9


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
    """Untitled notes on who made what, who taught whom and who lived where, and questions of two and three hops."""
    chance, people = random.Random(0), invented_names(100)
    makers, teachers = people[:50], people[50:]
    works = [
        f"{first} {second}"
        for first in ("Amber", "Silent", "Hollow", "Winter", "Crooked", "Gilded", "Lesser", "Velvet", "Iron", "Salt")
        for second in ("Clock", "Organ", "Loom", "Lantern", "Orrery")
    ]
    notes, questions = {}, []
    for work, maker, teacher in zip(works, makers, chance.sample(teachers, 50), strict=True):
        admirer, rival, friend = chance.sample(people, 3)
        notes[work] = f"The {work} was made by {maker}. It was later admired by {admirer}."
        notes[maker] = f"{maker} quarrelled with {rival}. {maker} was taught by {teacher}."
        notes[teacher] = f"{teacher} was buried in {chance.choice(['Ostrava', 'Kelmouth', 'Skerrow', 'Tarnow'])}."
        notes[f"{work} sold"] = f"A copy of the {work} was sold to {friend}, a teacher and a maker of maps."
        questions.append((f"Who taught the maker of the {work}?", {work, maker}))
        questions.append((f"Where is the teacher of the maker of the {work} buried?", {work, maker, teacher}))
    with KnowledgeGraph(folder := tmp_path_factory.mktemp("guilds"), extractor="names") as graph:
        graph.add({"id": id, "text": text} for id, text in notes.items())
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


@pytest.mark.parametrize("layer", ["alone", "after"])
def test_a_ranker_whose_signals_have_shifted_by_one_falls_below_the_floor(guilds, monkeypatch, layer):
    networks = [own._replace(**{layer: np.roll(getattr(own, layer), 1, 0)}) for own in default_ranker().networks]
    monkeypatch.setattr(revision, "default_ranker", lambda: replace(default_ranker(), networks=networks))
    assert recall(*guilds, "graph") < FLOOR


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, KnowledgeGraph(scratch, extractor="names") as indexed:
        indexed.index(EXAMPLES / "corpus")
        rows = {f"{mode}: {text}": ranked(indexed, text, mode, 3) for mode in MODES for text in QUESTIONS}
    GOLDEN.write_text("{\n" + ",\n".join(json.dumps({key: row})[1:-1] for key, row in rows.items()) + "\n}\n")
