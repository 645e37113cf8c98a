"""Only the place that a document came from replaces or deletes it."""

import shutil

import pytest

from graphsvc import MassDeletionError
from graphsvc_ingest.readers.blocks import Read
from graphsvc_ingest.readers.prose.markdown import document as markdown
from support import both_stores, follow, texts, write_files, write_lines

NORTH = {"may.txt": "Ada Quill chaired the harbour board.", "june.txt": "The pier needs tar before winter."}
SOUTH = {"may.txt": "Boris Tarn resigned over a dairy.", "july.txt": "Two cows were sold."}
TOOLS = "id,text\n1,The drill is in the red cabinet.\n2,The saw is blunt.\n"
VANS = "id,text\n1,The van needs new tyres.\n2,The lorry is sold.\n"


def counts(result):
    return result.added, result.updated, result.unchanged, result.deleted


def warned(result):
    return [(warning.id, warning.code) for warning in result.warnings]


@both_stores
def test_two_folders_of_one_name_neither_replace_nor_delete_each_other(graph, tmp_path):
    north, south = write_files(tmp_path / "north/minutes", NORTH), write_files(tmp_path / "south/minutes", SOUTH)
    graph.index(north, sync=True)
    assert warned(graph.index(south, sync=True)) == [("south/minutes", "qualified_source")]
    assert counts(graph.index(north, sync=True)) == counts(graph.index(south, sync=True)) == (0, 0, 2, 0)
    (south / "may.txt").unlink()
    graph.index(south, sync=True)
    assert texts(graph) == {
        **{f"minutes/{name}": text for name, text in NORTH.items()},
        "south/minutes/july.txt": SOUTH["july.txt"],
    }


def test_the_remedy_for_a_copy_that_was_taken_for_another_folder_joins_the_two(graph, tmp_path):
    graph.index(write_files(tmp_path / "one/minutes", NORTH))
    graph.index(copy := write_files(tmp_path / "two/minutes", {**NORTH, "may.txt": "Nobody came."}))
    graph.index(copy, source="minutes")
    assert texts(graph) == {"minutes/may.txt": "Nobody came.", "minutes/june.txt": NORTH["june.txt"]}


@both_stores
def test_two_tables_that_count_from_one_are_both_kept_and_each_keeps_its_ids(graph, tmp_path):
    docs = write_files(tmp_path / "docs", {"tools.csv": TOOLS, "vans.csv": VANS})
    graph.index(docs / "vans.csv")
    assert warned(graph.index(docs / "tools.csv")) == [("docs/tools.csv", "qualified_id")]
    write_files(docs, {"tools.csv": TOOLS.replace("blunt", "sharp")})
    assert counts(graph.index(docs, sync=True)) == (0, 1, 3, 0)
    (docs / "vans.csv").unlink()
    graph.index(docs, sync=True)
    assert texts(graph) == {
        "docs/tools.csv#1": "The drill is in the red cabinet.",
        "docs/tools.csv#2": "The saw is sharp.",
    }


@both_stores
def test_a_table_does_not_overwrite_one_that_is_gone_and_asks_if_it_may_be_that_one(graph, address, tmp_path):
    graph.index(docs := write_files(tmp_path / "docs", {"tools.csv": TOOLS}))
    (docs / "tools.csv").unlink()
    write_files(docs, {"kit.csv": TOOLS.replace("blunt", "sharp")})
    [doubt] = graph.index(docs / "kit.csv").failed
    assert texts(graph)["2"] == "The saw is blunt."
    follow(doubt, address)
    assert counts(graph.index(docs / "kit.csv")) == (1, 0, 1, 0)
    (docs / "kit.csv").unlink()
    assert counts(graph.index(write_files(docs, {"vans.csv": VANS}))) == (2, 0, 0, 0)
    assert texts(graph)["2"] == "The saw is sharp."


@both_stores
def test_what_was_added_by_hand_is_not_a_folders_to_replace_but_add_replaces(graph, tmp_path):
    graph.add([{"id": "1", "text": "By hand."}], source="docs")
    graph.index(write_files(tmp_path / "docs", {"tools.csv": TOOLS}), sync=True)
    assert texts(graph)["1"] == "By hand."
    assert graph.add([{"id": "2", "text": "Corrected."}]).updated == 1


@both_stores
@pytest.mark.parametrize("name", ["elsewhere/minutes", "records"])
@pytest.mark.parametrize("move", [shutil.move, lambda old, new: (shutil.copytree(old, new), shutil.rmtree(old))])
def test_a_folder_that_was_moved_or_renamed_is_recognised(graph, tmp_path, name, move):
    north = write_files(tmp_path / "minutes", {**NORTH, "april.txt": "It rained.", "old.txt": "Withdrawn."})
    graph.index(north, metadata={"a": "b"})
    (north / "old.txt").unlink()
    graph.index(north)
    (tmp_path / "elsewhere").mkdir()
    move(north, tmp_path / name)
    assert counts(graph.index(tmp_path / name)) == (0, 0, 3, 0)
    assert counts(graph.index(write_files(tmp_path / name, {"april.txt": "It snowed."}))) == (0, 1, 2, 0)
    assert graph.document("minutes/april.txt").metadata == {"a": "b"}


def contracts(folder, party):
    terms = "The supplier keeps all information secret for five years, and returns every copy on request."
    return write_files(folder, dict.fromkeys(("nda.txt", "msa.txt", "sow.txt"), f"{terms} Signed for {party}."))


@both_stores
@pytest.mark.parametrize("is_same_at_first", [False, True])
def test_a_folder_with_the_templates_of_a_renamed_one_is_another_source(graph, tmp_path, is_same_at_first):
    graph.index(contracts(tmp_path / "Acme/contracts", "Acme"))
    before = texts(graph)
    (tmp_path / "Acme").rename(tmp_path / "Acme Holdings")
    if is_same_at_first:
        graph.index(contracts(tmp_path / "Bolt/contracts", "Acme"))
    assert counts(graph.index(contracts(tmp_path / "Bolt/contracts", "Bolt"))) == (3, 0, 0, 0)
    assert before.items() < texts(graph).items()
    assert counts(graph.index(tmp_path / "Acme Holdings/contracts")) == (0, 0, 3, 0)


@both_stores
@pytest.mark.parametrize(("answer", "parties"), [(0, {"Bolt."}), (1, {"Acme.", "Bolt."})], ids=["same", "another"])
def test_a_folder_that_resembles_one_that_is_gone_waits_for_the_users_word(graph, address, tmp_path, answer, parties):
    graph.index(acme := contracts(tmp_path / "Acme/contracts", "Acme"))
    before = texts(graph)
    bolt = contracts(tmp_path / "Bolt & Co/contracts", "Bolt")
    shutil.rmtree(acme)
    [doubt] = graph.index(bolt, sync=True).failed
    assert (doubt.code, texts(graph)) == ("in_doubt", before)
    follow(doubt, address, answer)
    assert {text.split()[-1] for text in texts(graph).values()} == parties
    assert counts(graph.index(bolt, sync=True)) == (0, 0, 3, 0)


def test_the_same_path_on_another_host_is_the_same_folder_only_if_it_is_unchanged(graph, tmp_path, monkeypatch):
    graph.index(docs := contracts(tmp_path / "contracts", "Acme"))
    monkeypatch.setattr("platform.node", lambda: "second")
    assert counts(graph.index(docs)) == (0, 0, 3, 0)
    monkeypatch.setattr("platform.node", lambda: "third")
    assert [failure.code for failure in graph.index(contracts(docs, "Bolt")).failed] == ["in_doubt"]
    assert counts(graph.index(docs, source="contracts")) == (0, 3, 0, 0)


@both_stores
@pytest.mark.parametrize("sync", [False, True])
@pytest.mark.parametrize("header", ["text", "id,text"])
def test_a_table_that_was_cut_short_is_held_back_however_large_its_source(graph, address, tmp_path, sync, header):
    rows = [f"{at},Boat {at} is tarred." if "id" in header else f"Boat {at} is tarred." for at in range(20)]
    big = "\n".join(["text", *(f"Oar {at} is oiled." for at in range(100))])
    graph.index(docs := write_files(tmp_path / "docs", {"big.csv": big, "t.csv": "\n".join([header, *rows])}))
    result = graph.index(write_files(docs, {"t.csv": f"{header}\n{rows[0]}", "new.txt": "News."}), sync=sync)
    assert (result.added, result.deleted, graph.stats().documents) == (1, 0, 121)
    if sync or "id" not in header:  # records with ids go only by a sync
        [cut] = result.failed
        assert (cut.id, cut.code, graph.stats().failed) == ("docs/t.csv", "mass_deletion", 1)
        follow(cut, address)
        assert (graph.stats().documents, graph.stats().failed) == (102, 0)


def test_without_sync_one_file_of_a_folder_is_neither_emptied_nor_more_than_halved(graph, tmp_path):
    graph.index(docs := write_files(tmp_path / "docs", {**NORTH, "t.csv": "text\nOne.\nTwo.\nThree.\n"}))
    before = texts(graph)
    result = graph.index(write_files(docs, {"may.txt": "", "t.csv": "text\nOne.\n"}))
    assert ({failure.id for failure in result.failed}, texts(graph)) == ({"docs/may.txt", "docs/t.csv"}, before)
    assert counts(graph.index(docs, sync=True)) == (0, 1, 2, 2)


def test_a_folder_that_is_gone_is_not_mistaken_for_another_of_its_name(graph, tmp_path):
    graph.index(north := write_files(tmp_path / "north/minutes", NORTH))
    shutil.rmtree(north)
    assert counts(graph.index(write_files(tmp_path / "south/minutes", SOUTH), sync=True)) == (2, 0, 0, 0)


@both_stores
def test_a_part_of_a_known_folder_is_no_second_copy(graph, tmp_path):
    docs = write_files(
        tmp_path / "docs", {"a.txt": "Ada rows.", "sub/b.txt": "Boris sails.", "sub/c.txt": "Cyra swims."}
    )
    graph.index(docs, source="club")
    (tmp_path / "link").symlink_to(docs)
    assert counts(graph.index(tmp_path / "link/sub/b.txt")) == (0, 0, 1, 0)
    (docs / "sub/c.txt").unlink()
    assert counts(graph.index(docs / "sub", sync=True)) == (0, 0, 1, 1)
    assert counts(graph.index(docs.rename(tmp_path / "moved") / "sub/b.txt")) == (0, 0, 1, 0)
    assert set(texts(graph)) == {"club/a.txt", "club/sub/b.txt"}


@both_stores
def test_a_folder_takes_in_its_parts_that_were_indexed_before(graph, tmp_path):
    docs = write_files(tmp_path / "docs", {"sub/a.txt": "Ada rows.", "sub/b.txt": "Boris sails.", "sub/t.csv": TOOLS})
    graph.index(docs / "sub", metadata={"team": "red"})
    write_files(docs, {"sub/b.txt": "Nobody left."})
    plan = graph.index(docs, dry_run=True)
    assert counts(graph.index(docs)) == counts(plan) == (2, 2, 0, 2)
    assert set(texts(graph)) == {"docs/sub/a.txt", "docs/sub/b.txt", "1", "2"}
    assert graph.document("docs/sub/b.txt").metadata == {"team": "red"}


@both_stores
def test_without_sync_a_moved_file_leaves_no_copy_and_a_vanished_one_is_mentioned(graph, tmp_path, caplog):
    docs = write_files(tmp_path / "docs", {"old/a.txt": "Ada rows.", "b.txt": "Boris sails.", "t.csv": TOOLS})
    graph.index(docs)
    (docs / "old").rename(docs / "new")
    (docs / "b.txt").unlink()
    result = graph.index(write_files(docs, {"t.csv": TOOLS.rpartition("2,")[0]}))
    assert set(texts(graph)) == {"docs/new/a.txt", "docs/b.txt", "1", "2"}
    assert warned(result) == [("docs/t.csv", "vanished"), ("docs/b.txt", "vanished")]
    assert "docs/b.txt: the file is gone" in caplog.text


@both_stores
def test_an_old_version_that_is_still_served_is_announced_and_counted_until_it_is_mended(graph, tmp_path):
    docs = write_files(tmp_path / "docs", {"a.txt": "Ada rows."})
    write_lines(docs / "r.jsonl", [{"id": 1, "text": "One."}, {"id": 2, "text": "Two."}])
    graph.index(docs)
    result = graph.index(
        write_files(docs, {"a.txt": "\0" * 4096, "r.jsonl": '{"id": 1, "text": "One."}\n{"i\n'}), sync=True
    )
    assert warned(result) == [("docs/r.jsonl", "outdated"), ("docs/a.txt", "outdated")]
    assert "'2'" in result.warnings[0].message
    stats = graph.stats()
    assert (stats.failed, [failure.document_id for failure in stats.failures]) == (2, ["docs/a.txt", "2"])
    assert str(tmp_path) not in str(stats.failures)
    graph.index(write_files(docs, {"a.txt": "Ada sails."}) / "a.txt")
    assert graph.stats().failed == 1
    graph.delete("2")
    assert graph.stats().failed == 0


@both_stores
@pytest.mark.parametrize(("count", "sync"), [(2, True), (2, False), (12, False)])
def test_files_that_all_became_empty_are_refused(graph, tmp_path, count, sync):
    graph.index(docs := write_files(tmp_path / "docs", {f"{at}.txt": f"Note {at}." for at in range(count)}))
    before = texts(graph)
    with pytest.raises(MassDeletionError, match="--max-delete 1"):
        graph.index(write_files(docs, {f"{at}.txt": "\n" * (at % 2) for at in range(count)}), sync=sync)
    assert texts(graph) == before
    assert graph.index(docs / "0.txt").updated == 1
    assert graph.index(docs, sync=True, max_delete=1).updated == count - 1


@both_stores
def test_a_small_folder_that_lost_every_file_is_refused(graph, tmp_path):
    graph.index(docs := write_files(tmp_path / "docs", NORTH))
    for file in docs.iterdir():
        file.unlink()
    with pytest.raises(MassDeletionError, match="2 of the 2"):
        graph.index(docs, sync=True)


def test_a_hidden_file_that_was_named_outlasts_a_sync_of_its_folder(graph, tmp_path):
    docs = write_files(tmp_path / "docs", {**NORTH, ".plan.txt": "Sell the pier."})
    graph.index([docs, docs / ".plan.txt"])
    assert graph.index(docs, sync=True).deleted == 0
    (docs / ".plan.txt").unlink()
    assert graph.index(docs, sync=True).deleted == 1


def test_a_link_out_of_the_folder_is_listed_and_followed_only_on_request(graph, tmp_path):
    docs, private = write_files(tmp_path / "docs", {"a.txt": "Ada rows."}), write_files(tmp_path / "docs2", SOUTH)
    for name, target in {"in.txt": "a.txt", "out": private, "out.txt": "../docs2/may.txt"}.items():
        (docs / name).symlink_to(target)
    result = graph.index(docs)
    assert ([each.id for each in result.skipped], result.failed) == (["docs/out", "docs/out.txt"], [])
    assert set(texts(graph)) == {"docs/a.txt", "docs/in.txt"}
    assert graph.index(docs, follow_links=True).added == 3
    assert graph.index(docs, sync=True).deleted == 0


def test_a_copy_that_differs_at_all_is_another_source_and_the_original_keeps_its_documents(graph, tmp_path):
    files = {f"{at:02}.txt": f"Minute {at}." for at in range(45)}
    graph.index(north := write_files(tmp_path / "north/docs", files))
    south = shutil.copytree(north, tmp_path / "south/docs")
    assert counts(graph.index(south, sync=True)) == (0, 0, 45, 0)
    assert graph.index(south, metadata={"site": "south"}, dry_run=True).added == 45
    assert counts(graph.index(write_files(south, {"01.txt": "Another."}), sync=True)) == (45, 0, 0, 0)


@pytest.mark.parametrize("name", ["acme", "globex"])
def test_shared_boilerplate_and_a_reused_inode_do_not_make_a_folder_another(graph, tmp_path, name):
    shared = {"LICENSE.txt": "Use it freely.", "CONDUCT.txt": "Be kind."}
    graph.index(old := write_files(tmp_path / "acme", {**shared, "notes.txt": "Ada rows."}))
    for file in old.iterdir():
        file.unlink()
    (tmp_path / "new").mkdir()
    new = write_files(old.rename(tmp_path / "new" / name), {**shared, "notes.txt": "Boris sails."})
    assert [failure.code for failure in graph.index(new, sync=True).failed] == ["in_doubt"]
    assert texts(graph)["acme/notes.txt"] == "Ada rows."


def test_what_is_moved_within_or_into_a_folder_keeps_its_options_and_leaves_no_copy(graph, tmp_path):
    docs = write_files(
        tmp_path / "docs", {"a/x.txt": "Ada rows.", "y.txt": "Boris sails.", "t.csv": "n,text\nA1,Cyra.\n"}
    )
    graph.index(docs / "t.csv", id_field="n")
    graph.index(docs)
    graph.index(docs / "a", metadata={"team": "red"})
    graph.index(write_files(tmp_path / "old", NORTH), metadata={"team": "blue"})
    for old, new in (("docs/a", "b"), ("docs/t.csv", "u.csv"), ("old", "older"), ("docs/y.txt", "z.txt")):
        (tmp_path / old).rename(docs / new)
    assert counts(graph.index(docs / "z.txt")) == (1, 0, 0, 1)
    graph.index(docs)
    assert {each.id: each.metadata.get("team") for each in graph.documents().documents} == {
        **{"A1": None, "docs/b/x.txt": "red", "docs/z.txt": None},
        **{f"docs/older/{name}": "blue" for name in NORTH},
    }


def test_a_row_that_two_tables_share_is_stored_once_until_one_of_them_changes(graph, tmp_path):
    docs = write_files(tmp_path / "docs", {"a.csv": TOOLS, "b.csv": TOOLS})
    assert counts(graph.index(docs)) == (2, 0, 2, 0)
    graph.index(write_files(docs, {"a.csv": TOOLS.replace("blunt", "sharp")}) / "a.csv")
    assert (texts(graph)["2"], texts(graph)["docs/b.csv#2"]) == ("The saw is sharp.", "The saw is blunt.")


@pytest.mark.parametrize(
    "page", ["---\nclient: {}\n---\nThe fee is due in May.", "See [the terms]({}.md) for the fee."]
)
def test_markdown_that_differs_only_outside_its_text_is_not_the_moved_folder(graph, tmp_path, page):
    graph.index(acme := write_files(tmp_path / "Acme/contracts", {"fee.md": page.format("Acme")}))
    shutil.rmtree(acme)
    [doubt] = graph.index(write_files(tmp_path / "Bolt/contracts", {"fee.md": page.format("Bolt")})).failed
    assert doubt.code == "in_doubt"


def test_a_moved_folder_is_recognised_by_markdown_that_was_stored_with_its_markup(graph, tmp_path, monkeypatch):
    page = "---\nclient: Acme\n---\nThe **fee** is in [the terms](terms.md)."
    old = write_files(tmp_path / "old/contracts", {"fee.md": page})
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(markdown, "read_markdown", lambda *_: Read("", page, {"client": "Acme"}))
        graph.index(old)
    assert texts(graph) == {"contracts/fee.md": page}
    old.parent.rename(tmp_path / "new")
    monkeypatch.setattr("graphsvc_ingest.plan.file_memo.READERS_VERSION", 0)
    assert not graph.index(tmp_path / "new/contracts").failed
    assert texts(graph) == {"contracts/fee.md": "The fee is in the terms."}


def test_a_folder_whose_records_differ_only_in_a_field_is_not_taken_for_one_that_is_gone(graph, tmp_path):
    def table(team):
        return [{"id": "pay", "text": "Wages rise in May.", "team": team}]

    write_lines(write_files(tmp_path / "north", {"a.txt": "Otters swim."}) / "rows.jsonl", table("hr"))
    graph.index(tmp_path / "north")
    shutil.rmtree(tmp_path / "north")
    write_lines(write_files(tmp_path / "south", {"a.txt": "Otters swim."}) / "rows.jsonl", table("all"))
    assert "in_doubt" in {failure.code for failure in graph.index(tmp_path / "south").failed}
    assert not graph.search("wages", filter={"team": "all"}).results
