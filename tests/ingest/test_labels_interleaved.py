"""Renames, edits, row shifts, labels, updates and kills in a random order, against a model of what the owner said."""

import random
import re
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count

import pytest

from graphsvc import MassDeletionError
from support import exported, follow, write_files

pytestmark = pytest.mark.slow

TEAMS = ["all", "hr", "board"]
STEPS = 40


@dataclass(eq=False)
class Item:
    """A file's text, or a row. `updated` is its team by `update`, for as long as that is the later word."""

    text: str
    updated: str | None = None


@dataclass(eq=False)
class Node:
    """A folder if it has `children`, else a file. A label goes with it when it is renamed."""

    name: str
    parent: "Node | None" = None
    children: "list[Node] | None" = None
    items: list[Item] = field(default_factory=list)
    label: str | None = None

    @property
    def path(self):
        return f"{self.parent.path}/{self.name}" if self.parent else self.name

    @property
    def team(self):
        return self.label or self.parent.team

    def walk(self):
        yield self
        for child in self.children or ():
            yield from child.walk()


class Killed(BaseException):
    pass


class Owner:
    """Changes a folder, and knows for each version of every text which team it last gave it."""

    def __init__(self, graph, address, parent, chance):
        self.graph, self.address, self.parent, self.chance = graph, address, parent, chance
        self.numbers = count()
        self.root = Node("docs", children=[], label="all")
        self.folders = [self.root, *(self.add(self.root, f"f{next(self.numbers)}", children=[]) for _ in range(2))]
        for folder in self.folders:
            self.create(folder, ".txt")
            self.create(folder, ".txt")
            self.create(folder, ".csv")
        self.versions = {}  # by text: its item
        self.is_stored = set()  # the items that have been indexed, and must not be lost
        self.asked = 0

    def words(self, many):
        return " ".join(f"w{next(self.numbers)}" for _ in range(many))

    def add(self, parent, name, **fields):
        parent.children.append(node := Node(name, parent, **fields))
        return node

    def create(self, folder, suffix):
        items = [Item(self.words(8)) for _ in range(4 if suffix == ".csv" else 1)]
        self.write(self.add(folder, f"n{next(self.numbers)}{suffix}", items=items))

    def write(self, file):
        header = ["text"] if file.name.endswith(".csv") else []
        write_files(self.parent, {file.path: "\n".join([*header, *(item.text for item in file.items)])})

    def files(self, suffix=""):
        return [node for node in self.root.walk() if node.items and node.name.endswith(suffix)]

    def team_of(self, item):
        return item.updated or next(file.team for file in self.files() if item in file.items)

    def change_the_files(self):
        chance = self.chance
        action = chance.choice(["create", "edit", "edit", "rename", "rename", "shift", "shift", "shuffle"])
        file = chance.choice(self.files(".csv" if action in ("shift", "shuffle") else ""))
        if action == "create":
            self.create(chance.choice(self.folders), chance.choice([".txt", ".csv"]))
        elif action == "rename":
            node = chance.choice([file, file, *self.folders])
            old = self.parent / node.path
            node.name = f"n{next(self.numbers)}{old.suffix}"
            old.rename(self.parent / node.path)
        else:
            if action == "edit":
                item = chance.choice(file.items)
                # Nothing is at stake yet where a label equals the outer one, so a file with a new text may lose it.
                is_rewritten = chance.random() < 0.5 and file.label != file.parent.team
                item.text = self.words(8) if is_rewritten else f"{item.text} {self.words(2)}"
            elif action == "shift":
                file.items.insert(chance.randrange(len(file.items)), Item(self.words(8)))
            else:
                chance.shuffle(file.items)
            self.write(file)

    def label(self):
        node, team = self.chance.choice(list(self.root.walk())), self.chance.choice(TEAMS)
        before = {file: file.team for file in self.files()}
        node.label = team
        for file in self.files():
            for item in file.items if file.team != before[file] else ():
                item.updated = None
        self.index(node, metadata={"team": team})

    def update(self):
        file, team = self.chance.choice(self.files()), self.chance.choice(TEAMS)
        item = self.chance.choice(file.items)
        self.graph.update([row["id"] for row in self.stored() if self.versions[row["text"]] is item], {"team": team})
        item.updated = team if team != file.team else None

    def stored(self):
        return exported(self.graph, "document")

    def index(self, node=None, **options):
        self.versions |= {item.text: item for file in self.files() for item in file.items}
        return self.graph.index(self.parent / (node or self.root).path, **options)

    def index_until_settled(self, sync):
        """Each question is answered truthfully, with the commands that it names."""
        for _ in range(20):
            failed = self.index(sync=sync, max_delete=1 if sync else None).failed
            self.check()
            if not failed:
                return
            self.asked += 1
            self.answer(next(each for each in failed if "`graphsvc" in each.message))
            self.check()
        pytest.fail(f"The questions never end: {failed}")

    def answer(self, failure):
        command = re.search(r"`graphsvc (index|update) '?([^ ']+)'? (\S+)", failure.message)
        if command[3] == "--source":
            follow(failure, self.address)
        elif command[1] == "index":
            [node] = [node for node in self.root.walk() if str(self.parent / node.path) == command[2]]
            node.label = node.team
            self.index(node, metadata={"team": node.team})
        else:
            name, _, row = command[2].rpartition("@")[0].partition("/")[2].partition("#row-")
            [file] = [file for file in self.files() if file.path == f"{self.root.name}/{name}"]
            self.graph.update(command[2], {"team": self.team_of(file.items[int(row or 1) - 1])})

    def check(self, *, is_whole=True):
        stored = self.stored()
        current = {item.text for file in self.files() for item in file.items}
        for row in stored:
            # An earlier version that stays is labelled as it was when the owner last spoke of it.
            if row["text"] in current:
                assert row["metadata"]["team"] == self.team_of(self.versions[row["text"]]), row
        if is_whole:
            items = {self.versions[row["text"]] for row in stored}
            assert self.is_stored <= items
            self.is_stored = items


@pytest.mark.parametrize(
    ("address", "seed"), [*(("sqlite", seed) for seed in range(4)), ("neo4j", 4)], indirect=["address"]
)
@pytest.mark.usefixtures("no_polling")
def test_no_text_has_another_team_than_its_owner_last_gave_it_and_none_is_lost(
    graph, store, address, tmp_path, monkeypatch, seed
):
    chance = random.Random(seed)
    owner = Owner(graph, address, tmp_path, chance)
    owner.index(metadata={"team": "all"})
    commit, commits_left = type(store).commit, []

    def dying(self, batch, lease):
        if commits_left and not commits_left.pop():
            raise Killed
        commit(self, batch, lease)

    monkeypatch.setattr(type(store), "commit", dying)
    monkeypatch.setattr("graphsvc_ingest.pipeline.BATCH_PASSAGES", 1)
    for _ in range(STEPS):
        chance.choice([owner.label, owner.update, owner.update])()
        owner.check()
        for _ in range(chance.randint(1, 3)):
            owner.change_the_files()
        if chance.random() < 0.4:
            commits_left[:] = [False, *[True] * chance.randrange(5)]
            with suppress(Killed, MassDeletionError):
                owner.index()
            commits_left.clear()
            owner.check(is_whole=False)
        owner.index_until_settled(sync=chance.random() < 0.3)
        assert {item.text for file in owner.files() for item in file.items} <= {row["text"] for row in owner.stored()}
    assert owner.asked
