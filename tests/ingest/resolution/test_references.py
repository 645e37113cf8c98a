import pytest

from graphsvc_core.records import Extraction, Passage
from graphsvc_ingest.resolution.layout import Layout
from reader_support import read_file
from support import both_stores, cli, exported, found, write_files

ADRS = {
    "0003-mongo.md": "# ADR 3: Use MongoDB\n\nOrders are kept in MongoDB, as documents.",
    "0005-postgres.md": "# ADR 5: Use Postgres\n\nThis decision replaces ADR-3. Tables give us joins.",
    "0007-backups.md": "---\nrequires: 5\n---\n# ADR 7: Nightly dumps\n\nSee [the runbook](../ops/restore.md).",
}


def edges(graph):
    return {(row["document_id"], row["relation"], row["target_id"]) for row in exported(graph, "reference")}


@pytest.fixture
def docs(tmp_path):
    files = {f"adr/{name}": text for name, text in ADRS.items()}
    return write_files(tmp_path / "docs", files | {"ops/restore.md": "# Getting data back\n\nStop the pumps first."})


@both_stores
def test_links_short_names_fields_and_sentences_become_edges(graph, docs):
    graph.index(docs)
    mongo, postgres, backups = (f"docs/adr/{name}" for name in ADRS)
    assert edges(graph) == {
        (postgres, "replaces", mongo),
        (backups, "requires", postgres),
        (backups, "cites", "docs/ops/restore.md"),
    }
    document = graph.document(postgres)
    assert [edge.target_id for edge in document.references] == [mongo]
    assert [edge.document_id for edge in document.referenced_by] == [backups]
    [hit] = graph.search("Where were orders originally kept?", 1).results
    assert (hit.document_id, hit.superseded_by) == (mongo, [postgres])
    assert graph.search("Where are orders kept?", 1, filter={"id": mongo}).results[0].superseded_by == []
    graph.delete(postgres)
    assert graph.search("Where are orders kept?", 1).results[0].superseded_by == []


def test_a_short_name_leads_to_its_document_and_a_path_shows_the_reference(graph, docs, address):
    graph.index(docs)
    assert found(graph.search("What does ADR 3 say?", 1)) == ["docs/adr/0003-mongo.md"]
    [join] = graph.connect("ADR 7", "Getting data back", 1).results
    assert "reference" in {step.edge for step in join.path}
    hits = graph.search("What came before tables that give us joins?", mode="graph").results
    assert ("reference", "replaces") in {(step.edge, step.via) for hit in hits for step in hit.path}
    assert "superseded by docs/adr/0005-postgres.md" in cli("search", "orders", "--store", address).stdout


@pytest.mark.parametrize(
    "name",
    ["Mooring Rules of 4 June 2021", "Mooring Rules of June 2021", "Mooring Rules 2021", "2021 Mooring Rules"],
)
def test_a_title_may_be_named_with_its_date(graph, name):
    graph.add({"id": "old", "title": "Mooring Rules", "text": "Boats moor at the north quay."})
    graph.add({"id": "new", "title": "Berths", "text": f"This policy supersedes the {name}. Use the south quay."})
    assert edges(graph) == {("new", "replaces", "old")}


def test_a_ticket_is_found_by_its_id(graph):
    graph.add({"id": f"INC-{number}", "title": "Outage", "text": "The pumps stopped."} for number in range(80, 95))
    for mode in ("auto", "graph", "bm25"):
        assert found(graph.search("INC-87", 1, mode=mode)) == ["INC-87"]
    assert graph.entities("inc 87", 1)[0].type == "document"


@pytest.mark.parametrize(
    ("text", "metadata", "expected"),
    [
        ("Supersedes RFC 2.", {}, ("new", "replaces", "old")),
        ("Status: superseded by RFC 0002", {}, ("old", "replaces", "new")),
        ("Text.", {"Superseded-By": 2}, ("old", "replaces", "new")),
        ("Text.", {"replaces": ["RFC 9", "RFC 2"]}, ("new", "replaces", "old")),
        ("RFC 2 is replaced by this document.", {}, ("new", "replaces", "old")),
        ("This proposal amends RFC 2.", {}, ("new", "amends", "old")),
        ("This proposal does not replace RFC 2.", {}, ("new", "cites", "old")),
        ("This proposal would replace RFC 2.", {}, ("new", "cites", "old")),
        ("The new cache replaces RFC 2 lookups.", {}, ("new", "cites", "old")),
    ],
)
def test_the_wording_gives_the_relation_and_its_direction(graph, text, metadata, expected):
    graph.add({"id": "new", "title": "RFC 4: Ropes", "text": text, "metadata": metadata})
    graph.add({"id": "old", "title": "RFC 2: Cords", "text": "Cords hold."})
    assert edges(graph) == {expected}


def test_a_title_can_be_superseded_and_the_nearest_namesake_is_meant(graph):
    graph.add({"id": f"{team}/old", "title": "Travel Policy 2022", "text": "Go by train."} for team in ("red", "blue"))
    graph.add({"id": "red/new", "title": "Travel", "text": "This policy supersedes the Travel Policy 2022 from June."})
    assert edges(graph) == {("red/new", "replaces", "red/old")}


def test_see_clause_leads_to_that_passage(new_graph):
    clauses = [
        "1.1 Late delivery has the price that clause 4.2 sets.",
        *(f"3.{n} Rope number {n} is tarred." for n in range(9)),
    ]
    graph = new_graph(passage_words=12)
    graph.add({"id": "deal", "text": "\n\n".join([*clauses, "4.2 Forty crowns are owed for each day of it."])})
    [about] = [source for source in graph.entity("clause 4.2").sources if source.about]
    assert "Forty crowns" in about.excerpt
    assert about.passage_id in {
        hit.passage_id for hit in graph.search("What does late delivery cost?", 2, mode="graph").results
    }


def test_one_sentence_can_replace_one_document_and_require_another(graph):
    texts = {1: "Use files.", 2: "Use queues.", 3: "This decision supersedes ADR 1 and depends on ADR 2."}
    graph.add({"id": str(n), "title": f"ADR {n}: Storage", "text": text} for n, text in texts.items())
    assert edges(graph) == {("3", "replaces", "1"), ("3", "requires", "2")}


@both_stores
def test_a_link_that_is_pointed_elsewhere_moves_its_edge_although_the_text_stays(graph, tmp_path):
    files = {"pumps.md": "Stop the pumps.", "valves.md": "Shut the valves."}
    docs = write_files(tmp_path / "docs", files | {"new.md": "This policy replaces [the old steps](pumps.md)."})
    graph.index(docs)
    assert edges(graph) == {("docs/new.md", "replaces", "docs/pumps.md")}
    write_files(docs, {"new.md": "This policy replaces [the old steps](valves.md#top)."})
    graph.index(docs)
    graph.rebuild()
    assert edges(graph) == {("docs/new.md", "replaces", "docs/valves.md")}
    assert graph.document("docs/new.md").text == "This policy replaces the old steps."


def test_the_label_of_a_link_is_a_name_unless_it_is_everyday_words(tmp_path):
    text = "- [Zephrill](https://z.example). Sends the invoices.\n- [Read More](https://z.example/more)"
    [document] = read_file(tmp_path, "a.md", text)
    passage = Passage("p", 0, len(document.text), document.text, "", b"", Extraction())
    assert [name.text for name in Layout(document).within(passage).names] == ["Zephrill"]
