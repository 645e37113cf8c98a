import json

import pytest

from graphsvc import KnowledgeGraph, UsageError
from graphsvc.options.filters import parse_expressions
from support import EXAMPLES, both_stores, cli, found, write_files

MODES = ("graph", "flat", "dense", "bm25", "hipporag", "hipporag2")
DOCUMENTS = {
    "a": {"team": "red", "year": 2019, "date": "2019-12-31T23:00:00", "tags": ["x", "y"], "zip": "007", "open": True},
    "b": {"team": "blue", "year": "2020", "date": "2020-05-01 10:00", "author": {"name": "Ada"}, "zip": 7},
    "c": {"team": "green", "year": 10000.0, "source": "Gazette", "open": "FALSE"},
    "d": {"year": "unknown", "Site": "Leeds", "release": "2.1", "price": 2.5, "id": "a"},
    "e": {"site": "STRASSE ", "release": "2.10", "zip": "1e3"},
}


@pytest.fixture(scope="module")
def catalogue(tmp_path_factory):
    with KnowledgeGraph(tmp_path_factory.mktemp("store"), extractor="names") as graph:
        for id, metadata in DOCUMENTS.items():
            graph.add([{"id": id, "text": "Ada Quill wrote.", "metadata": metadata}], source=f"from-{id}")
        yield graph


@pytest.mark.parametrize(
    ("expressions", "mapping", "expected"),
    [
        (["team=red"], {"team": "red"}, "a"),
        (["team=red", "team=blue"], {"team": ["red", "blue"]}, "ab"),
        (["year=2019", "year=2020"], {"year": [2019, 2020]}, "ab"),
        (["year>=2020"], {"year": {"gte": 2020}}, "bc"),
        (["year>=2019", "year<=2020", "team=blue"], {"year": {"gte": 2019, "lte": 2020}, "team": "blue"}, "b"),
        (["date<=2020-05-01", "date>=2020"], {"date": {"gte": 2020, "lte": "2020-05-01"}}, "b"),
        (["tags=y"], {"tags": "y"}, "a"),
        (["author.name=Ada"], {"author.name": "Ada"}, "b"),
        (["zip=007"], {"zip": "007"}, "a"),
        (["open=false"], {"open": False}, "c"),
        (["zip=1000"], {"zip": 1000}, ""),
        (["release=2.10"], {"release": "2.10"}, "e"),
        (["release=2.1"], {"release": 2.1}, "d"),
        (["price=2.50"], {"price": "2.50"}, "d"),
        (["site=leeds", "site=straße"], {"SITE": ["LEEDS", "Straße"]}, "de"),
        (["source=from-a", "source=Gazette"], {"source": ["from-a", "Gazette"]}, "a"),
        (["metadata.source=Gazette"], {"metadata.source": "gazette"}, "c"),
        (["id=a", "id=B"], {"id": ["a", "B"]}, "a"),
        (["metadata.id=a"], {"metadata.id": "a"}, "d"),
        (["team!=red", "team!=blue"], {"team": {"ne": ["red", "blue"]}}, "cde"),
        (["tags!=y"], {"tags": {"ne": "y"}}, "bcde"),
        (["year>2019", "year<10000"], {"year": {"gt": 2019, "lt": 10000}}, "b"),
        (["id!=a", "id<d"], {"id": {"ne": "a", "lt": "d"}}, "bc"),
        (["date=2019-12-31"], {"date": "31 Dec 2019"}, "a"),
        (["date>2019-12-31"], {"date": {"gt": "31.12.2019"}}, "b"),
        (["team=none"], {"team": []}, ""),
    ],
)
def test_equals_one_of_and_ranges(catalogue, expressions, mapping, expected):
    for filter in (parse_expressions(expressions), mapping):
        assert sorted(found(catalogue.search("Ada Quill", filter=filter))) == list(expected)


def test_an_empty_result_says_why(catalogue):
    assert "passes the filter" in catalogue.search("Ada", filter={"team": "none"}).reason
    assert "'taem'. Try 'team'" in catalogue.search("Ada", filter={"taem": "red"}).reason


@pytest.mark.parametrize("expressions", [["year"], ["a<>b"], ["a>1", "a>2"], ["=b"], ["a==b"], ["a=1", "a>=1"]])
def test_an_expression_that_is_not_understood_is_refused(expressions):
    with pytest.raises(UsageError, match="--filter"):
        parse_expressions(expressions)


@pytest.mark.parametrize("filter", ["a=b", {"a": {"near": 1}}, {"a": {}}, {"a": [[1]]}, {"a": list(range(1001))}])
def test_a_filter_that_is_not_understood_is_refused(catalogue, filter):
    with pytest.raises(UsageError):
        catalogue.search("Ada", filter=filter)


@both_stores
def test_a_filtered_search_equals_a_search_of_only_those_documents(new_graph):
    """The excluded ones hold the only bridge to the answer, and the only statement of an alias."""
    whole, part = new_graph(), new_graph("part")
    for graph in (whole, part):
        graph.index(EXAMPLES / "corpus", metadata={"team": "a"})
        graph.add(
            [
                {"id": "mill", "title": "Ostler Mill", "text": "Ostler Mill was bought by Zed Varga."},
                {"id": "fox", "title": "Grey Fox", "text": "Grey Fox kept zebrafish in Ostrava."},
            ],
            metadata={"team": "a"},
        )
    whole.add([{"id": "bridge", "text": "Zed Varga, also known as Grey Fox, met Ilsa Marrowby at Ostler Mill."}])
    questions = ["What did the buyer of Ostler Mill keep?", "Who founded the company that built the Winter Heron?"]
    assert {"bridge", "fox"} <= set(found(whole.search(questions[0])))
    for mode in MODES:
        for question in questions:
            filtered, alone = (
                whole.search(question, 8, mode=mode, filter={"team": "a"}),
                part.search(question, 8, mode=mode),
            )
            assert [(hit.passage_id, hit.path) for hit in filtered.results] == [
                (h.passage_id, h.path) for h in alone.results
            ]
            assert [hit.score for hit in filtered.results] == pytest.approx([h.score for h in alone.results], rel=1e-4)


@pytest.mark.slow
def test_the_command_takes_filters(catalogue):
    done = cli(
        "search",
        "Ada",
        "--filter",
        "year>=2020",
        "--filter",
        "team=green",
        "--store",
        catalogue._store.location,
        "--json",
    )
    assert [hit["document_id"] for hit in json.loads(done.stdout)["results"]] == ["c"]


def test_dates_and_numbers_compare_by_value_as_each_file_writes_them(graph, tmp_path):
    files = {
        "uk.csv": 'id,text,due,cost\nuk1,Bill.,03/04/2024,"£1,200"\nuk2,Bill.,25/01/2024,950\nuk3,Bill.,n/a,n/a\n',
        "us.csv": "id,text,due,cost\nus1,Bill.,03/04/2024,(40.00)\nus2,Bill.,01/25/2024,1.200\n",
        "de.csv": "id;text;due;cost\nde1;Bill.;03.04.2024 23:30;1.200\nde2;Bill.;2024-04-03T23:30-02:00;12,5\n",
        "which.csv": "id,text,due\nwhich,Bill.,03/04/2024\n",
    }
    [warning] = graph.index(write_files(tmp_path / "bills", files)).warnings
    assert (warning.id, "day-first or month-first" in warning.message) == ("bills/which.csv", True)

    def passing(*expressions):
        return " ".join(own.id for own in graph.documents(filter=parse_expressions(expressions)).documents)

    assert passing("due=2024-04-03") == passing("due>=1 Apr 2024") == "de1 de2 uk1"
    assert passing("due=March 2024") == "us1"
    assert passing("due>2024-02-01") == "de1 de2 uk1 us1 which"
    assert passing("due>=2024-04-04T01:00Z") == "de2"
    assert passing("cost=1200") == passing("cost>$1,000") == "de1 uk1"
    assert passing("cost<13") == "de2 us1 us2"
    assert graph.document("uk1").metadata == {"due": "03/04/2024", "cost": "£1,200"}
    assert "only one reading" in graph.search("Bill", filter={"due": {"gte": "2024-04-01"}}).reason
    assert "reading" not in (graph.search("Bill", filter={"due": {"gte": "2024-02-01"}}).reason or "")
    with pytest.raises(UsageError, match="YYYY-MM-DD"):
        graph.search("Bill", filter={"due": {"gte": "03/04/2024"}})


def test_a_column_of_prices_compares_by_value(graph):
    graph.add({"id": price, "text": "Bill.", "price": price} for price in ("12.50", "1200.00"))
    assert found(graph.search("Bill", filter={"price": ["12.5", 7]})) == ["12.50"]
    assert found(graph.search("Bill", filter={"price": 1200})) == ["1200.00"]


def test_the_last_day_an_unknown_zone_a_compact_date_and_an_hour_of_one_digit(graph):
    ends = {"never": "9999-12-31", "zoned": "2025-03-04 10:00 BST", "compact": "20250304", "past": "20190101"}
    graph.add({"id": id, "text": "Lease.", "ends": end, "opens": "9:30"} for id, end in ends.items())
    assert sorted(found(graph.search("Lease", filter={"ends": {"gte": "2025-01-01"}}))) == ["compact", "never", "zoned"]
    assert graph.documents(filter={"opens": {"lt": "10:00"}}).total == 4
