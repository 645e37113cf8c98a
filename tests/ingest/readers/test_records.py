"""CSV, TSV and JSON, plain and gzipped."""

import csv
import gzip
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphsvc import MassDeletionError
from graphsvc_core.records import Failure
from graphsvc_ingest.readers import compression
from graphsvc_ingest.readers.tabular import json_file
from reader_support import read, read_file
from support import both_stores, invented_names, texts, write_files

EXPECTED = [("7", "Café", 'He said "no", twice;\nthen left.', {"team": "a"}), ("8", "Mill", "It turns.", {})]
CLEAN = 'id,title,text,team\n7,Café,"He said ""no"", twice;\nthen left.",a\n8,Mill,It turns.,\n'
ROWS = [("7", "Café", 'He said "no", twice;\nthen left.\n\nteam: a.', {"team": "a"}), EXPECTED[1]]
RECORDS = [{"id": id, "title": title, "text": text, **metadata} for id, title, text, metadata in EXPECTED]


def parts(items):
    return [
        item.message if isinstance(item, Failure) else (item.id, item.title, item.text, item.metadata) for item in items
    ]


def separated(by):
    return CLEAN.replace(", ", "\0").replace(",", by).replace("\0", ", ")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        separated(";").encode("cp1252"),
        separated("\t").encode("utf-16"),
        separated("|"),
        "sep=;\n" + separated(";"),
        "Harbour notes, 1887\nExported by the office,,,\n,,,\n" + CLEAN,
        "Title,Harbour notes\n\n" + CLEAN,
        "\n" + CLEAN.replace("\n8", "\n,,,\n\n8") + ",,,\n\x1a",
        CLEAN.replace("id,title,text,team", '" ID ", Title, BODY ,team,,'),
        CLEAN.replace("\n7,", "\n7.0,").replace("turns.,", "turns."),
        CLEAN.replace("\n8", "\n\ufeffid,title,text,team\n8"),
        gzip.compress(CLEAN.encode()),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    assert parts(read_file(tmp_path, "a.CSV", content)) == ROWS


def test_a_quote_in_a_tsv_file_and_a_comma_in_a_single_column_are_text(tmp_path):
    texts = ['"Go" was his word.', '"Never closed, he said.']
    for name, content in (("a.tsv", "id\ttext\n1\t{}\n2\t{}\n"), ("a.csv", "text\n{}\n{}\n")):
        assert [document.text for document in read_file(tmp_path, name, content.format(*texts))] == texts


def test_a_table_without_a_text_column_is_indexed_row_by_row(tmp_path):
    content = "Staff list\nName;Role;Office\nAda Quill;Chair;Kelmouth\nBoris Tarn;;Ostrava\n"
    ada, boris = read_file(tmp_path, "a.csv", content)
    assert (ada.title, ada.text) == ("Ada Quill", "Name: Ada Quill; Role: Chair; Office: Kelmouth.")
    assert (boris.text, boris.metadata) == ("Name: Boris Tarn; Office: Ostrava.", {"Office": "Ostrava"})
    assert read(tmp_path / "a.csv", text_field="office")[0].text == "Kelmouth"
    assert (
        "no column 'story' (its columns: Name, Role, Office)" in read(tmp_path / "a.csv", text_field="story")[0].message
    )


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2,One, two", "3 cells"),
        ('2,"One" two', "quoted cell"),
        ("1.23457E+15,One", "rounded the id"),
    ],
)
def test_a_bad_row_is_named_and_the_rest_is_read(tmp_path, row, cause):
    first, failure, last = parts(read_file(tmp_path, "a.csv", f"id,text\n1,A.\n{row}\n3,C.\n"))
    assert (first[2], last[2]) == ("A.", "C.")
    assert "a.csv:3: " in failure
    assert cause in failure


@pytest.mark.parametrize("name", ["a.json", "a.JSON.GZ"])
@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        json.dumps({"description": "Nightly export", "data": RECORDS}),
        json.dumps({"result": {"items": RECORDS}}),
        json.dumps(
            [{**record, "id": {"$oid": record["id"]}, "content": record["text"], "text": ""} for record in RECORDS]
        ),
        json.dumps({record["id"]: {key: value for key, value in record.items() if key != "id"} for record in RECORDS}),
        "\n".join(map(json.dumps, RECORDS)),
        "".join(json.dumps(record, indent=1) for record in RECORDS),
    ],
)
def test_json_records_are_found_in_their_usual_wrappings(tmp_path, monkeypatch, name, content):
    monkeypatch.setattr(json_file, "_BLOCK", 7)
    assert parts(read_file(tmp_path, name, gzip.compress(content.encode()) if "GZ" in name else content)) == EXPECTED


def test_an_array_under_the_name_of_json_lines_is_read(tmp_path):
    assert parts(read_file(tmp_path, "a.jsonl", json.dumps(RECORDS, indent=1))) == EXPECTED


def test_an_array_is_streamed_so_the_records_before_a_break_are_kept(tmp_path):
    first, failure = parts(read_file(tmp_path, "a.json", json.dumps(RECORDS, indent=1)[:-9]))
    assert first == EXPECTED[0]
    assert "not JSON" in failure
    assert "line 11" in failure


def test_settings_in_a_folder_are_passed_over_and_listed_when_named(graph, tmp_path):
    (folder := tmp_path / "docs").mkdir()
    assert "--text-field" in read_file(folder, "settings.json", '{"words": ["foo", "bar"]}')[0].message
    result = graph.index(folder)
    assert (result.added, result.failed) == (0, [])
    assert [each.id for each in result.skipped] == ["docs/settings.json"]


@pytest.mark.parametrize(
    ("content", "first", "count"),
    [
        ("term,sense\nhull,The body\nkeel,The spine\nname,Description\n", "term: hull; sense: The body.", 3),
        (",Yard,Year\nHeron,Skerrow,1887\nPetrel,Holm,1890\n", "column 1: Heron; Yard: Skerrow; Year: 1887.", 2),
        ('id\ttext\n1\t"Open\n2\tclosed"\n', '"Open', 2),
    ],
)
def test_no_row_of_data_is_taken_for_the_header_or_for_part_of_another(tmp_path, content, first, count):
    documents = read_file(tmp_path, "a.csv", content)
    assert (documents[0].text, len(documents)) == (first, count)


def test_an_id_with_a_thousands_separator_is_kept(tmp_path):
    assert read_file(tmp_path, "a.csv", 'id,text\n"1,000",A.\n')[0].id == "1,000"


def test_gzipped_text_has_the_title_and_text_of_the_plain_file(tmp_path):
    [document] = read_file(tmp_path, "my_notes.txt.gz", gzip.compress("Café.\r\n".encode("utf-16")))
    assert (document.title, document.text) == ("my notes", "Café.\n")


@pytest.mark.parametrize("name", ["a.txt.gz", "a.jsonl.gz", "a.csv.gz", "a.html.gz"])
def test_a_gzipped_file_that_is_cut_short_or_swells_past_the_limit_gives_nothing(tmp_path, monkeypatch, name):
    [failure] = read_file(tmp_path, name, gzip.compress(CLEAN.encode() * 99)[:-9])
    assert "cut short" in failure.message
    monkeypatch.setattr(compression, "_ALWAYS_ALLOWED_BYTES", 1000)
    [failure] = read_file(tmp_path, name, gzip.compress(b"\n" * 3_000_000))
    assert "times its size" in failure.message


def test_an_array_may_hold_what_strict_json_forbids(tmp_path):
    content = '[{"text": "One\nline.", "n": NaN, "big": 123456789012345678901234567890},]'
    [document] = read_file(tmp_path, "a.json", content)
    assert (document.text, document.metadata["big"]) == ("One\nline.", 123456789012345678901234567890)


def test_a_quote_that_is_never_closed_ends_the_reading_with_its_line(tmp_path):
    first, failure = parts(read_file(tmp_path, "a.csv", 'id,text\n1,A.\n2,"One\n3,C.\n'))
    assert first[2] == "A."
    assert "begins on line 3" in failure


def test_a_rows_other_cells_follow_its_text_unless_a_field_is_named(tmp_path):
    [row] = read_file(tmp_path, "a.csv", "id,text,owner\nINC-87,It leaks.,Ada Quill\n")
    assert row.text == "It leaks.\n\nid: INC-87; owner: Ada Quill."
    assert read(tmp_path / "a.csv", text_field="text")[0].text == "It leaks."


@pytest.mark.parametrize("wrap", [lambda rows: rows, lambda rows: {"faq": rows}])
def test_records_with_no_field_of_text_are_indexed_with_all_their_fields(tmp_path, wrap):
    rows = [{"q": "Who rows?", "a": {"crew": ["Ada", "Boris"], "seats": 2}}, {"id": 5, "n": 1}]
    record, failure = read_file(tmp_path, "a.json", json.dumps(wrap(rows)))
    assert (record.text, failure.code) == ("q: Who rows? a.crew: Ada; a.crew: Boris; a.seats: 2.", "no_text")


@both_stores
def test_rows_without_ids_belong_to_their_file_and_go_under_the_guard(graph, tmp_path):
    def index(rows):
        return graph.index(write_files(tmp_path / "docs", {"a.csv": "\n".join(["text", *rows])}))

    rows = [f"{name} rows." for name in invented_names(20)]
    index(rows)
    corrected = ["Nobody rows.", *rows[2:]]
    result = index(corrected)
    assert (result.deleted, result.usage["passages_encoded"]) == (1, 1)
    assert texts(graph) == {f"docs/a.csv#row-{at}": text for at, text in enumerate(corrected, 1)}
    with pytest.raises(MassDeletionError):
        index(corrected[:3])
    assert index(corrected).unchanged == 19
    (tmp_path / "docs" / "a.csv").rename(tmp_path / "docs" / "b.csv")
    graph.index(tmp_path / "docs")
    assert texts(graph) == {f"docs/b.csv#row-{at}": text for at, text in enumerate(corrected, 1)}


@given(
    st.lists(st.lists(st.text("ab ,;\"\n'é", min_size=1).filter(str.strip), min_size=3, max_size=3), min_size=1),
    st.sampled_from(",;\t|"),
)
@settings(max_examples=60)
def test_any_table_that_the_csv_module_writes_is_read_back(tmp_path, rows, delimiter):
    csv.writer(written := io.StringIO(), delimiter=delimiter).writerows([["title", "text", "note"], *rows])
    documents = read_file(tmp_path, "a.csv", written.getvalue(), text_field="text")
    assert [[d.title, d.text, d.metadata["note"]] for d in documents] == [list(map(str.strip, row)) for row in rows]


def test_a_ticket_with_comments_keeps_its_own_text(tmp_path):
    ticket = {"title": "Pump", "description": "It leaks.", "comments": [{"body": "Fixed."}]}
    assert [record.text for record in read_file(tmp_path, "a.json", json.dumps(ticket))] == ["It leaks.", "Fixed."]


def test_a_key_and_its_value_above_the_header_are_no_header(tmp_path):
    [row] = read_file(tmp_path, "a.csv", "Subject,Fleet list\nShip,Year,Port\nPetrel,1887,Holm\n")
    assert row.text == "Ship: Petrel; Year: 1887; Port: Holm."
