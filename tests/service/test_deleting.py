"""Deleting by a filter."""

import pytest

from graphsvc import MassDeletionError, UsageError
from support import both_stores, write_files


@both_stores
def test_a_file_or_a_folder_goes_as_a_whole_but_only_under_the_guard(graph, tmp_path):
    rows = "id,text\n" + "".join(f"t{at},Ticket {at}.\n" for at in range(8))
    graph.index(write_files(tmp_path / "desk", {"old/a.md": "A.", "old/2020/b.md": "B.", "c.md": "C.", "t.csv": rows}))
    with pytest.raises(MassDeletionError, match=r"8 of the 11 .* --max-delete 0\.73"):
        graph.delete(filter={"file": "desk/t.csv"})
    with pytest.raises(UsageError, match="empty"):
        graph.delete(filter={})
    assert graph.delete(["t1", "desk/c.md"], filter={"file": "desk/t.csv"}).deleted == 1
    assert graph.delete(filter={"file": "desk/t.csv"}, max_delete=0.7).deleted == 7
    assert graph.delete(filter={"folder": "desk/old"}).deleted == 2
    assert [own.id for own in graph.documents().documents] == ["desk/c.md"]
