"""Generate path-finding data sets, in the BEIR layout: "which X is tied to both A and B".

    python bench/path_corpus.py FOLDER [--seed 0]

A world has hubs of two kinds. A thousand documents name each hub, none names hubs of both kinds, and for each pair of
hubs exactly one member is tied to both, by two documents. Many others meet by chance: a town, or a member who is named
in passing. A third of the documents have their member as the title, a third a title that says nothing, a third none.
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

from path_worlds import DEV, TEST, Side, World

HUBS = 6  # of each kind
TOWNS = 400
_ONSETS = "b br c ch d dr f g gl h j k l m n p pr r s st t th v w z".split()  # noqa: SIM905
_RHYMES = "a al an ar e el en er i il in is o ol on or u ul um und".split()  # noqa: SIM905


class Asked(NamedTuple):
    text: str
    hubs: tuple[str, str]
    answer: str
    gold: list[str]


class Writer:
    def __init__(self, world: World, seed: str) -> None:
        self.world = world
        self.random = random.Random(seed)
        self.documents: list[dict[str, str]] = []
        self._used: set[str] = set()
        self._given_names = [self._word() for _ in range(200)]
        self._towns = [self._word() for _ in range(TOWNS)]

    def pick(self, alternatives: str) -> str:
        return self.random.choice(alternatives.split("|"))

    def name(self, patterns: str) -> str:
        """Names of two words share their first with many others."""
        pattern = self.pick(patterns)
        return pattern.format(*[self.random.choice(self._given_names)] * (pattern.count("{}") - 1), self._word())

    def write(self, member: str, side: Side, hubs: list[str], members: list[str]) -> str:
        """Adds a document, and gives its id."""
        listed = " and ".join(filter(None, [", ".join(hubs[:-1]), hubs[-1]]))
        asides = self.random.sample(self.world.asides.split("|"), self.random.randint(1, 3))
        text = " ".join(
            sentence.format(
                x=member,
                hub=listed,
                other=self.random.choice(members),
                town=self._towns[int(TOWNS ** self.random.random()) - 1],
                year=self.random.randint(1950, 2020),
            )
            for sentence in (self.pick(side.sentences), *asides)
        )
        id = f"{self.random.getrandbits(48):012x}"
        title = self.random.choice([member, self.pick(self.world.titles).format(self.random.randrange(10**5)), ""])
        self.documents.append({"_id": id, "title": title, "text": text})
        return id

    def _word(self) -> str:
        while True:
            syllables = (self.random.choice(_ONSETS) + self.random.choice(_RHYMES) for _ in range(3))
            if (word := "".join(syllables).title()) not in self._used:
                self._used.add(word)
                return word


def generate(world: World, seed: str, *, every_wording: bool) -> tuple[list[dict[str, str]], list[Asked]]:
    """The documents, and the questions."""
    writer = Writer(world, seed)
    sides = (world.first, world.second)
    hubs = [
        [writer.name(side.hubs) for _ in range(HUBS)] if "{}" in side.hubs else side.hubs.split("|")[:HUBS]
        for side in sides
    ]
    plans = [list(_hub_lists(writer.random, own, world.mentions - HUBS)) for own in hubs]
    # A member has documents of one side only, and some have two.
    members = [[writer.name(world.members) for _ in range(3 * len(plan) // 4)] for plan in plans]
    everyone = members[0] + members[1]
    for side, plan, own in zip(sides, plans, members, strict=True):
        for at, named in enumerate(plan):
            writer.write(own[at % len(own)], side, named, everyone)
    questions = []
    for a, b in product(*hubs):
        member = writer.name(world.members)
        gold = [writer.write(member, side, [hub], everyone) for side, hub in zip(sides, (a, b), strict=True)]
        chosen = writer.pick(world.questions)
        wordings = world.questions.split("|") if every_wording else [chosen]
        questions += [Asked(wording.format(a=a, b=b), (a, b), member, gold) for wording in wordings]
    return sorted(writer.documents, key=lambda document: document["_id"]), questions


def _hub_lists(chance: random.Random, hubs: list[str], mentions: int) -> Iterator[list[str]]:
    left = Counter(dict.fromkeys(hubs, mentions))
    while left:
        named = chance.sample(list(left), min(chance.randint(1, 3), len(left)))
        left -= Counter(named)
        yield named


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for split, worlds in (("dev", DEV), ("test", TEST)):
        for name, world in worlds.items():
            documents, questions = generate(world, f"{name} {arguments.seed}", every_wording=split == "dev")
            folder = arguments.folder / name
            (folder / "qrels").mkdir(parents=True, exist_ok=True)
            queries = [
                {"_id": f"q{at}", "text": asked.text, "metadata": {"answers": [asked.answer], "hubs": asked.hubs}}
                for at, asked in enumerate(questions)
            ]
            for file, rows in (("corpus", documents), ("queries", queries)):
                (folder / f"{file}.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
            pairs = [f"q{at}\t{id}\t1\n" for at, asked in enumerate(questions) for id in asked.gold]
            (folder / "qrels" / f"{split}.tsv").write_text("".join(["query-id\tcorpus-id\tscore\n", *pairs]))
            print(f"{folder}: {len(documents):,} documents, {len(questions)} {split} questions")


if __name__ == "__main__":
    main()
