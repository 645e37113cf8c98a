"""Sheets that are not one tidy table. XlsxWriter writes them, and a * before a text sets it in bold."""

from datetime import time

import pytest
import xlsxwriter

from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.tabular.number_formats import shown_date
from reader_support import read, read_file


@pytest.fixture
def sheet(tmp_path):
    def reading(*rows, more=None):
        with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
            own = book.add_worksheet("S")
            bold = book.add_format({"bold": True})
            for number, row in enumerate(rows):
                for column, value in enumerate(row):
                    is_bold = str(value).startswith("*")
                    own.write(number, column, value[1:] if is_bold else value, bold if is_bold else None)
            if more:
                more(book, own)
        return read(tmp_path / "a.xlsx")

    return reading


def texts(documents):
    return [document.text for document in documents]


def test_stacked_tables_each_keep_their_title_and_a_total_is_no_record(sheet):
    header = ["Hive", "Jars"]
    found = sheet(["Spring"], header, ["Oak", 4], ["Elm", 5], ["Total", 9], [], ["Autumn"], header, ["Oak", 7])
    assert texts(found) == [
        "Spring.",
        "Table: Spring; Hive: Oak; Jars: 4.",
        "Table: Spring; Hive: Elm; Jars: 5.",
        "Table: Autumn; Hive: Oak; Jars: 7.",
        "Table: Spring; Total; Jars: 9.\nAutumn.",
    ]
    assert (found[3].metadata["Table"], found[4].metadata) == ("Autumn", {"sheet": "S"})


def test_a_firm_called_total_is_a_record(sheet):
    assert texts(sheet(["Firm", "Wells"], ["Esso", 3], ["Total", 8], ["Shell", 2]))[1] == "Firm: Total; Wells: 8."


def test_tables_side_by_side_are_apart_and_a_spacer_column_parts_nothing(sheet):
    apart = sheet(["Tool", "Count", "", "Shed", "Key"], ["Saw", 2, "", "North", 11], ["Axe", 1])
    assert texts(apart) == ["Tool: Saw; Count: 2.", "Tool: Axe; Count: 1.", "Shed: North; Key: 11."]
    spaced = sheet(["Tool", "Make", "", "Count", "Price"], ["Saw", "Acme", "", 2, 30], ["Axe", "Ulm", "", 1, 12])
    assert texts(spaced)[0] == "Tool: Saw; Make: Acme; Count: 2; Price: 30."


def test_a_header_of_two_rows_and_a_row_of_units_name_the_columns(sheet):
    found = sheet(["Lake", "North", "", "South"], ["", *["Depth", "Fish"] * 2], ["", "m", "", "m"], ["Ull", 9, 2, 8, 3])
    assert texts(found) == ["Lake: Ull; North Depth (m): 9; North Fish: 2; South Depth (m): 8; South Fish: 3."]


def test_a_row_that_heads_a_section_goes_with_the_rows_under_it(sheet):
    rows = ["Fare", "Price"], ["Members"], ["Return", 8], ["Guests"], ["Return", 14]
    assert texts(sheet(*rows)) == [
        "Section: Members; Fare: Return; Price: 8.",
        "Section: Guests; Fare: Return; Price: 14.",
    ]
    table = blocks.table([[*map(str, row), ""][:2] for row in rows], header_rows=1)
    assert table.splitlines()[-1] == "Section: Guests; Fare: Return; Price: 14."


def test_a_record_with_only_its_first_cell_heads_no_section(sheet):
    found = sheet(["Name", "Phone"], ["Ada", 4411], ["Boris"], ["Cleo", 4412])
    assert texts(found) == ["Name: Ada; Phone: 4411.", "Name: Boris.", "Name: Cleo; Phone: 4412."]


def test_rows_with_no_header_are_text_and_that_is_said(sheet, caplog):
    [found] = sheet(*([name, "Cook", f"{name.lower()}@example.org"] for name in ("Ada", "Boris", "Cleo")))
    assert (found.text.splitlines()[0], found.metadata) == ("Ada; Cook; ada@example.org.", {"sheet": "S"})
    assert "no header" in caplog.text


def test_a_form_keeps_each_value_with_its_label(sheet):
    rows = [[f"{label}:", value] for label, value in zip("ABCDEFG", ["Ada", 3, "x", 4, "y", 5, "z"], strict=True)]
    assert texts(sheet(*rows))[0].splitlines()[:2] == ["A: Ada.", "B: 3."]


def test_comments_text_boxes_and_struck_cells_are_read(sheet):
    def more(book, own):
        own.write(1, 1, "Barn", book.add_format({"font_strikeout": True}))
        own.write_comment(2, 1, "Only until May")
        own.insert_textbox(5, 5, "Keys are at the desk")

    struck, commented, notes = sheet(["*Class", "*Room"], ["Yoga"], ["Judo", "Gym"], more=more)
    assert (struck.text, "Room" in struck.metadata) == ("Class: Yoga; Room: ~~Barn~~.", False)
    assert (commented.text, notes.text) == ("Class: Judo; Room: Gym. Comment: Only until May.", "Keys are at the desk")


def test_built_in_formats_and_escapes_come_out_as_excel_shows_them(sheet):
    def more(book, own):
        for column, (value, form) in enumerate([(0, 44), (-12.5, 44), (45385, 31)], 1):
            own.write(1, column, value, book.add_format({"num_format": form}))

    [found] = sheet(["*A", "*B", "*C", "*D"], ["one\r\ntwo"], more=more)
    assert found.text == "A: one two; B: $-; C: $(12.50); D: 2024年4月3日."
    assert shown_date(time(0, 1, 7, 250_000), "mm:ss.00") == "01:07.25"


def test_a_workbook_that_is_a_web_page_is_read(tmp_path):
    page = "<html><table><tr><th>Part<th>Stock<tr><td>Bolt<td>12</table>"
    assert texts(read_file(tmp_path, "a.xls", page.encode("utf-16"))) == ["Part: Bolt; Stock: 12."]


def test_a_gap_keeps_a_cell_in_its_column():
    assert blocks.table([["", "Sat", "Sun"], ["Early", "", "Ivo"]]) == "Early; Sun: Ivo."
    assert blocks.table([["1", "2", "3"], ["4", "", "6"]]).splitlines()[1] == "4; –; 6."


STOCK = ["Oak,Bay,4.5", "Elm,Hill,5", "Ash,Bay,2"]


@pytest.mark.parametrize(("separator", "point"), [(",", "."), (";", ","), ("\t", ".")])
def test_in_a_csv_file_a_total_and_a_row_of_units_are_no_records(tmp_path, separator, point):
    lines = "\n".join(["Wood,Yard,Stock", ",,(t)", *STOCK, "Total,,11.5"])
    *rows, notes = read_file(tmp_path, "a.csv", lines.replace(",", separator).replace(".", point), source="s")
    assert [row.id for row in rows] == ["s/a.csv#row-1", "s/a.csv#row-2", "s/a.csv#row-3"]
    assert rows[1].text == "Wood: Elm; Yard: Hill; Stock (t): 5."
    assert (notes.id, notes.text, notes.metadata) == ("s/a.csv#notes", f"Total; Stock (t): 11{point}5.", {})


def test_stacked_tables_in_a_csv_file_keep_their_own_headers(tmp_path):
    lines = ["Timber", "Wood,Yard,Stock", *STOCK, ",,", "Tools", "Tool,Price,Days", "Saw,12,3", "Axe,9,1"]
    found = texts(read_file(tmp_path, "a.csv", "\n".join(lines)))
    assert found[0] == "Table: Timber; Wood: Oak; Yard: Bay; Stock: 4.5."
    assert found[4] == "Table: Tools; Tool: Axe; Price: 9; Days: 1."


def test_tables_side_by_side_in_a_csv_file_are_parted(tmp_path):
    lines = ["Adults,Price,,Children,Price", "Day,12,,Day,5", "Week,40,,Week,15", "Year,300,,,"]
    assert texts(read_file(tmp_path, "a.csv", "\n".join(lines)))[3] == "Children: Day; Price: 5."


def test_a_tidy_csv_file_keeps_every_row_whatever_its_gaps(tmp_path):
    lines = ["id,kind,text", "a,,", "b,title,Elm", "", "c,text,Oak", "d,,", "e,body,Ash"]
    assert [row.id for row in read_file(tmp_path, "a.csv", "\n".join(lines))] == list("abcde")


def test_the_fence_around_a_pasted_table_is_no_row(tmp_path):
    assert len(read_file(tmp_path, "a.csv", "\n".join(["```csv", "Wood,Yard,Stock", *STOCK, "```"]))) == len(STOCK)
