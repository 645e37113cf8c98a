"""Three costs that could grow faster than their input, each at a usual size and at ten times that.

python bench/growth.py [surnames|updates|merges]...
"""

import random
import sys
import tempfile
import time
from collections.abc import Callable

from graphsvc import KnowledgeGraph
from graphsvc_core.curation import Statement
from graphsvc_core.text.keys import entity_id

_SYLLABLES = [onset + rhyme for onset in "bdfghklmnprstvz" for rhyme in ("a", "el", "in", "or", "u")]


def invented_words(count: int) -> list[str]:
    chance = random.Random(0)
    words = set()
    while len(words) < count:
        words.add("".join(chance.choices(_SYLLABLES, k=3)).title())
    return chance.sample(sorted(words), count)


def add_people(graph: KnowledgeGraph, names: list[str]) -> None:
    groups = (names[start : start + 5] for start in range(0, len(names), 5))
    graph.add(" ".join(f"We met {name}." for name in group) for group in groups)


def surnames(graph: KnowledgeGraph, count: int) -> Callable[[], object]:
    """Index names that share a surname."""
    return lambda: add_people(graph, [f"{word} Harrington" for word in invented_words(count)])


def updates(graph: KnowledgeGraph, count: int) -> Callable[[], object]:
    """Set many keys of one document."""
    graph.add({"id": "boat", "text": "The boat was tarred."})
    return lambda: graph.update("boat", {word.lower(): word for word in invented_words(count)})


def merges(graph: KnowledgeGraph, count: int) -> Callable[[], object]:
    """Make one more statement after many merges."""
    words = invented_words(4 * count + 2)
    names = [f"{first} {last}" for first, last in zip(words[::2], words[1::2], strict=True)]
    add_people(graph, names)
    pairs = [(names[2 * at], names[2 * at + 1]) for at in range(count)]
    made = [Statement("merge", pair, tuple(map(entity_id, pair))) for pair in pairs]
    graph._collection.curate(lambda _: made)  # at once, because one by one they take far longer
    graph.search("Ready?")
    return lambda: graph.curation.hide(names[-1])


COSTS = {"surnames": (surnames, 600), "updates": (updates, 50), "merges": (merges, 300)}


def seconds(prepare: Callable[[KnowledgeGraph, int], Callable[[], object]], count: int) -> float:
    with tempfile.TemporaryDirectory() as store, KnowledgeGraph(store, extractor="names") as graph:
        work = prepare(graph, count)
        started = time.perf_counter()
        work()
        return time.perf_counter() - started


def main(names: list[str]) -> None:
    for name in names:
        prepare, count = COSTS[name]
        seconds(prepare, 5)  # loads the models
        usual = seconds(prepare, count)
        large = seconds(prepare, 10 * count)
        print(f"{name}: {usual:.2f} s for {count}, {large:.2f} s for {10 * count}: x {large / usual:.1f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(COSTS))
