"""`update`: metadata laid over a document's own."""

import json

import pytest

from graphsvc import KnowledgeGraph, UsageError
from support import ADA, BORIS, both_stores, cli, exported, forbid_models, found, write_files

MEMO = "---\nteam: {}\nstatus: draft\n---\n# Memo\n\nAda Quill signed the lease{}."


def ids(graph, **filter):
    return [document.id for document in graph.documents(filter=filter).documents]


def graph_of(graph):
    return [line for line in graph.export() if json.loads(line)["kind"] != "document"]


@both_stores
def test_filters_see_it_at_once_and_the_old_values_facts_go_with_no_model(graph, monkeypatch, no_polling, tmp_path):
    graph.add([ADA, {**BORIS, "team": "red"}])
    without_fields = graph_of(graph)
    graph.add({**ADA, "team": "red", "owner": "Dana Reyes"})
    assert graph.facts(object="Dana Reyes").total == 1
    with monkeypatch.context() as patch:
        forbid_models(patch)
        result = graph.update(["ada", "nobody"], {"team": "blue", "owner": None, "year": 2021})
    assert (result.updated, [failure.id for failure in result.failed]) == (1, ["nobody"])
    assert (found(graph.search("Tarn", filter={"team": "blue"})), ids(graph, team="red")) == (["ada"], ["boris"])
    wanted = {"team": "blue", "year": 2021}
    assert graph.document("ada").metadata == graph.documents().documents[0].metadata == wanted
    assert graph.search("Kelmouth").results[0].metadata == exported(graph, "document")[0]["metadata"] == wanted
    assert graph_of(graph) == without_fields
    again = graph.update("ada", {"team": "blue"})
    assert (again.unchanged, again.revision) == (1, result.revision)
    graph.copy(tmp_path / "backup")
    with KnowledgeGraph(tmp_path / "backup") as backup:
        assert backup.document("ada").metadata == wanted


@both_stores
def test_it_outlasts_indexing_edits_and_moves_until_the_file_changes_that_key(graph, tmp_path, no_polling):
    docs = write_files(tmp_path / "docs", {"memo.md": MEMO.format("all", ""), "other.txt": "Boris Tarn rows."})
    graph.index(docs)
    graph.update("docs/memo.md", {"team": "legal", "status": None})
    assert graph.index(docs).unchanged == 2
    graph.index(write_files(docs, {"memo.md": MEMO.format("all", " in May")}))
    graph.curation.set_type("Ada Quill", "work")
    graph.rebuild(extractor="names")
    (docs / "memo.md").rename(docs / "lease.md")
    graph.index(docs, sync=True)
    assert graph.document("docs/lease.md").metadata == {"team": "legal"}
    graph.index(write_files(docs, {"lease.md": MEMO.format("board", " in May")}))
    assert graph.document("docs/lease.md").metadata == {"team": "board"}


@both_stores
def test_a_field_that_the_text_repeats_gives_no_fact_or_reference_while_it_is_unset(graph, tmp_path):
    files = {
        "adr-1.md": "# ADR 1\n\nWe moor at Holm.",
        "adr-2.md": "---\nreviewer: Dana Reyes\nsupersedes: ADR 1\n---\n# ADR 2\n\nWe moor at Ostby.",
        "t.csv": "id,title,text,reviewer,port\n7,Tar,Buy tar.,Elke Lumsden,Kelmouth\n",
    }
    graph.index(write_files(tmp_path / "docs", files))
    before = graph_of(graph)
    graph.update(["docs/adr-2.md", "7"], {"Reviewer": None, "supersedes": None})
    assert [(fact.predicate, fact.object) for fact in graph.facts().facts if fact.origin == "field"] == [
        ("port", "Kelmouth")
    ]
    assert graph.document("docs/adr-1.md").superseded_by == []
    graph.update("docs/adr-2.md", {"reviewer": "Dana Reyes", "supersedes": "ADR 1"})
    graph.update("7", {"reviewer": "Elke Lumsden"})
    assert graph_of(graph) == before


def test_it_stays_with_its_row_when_rows_without_ids_shift(graph, tmp_path):
    def secret(*rows):
        graph.index(write_files(tmp_path / "docs", {"t.csv": "\n".join(["text,n", *(f"{row},1" for row in rows)])}))
        return [graph.document(id).text.split()[0] for id in ids(graph, access="secret")]

    assert secret("Otters swim", "Wages rose") == []
    graph.update(graph.search("wages", 1).results[0].document_id, {"access": "secret"})
    assert secret("Herons wade", "Otters swim", "Wages rose") == secret("Wages rose", "Otters swim") == ["Wages"]


def test_a_change_to_one_part_of_a_nested_value_leaves_the_others_and_an_order_is_a_change(graph):
    graph.add({**ADA, "acl": {"team": "all", "rev": 1}, "authors": ["a", "b"]})
    graph.update("ada", {"acl": {"team": "hr", "rev": 1}})
    graph.add({**ADA, "acl": {"team": "all", "rev": 2}, "authors": ["a", "b"]})
    assert (ids(graph, **{"acl.team": "hr", "acl.rev": 2}), ids(graph, **{"acl.team": "all"})) == (["ada"], [])
    graph.update("ada", {"authors": ["b", "a"]})
    assert graph.document("ada").metadata["authors"] == ["b", "a"]


def test_a_document_that_is_deleted_and_added_again_has_only_its_own(graph):
    graph.add(ADA)
    graph.update("ada", {"team": "red"})
    graph.add({**ADA, "text": "Ada Quill moved."})
    assert ids(graph, team="red") == ["ada"]
    graph.delete("ada")
    graph.add(ADA)
    assert graph.document("ada").metadata == {}


@pytest.mark.parametrize(
    ("own", "changes", "key"),
    [
        ({"Team": "red"}, {"team": "blue"}, "team"),
        ({"access": {"team": "red", "level": 1}}, {"access.team": "blue"}, "access.team"),
        ({"access": [{"team": "red"}]}, {"Access.Team": "blue"}, "access.team"),
        ({"source": "red"}, {"metadata.source": "blue"}, "metadata.source"),
        ({"access.team": "red"}, {"access": {"team": "blue"}}, "access.team"),
    ],
)
def test_a_key_is_replaced_however_a_filter_could_name_it(graph, own, changes, key):
    graph.add({**ADA, "metadata": own})
    graph.update("ada", changes)
    assert (ids(graph, **{key: "red"}), ids(graph, **{key: "blue"})) == ([], ["ada"])


@pytest.mark.parametrize("changes", [{}, None, {" ": 1}, {"team": "a", "TEAM": "b"}, {"source": "a"}])
def test_changes_that_say_nothing_or_two_things_are_refused(graph, changes):
    graph.add(ADA)
    with pytest.raises(UsageError):
        graph.update("ada", changes)


@pytest.mark.slow
def test_the_command_sets_lists_and_unsets_and_lists_an_unknown_id(graph, address):
    graph.add({**ADA, "status": "draft"})
    done = cli(
        "update", "ada", "x", "--metadata", "team=a", "--metadata", "team=b", "--unset", "status", "--store", address
    )
    assert (done.returncode, done.stdout) == (3, "Documents: 1 updated, 0 unchanged, 1 failed.\n")
    assert graph.document("ada").metadata == {"team": ["a", "b"]}
    assert cli("update", "ada", "--store", address).returncode == 2
