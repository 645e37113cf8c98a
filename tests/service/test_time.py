"""What holds now, what held then, and how it changed."""

import json
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphsvc import KnowledgeGraph, UsageError
from graphsvc.explore.facts import list_facts
from graphsvc.options.exploring import DocumentsOptions, FactsOptions
from graphsvc.options.filters import scope_of
from support import both_stores, cli, found, on_neo4j, write_files

NOTES = {
    "2022-02-07": "## Hall hire\n\nHall hire costs 40 pounds an evening.\n\n## Keys\n\nOrla Finch keeps the keys.",
    "2022-09-05": "## Hall hire\n\nHall hire costs 55 pounds an evening.\n\n## Piano\n\nDov Marsh donated the piano.",
    "2023-03-06": "## Hall hire\n\nHall hire still costs 55 pounds an evening.",
    "2023-10-02": "## Hall hire\n\nHall hire costs 70 pounds an evening.\n\n## Keys\n\nOrla Finch left yesterday.",
    "2024-04-01": "## Floor\n\nThe floor under the piano needs sanding, says Dov Marsh.",
}
CHANGELOG = """# Boiler log

## 2024-03-02

Tamsin Roe fitted a Vaillant pump.

## 2022-11-20

Ilya Voss fitted a Grundfos pump.
"""


@pytest.fixture
def notes(graph):
    graph.add({"id": day, "title": f"Hall committee, {day}", "text": text} for day, text in NOTES.items())
    return graph


@both_stores
@pytest.mark.parametrize(
    ("question", "day"),
    [
        ("How much is hall hire?", "2023-10-02"),
        ("What does hall hire cost these days?", "2023-10-02"),
        ("What did hall hire cost to begin with?", "2022-02-07"),
        ("What did hall hire cost in the winter of 2022?", "2022-09-05"),
        ("Who donated the piano?", "2022-09-05"),
    ],
)
def test_a_question_gets_what_held_at_its_time(notes, question, day):
    [hit] = notes.search(question, 1).results
    assert (hit.document_id, hit.date) == (day, day)


def test_the_last_of_many_alike_documents_is_found_although_it_matches_no_better(graph):
    days = [date.fromordinal(738000 + 7 * week).isoformat() for week in range(150)]
    graph.add({"id": day, "date": day, "text": f"The tank held {100 + at} litres."} for at, day in enumerate(days))
    assert found(graph.search("How many litres does the tank hold at the moment?", 1)) == [days[-1]]
    assert found(graph.search("How many litres did the tank hold at the very start?", 1)) == [days[0]]


def test_one_date_for_all_ranks_as_none_does(new_graph):
    rankings = []
    for name, metadata in (("bare", {}), ("dated", {"date": "2020-05-05"})):
        graph = new_graph(name)
        graph.add({"id": str(at), "text": text, "metadata": metadata} for at, text in enumerate(NOTES.values()))
        rankings.append([(hit.text, hit.score) for hit in graph.search("hall hire now", mode="graph").results])
    assert rankings[0] == rankings[1]


@both_stores
def test_documents_are_filtered_and_sorted_by_the_date_that_was_read(notes):
    notes.add({"id": "rules", "text": "No smoking."})
    assert [own.id for own in notes.documents(filter={"date": {"gte": "2023-10"}}).documents] == [*NOTES][3:]
    assert [own.date for own in notes.documents().documents] == [*NOTES, None]
    first = notes.documents(sort="-date", limit=4)
    rest = notes.documents(sort="-date", after=first.next)
    assert [own.id for own in first.documents + rest.documents] == [*reversed(NOTES), "rules"]
    notes.update("rules", {"date": "2021-01-01"})
    assert notes.documents(sort="date").documents[0].id == "rules"
    assert notes.document("rules").date == "2021-01-01"


def test_documents_are_sorted_by_what_their_values_mean(graph):
    prices = {"a": "$1,200", "b": "$95", "c": "", "d": "$300"}
    graph.add({"id": id, "title": id.upper(), "text": "A bid.", "price": price} for id, price in prices.items())
    assert [own.id for own in graph.documents(sort="price").documents] == ["b", "d", "a", "c"]
    assert [own.id for own in graph.documents(sort="-Price").documents] == ["a", "d", "b", "c"]
    assert [own.id for own in graph.documents(sort="-title").documents] == ["d", "c", "b", "a"]
    assert "'price'" in graph.documents(sort="prize").reason


def test_one_row_shows_how_the_dates_of_its_file_are_written(graph, tmp_path):
    rows = "id,created,text\na,03/04/2024,A leak.\nb,25/04/2024,A crack.\n"
    graph.index(write_files(tmp_path / "in", {"faults.csv": rows, "05-06-2024.md": "In doubt."}))
    assert sorted(str(own.date) for own in graph.documents().documents) == ["2024-04-03", "2024-04-25", "None"]
    assert graph.documents(filter={"date": "2024-04-03"}).total == 1


def test_a_date_that_was_read_opens_no_document_to_a_key(notes):
    notes.add({"id": "stated", "text": "No smoking.", "date": "2024-01-01"})
    seen = notes._collection.within(scope_of({"date": {"gte": "2023-01-01"}})).documents(DocumentsOptions())
    assert [own.id for own in seen.documents] == ["stated"]


@both_stores
def test_as_of_leaves_out_the_later_entries_of_a_log(graph):
    graph.add([{"id": "log", "text": CHANGELOG}, {"id": "manual", "text": "A pump moves water."}])
    for mode in ("auto", "graph", "flat", "broad"):
        result = graph.search("Who fitted the pump?", mode=mode, as_of="2023", context=2)
        assert {hit.date for hit in result.results} == {"2022-11-20", None}
        assert "Vaillant" not in json.dumps(result.to_dict())
    assert {fact.date for fact in graph.facts(as_of="2023-12").facts} == {"2022-11-20"}


def test_as_of_says_what_is_wrong_with_a_date(notes):
    assert notes.search("hall", as_of="2001").reason == "Every document is later than 2001."
    with pytest.raises(UsageError, match="day-first or month-first"):
        notes.search("hall", as_of="03/04/2023")
    with pytest.raises(UsageError, match="such as 2025-03-31"):
        notes.facts(as_of="soon")


TEXTS = [
    "Orla Finch leads the Kestrel Project.",
    "Dov Marsh leads the Kestrel Project. It moved to Tarnby last month.",
    "This rule replaces RULE 0. Dov Marsh signs all orders.",
    "This rule replaces RULE 1. Orders need two signatures.",
    "Orla Finch was born in Tarnby.",
]


@both_stores
def test_as_of_gives_what_a_collection_of_the_earlier_documents_gives(new_graph, no_polling):
    numbers = iter(range(1000))

    def shown(graph, scope, **options):
        collection = graph._collection.within(scope)
        questions = ("Who leads the Kestrel Project now?", "Who signs orders?", "Where was its first leader born?")
        hits = [
            collection.search(text, mode=mode, **options).results for text in questions for mode in ("graph", "flat")
        ]
        answers = [collection.ask(text, **options).answer for text in questions]
        return hits, answers, list_facts(collection.view(None, options.get("as_of")), FactsOptions()).facts

    @settings(max_examples=4)
    @given(st.lists(st.tuples(st.sampled_from([None, 1, 2, 5, 6]), st.sampled_from("ab")), min_size=5, max_size=5))
    def check(drawn):
        records = [
            {"id": str(at), "title": f"RULE {at}", "text": text, "team": team}
            | ({"date": f"2024-0{month}-15"} if month else {})
            for at, (text, (month, team)) in enumerate(zip(TEXTS, drawn, strict=True))
        ]
        records += [{"id": "first", "text": "Orders are signed in Tarnby.", "team": "a", "date": "2023-01-01"}]
        records += [{"id": "last", "text": "Una Birk leads the Kestrel Project.", "team": "a", "date": "2025-01-01"}]
        whole, earlier = (new_graph(f"c{next(numbers)}") for _ in range(2))
        whole.add(records)
        earlier.add([record for record in records if record.get("date", "") < "2024-04"])
        for scope in ((), scope_of({"team": "a"})):
            assert shown(whole, scope, as_of="2024-03-31") == shown(earlier, scope)

    check()


def test_facts_go_by_date_and_yesterday_is_read_from_their_passage(graph):
    graph.add(
        [
            {"id": "a", "text": "Una Birk met Dov Marsh."},
            {
                "id": "b",
                "date": "2024-05-10",
                "text": "Ada Quill met Boris Tarn. Orla Finch joined Helix Works last March.",
            },
            {"id": "c", "date": "2024-04-02", "text": "Ilya Voss met Tamsin Roe yesterday."},
        ]
    )
    expected = [("Orla Finch", "2024-03"), ("Ilya Voss", "2024-04-01"), ("Ada Quill", "2024-05-10"), ("Una Birk", None)]
    facts = graph.facts().facts
    assert list(dict.fromkeys((fact.subject, fact.date) for fact in facts if fact.origin == "text")) == expected
    assert [graph.facts(limit=1, offset=at).facts[0] for at in range(len(facts))] == facts


def test_how_something_developed_is_a_dated_point_for_each_change(notes):
    result = notes.ask("How has the cost of hall hire changed over time?")
    assert [point.date for point in result.points] == ["2022-02-07", "2022-09-05", "2023-10-02"]
    assert result.answer.splitlines()[-1] == "- 2023-10-02: Hall hire costs 70 pounds an evening."


def test_a_profile_keeps_a_sentence_that_differs_only_in_its_value(graph):
    rooms = {"2021-01-04": 12, "2022-01-04": 12, "2023-01-04": 31, "2024-01-04": 12}
    graph.add({"id": day, "date": day, "text": f"Orla Finch works in room {room}."} for day, room in rooms.items())
    dates = [sentence.date for sentence in graph.summarize(entity="Orla Finch").sentences]
    assert dates == ["2021-01-04", "2023-01-04", "2024-01-04"]


LEASE = (
    "## 3. Rent\n\nThe rent is 900 pounds a month.\n\n## 4. Notice\n\nEither party may give 30 days' notice to quit."
)


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("First amendment to the Quay Lease", "In clause 4, sixty replaces thirty."),
        ("Letter", "Clause 4 of the Quay Lease is replaced by: the period is two months."),
        ("Letter", "This addendum amends the Quay Lease. Either party may give 60 days' notice to quit."),
    ],
)
def test_an_amendment_outranks_the_clause_that_it_changes_and_no_other(graph, title, text):
    graph.add([{"id": "lease", "title": "Quay Lease", "text": LEASE}, {"id": "new", "title": title, "text": text}])
    assert found(graph.search("How much notice must a party give to quit?", 2)) == ["new", "lease"]
    [hit] = graph.search("What is the rent under the Quay Lease?", 1).results
    assert (hit.document_id, hit.superseded_by) == ("lease", [])


@on_neo4j
def test_neo4j_has_real_dates_that_follow_an_update(graph, neo4j_server):
    graph.add([{"id": "a", "date": "2024-04-02", "text": "Ilya Voss met Tamsin Roe yesterday."}])

    def dates():
        query = """MATCH (d:Document {graphsvc_collection: $name})-->(p:Passage)
            MATCH ()-[r:RELATES {graphsvc_passage: p.graphsvc_key, origin: 'text'}]->()
            RETURN DISTINCT d.date, p.date, r.date"""
        [row] = neo4j_server.query(query, name=graph.stats().collection)
        return [day and day.to_native() for day in row]

    assert dates() == [date(2024, 4, 2), date(2024, 4, 2), date(2024, 4, 1)]
    graph.update("a", {"date": "2025-01-01"})
    assert dates() == [date(2025, 1, 1), date(2025, 1, 1), date(2024, 12, 31)]
    graph.update("a", {"date": None})
    assert dates() == [None, None, None]


def test_the_command_line_shows_dates(tmp_path):
    with KnowledgeGraph(tmp_path / "store", extractor="names") as graph:
        graph.add({"id": "log", "text": CHANGELOG})
    shown = cli("search", "Who fitted the pump?", "--as-of", "1 May 2023", "--store", tmp_path / "store").stdout
    assert "2022-11-20" in shown and "Vaillant" not in shown
