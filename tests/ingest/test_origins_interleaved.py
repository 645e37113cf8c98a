"""Sources with clashing names and ids, changed and indexed in a random order, against a plain model of each."""

import random
import shutil
from itertools import count

import pytest

from support import both_stores, texts, write_files

pytestmark = pytest.mark.slow

NAMES = ["notes.txt", "minutes.txt", "sub/notes.txt", "sub/plan.txt", "a.csv", "b.csv", "sub/a.csv"]


class Source:
    """`disk` and `indexed` map each file to its texts by row. Every text in the test is unlike every other."""

    def __init__(self, folder, new_text):
        self.folder, self.new_text = folder, new_text
        self.disk, self.indexed = {}, {}
        for name in ("keep.txt", "notes.txt", "a.csv"):
            self.create(name)

    def create(self, name):
        self.write(name, {row: self.new_text() for row in ((1, 2, 3) if name.endswith(".csv") else (0,))})

    def write(self, name, rows):
        self.disk[name] = rows
        table = "id,text\n" + "".join(f"{row},{text}\n" for row, text in rows.items())
        write_files(self.folder, {name: table if name.endswith(".csv") else rows[0]})

    def remove(self, name):
        (self.folder / name).unlink()
        return self.disk.pop(name)

    def index(self, graph, name=None, sync=False):
        assert not graph.index(self.folder / (name or ""), sync=sync, max_delete=1 if sync else None).failed
        if sync:
            self.indexed = {file: rows for file, rows in self.indexed.items() if name not in (None, file)}
        for file in [name] if name else self.disk:
            self.indexed[file] = self.indexed.get(file, {}) | self.disk[file]


@both_stores
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.usefixtures("no_polling")
def test_the_collection_always_holds_exactly_what_each_source_gave_it(graph, tmp_path, seed):
    chance, numbers = random.Random(seed), count()

    def new_text():
        return " ".join(f"w{next(numbers)}" for _ in range(4))

    sources = [Source(tmp_path / path, new_text) for path in ("north/minutes", "south/minutes", "x/south/minutes")]
    added = {}
    for source in sources:
        source.index(graph)
    for step in range(40):
        source = chance.choice(sources)
        name = chance.choice(sorted(source.disk.keys() - {"keep.txt"}) or ["keep.txt"])
        unused = [new for new in NAMES if new not in source.disk.keys() | source.indexed.keys()]
        action = chance.choice(["create", "edit", "edit", "drop a row", "delete", "rename", "move", "add"])
        if action == "create" and unused:
            source.create(chance.choice(unused))
        elif action == "edit":
            source.write(name, source.disk[name] | {chance.choice(list(source.disk[name])): new_text()})
        elif action == "drop a row" and len(source.disk[name]) > 1:
            source.write(name, dict(list(source.disk[name].items())[1:]))
        elif action == "delete" and name != "keep.txt":
            source.remove(name)
        elif action == "rename" and name != "keep.txt" and (alike := [n for n in unused if n[-3:] == name[-3:]]):
            source.index(graph, sync=True)
            source.write(new := chance.choice(alike), source.remove(name))
            source.indexed[new] = source.indexed.pop(name)
            source.index(graph, sync=chance.random() < 0.5)
        elif action == "move":
            source.index(graph, sync=True)
            (tmp_path / str(step)).mkdir()
            target = tmp_path / str(step) / chance.choice(["minutes", "papers"])
            if chance.random() < 0.5:
                source.folder.rename(target)
            else:
                shutil.copytree(source.folder, target)
                shutil.rmtree(source.folder)
            source.folder = target
            source.index(graph)
        elif action == "add":
            added[id := chance.choice(["4", "minutes/other.txt"])] = new_text()
            graph.add({"id": id, "text": added[id]}, source="minutes")
        if chance.random() < 0.7:
            source.index(graph, chance.choice([None, None, *sorted(source.disk)]), sync=chance.random() < 0.5)
        expected = [text for each in sources for rows in each.indexed.values() for text in rows.values()]
        assert sorted(texts(graph).values()) == sorted([*expected, *added.values()]), (step, action)
