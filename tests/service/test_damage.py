"""What is damaged is rebuilt, or named with its remedy."""

import random
from contextlib import closing
from pathlib import Path

import pytest

from graphsvc import KnowledgeGraph, StoreDamagedError
from graphsvc_core.settings import load_settings
from graphsvc_core.stores import open_queue
from graphsvc_ingest.plan import file_memo
from support import ADA, BORIS, meetings, write_lines


def flip(path, chance):
    with path.open("r+b") as file:
        file.seek(at := chance.randrange(path.stat().st_size))
        byte = file.read(1)[0]
        file.seek(at)
        file.write(bytes([byte ^ 1 << chance.randrange(8)]))


@pytest.mark.slow
def test_a_flipped_bit_in_any_cache_changes_no_result(new_graph, store, tmp_path, monkeypatch):
    def results():
        with new_graph() as graph:
            assert graph.index(path, sync=True).unchanged == 4
            return [graph.search("Who met Ada Quill?", mode=mode).results for mode in ("graph", "hipporag2")]

    monkeypatch.setattr(file_memo, "SETTLE_SECONDS", 0)
    new_graph().index(path := write_lines(tmp_path / "a.jsonl", [ADA, *meetings(3)]))
    expected, chance = results(), random.Random(0)
    [snapshot] = store.cache_dir.glob("snapshot-*")
    sound = snapshot.read_bytes()
    for _ in range(25):
        for file in (file for pattern in ("snapshot-*", "fact-*", "files-*") for file in store.cache_dir.glob(pattern)):
            flip(file, chance)
        assert (results(), snapshot.read_bytes()) == (expected, sound)


def test_damage_to_a_snapshot_in_use_is_not_carried_into_the_next(graph, store):
    graph.add([ADA, *meetings(9)])
    graph.search("Ada")
    [snapshot] = store.cache_dir.glob("snapshot-*")
    with snapshot.open("r+b") as file:
        file.seek(snapshot.read_bytes().index(b"She lived"))
        file.write(b"Who")
    graph.add([BORIS])
    assert graph.search("Who lived in Kelmouth?", mode="bm25").results[0].text == ADA["text"]


def test_a_truncated_job_queue_is_named_with_its_remedy(address):
    with closing(open_queue(load_settings(store=address))) as queue:
        queue.add("job", "default", b"payload", 9)
        (path := Path(address, "jobs.queue")).write_bytes(path.read_bytes()[:5000])
        with pytest.raises(StoreDamagedError, match="Delete that file"):
            queue.has_work()
        path.unlink()
        assert queue.add("job", "default", b"payload", 9)


def test_compact_names_a_damaged_file_that_a_restore_kept_and_a_drop_erases_it(graph, address, tmp_path):
    graph.add([ADA])
    graph.copy(tmp_path / "backup")
    graph.close()
    [file] = Path(address).glob("*.sqlite")
    file.write_bytes(b"harm" + file.read_bytes()[4:])
    with KnowledgeGraph(tmp_path / "backup") as backup, KnowledgeGraph(address) as restored:
        backup.copy(address, replace=True)
        assert restored.compact().left == sorted(map(str, Path(address).glob("*.damaged-*"))) != []
        restored.drop()
    assert not list(Path(address).glob("*.damaged-*"))
