"""Workbooks, each written by another library than the one that reads it."""

from datetime import date, datetime, time, timedelta

import pytest
import xlsxwriter
import xlwt
from hypothesis import given
from hypothesis import strategies as st
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import CoveredTableCell, Table, TableCell, TableRow
from odf.text import P

from graphsvc_ingest.readers.tabular import sheets
from graphsvc_ingest.readers.tabular.number_formats import shown_date, shown_number
from reader_support import read, read_file

HEADER = ["Boat", "Due", "Fee", "Share", "Zip"]
FORMS = ["General", "dd/mm/yyyy", '"$"#,##0.00', "0%", "00000"]
ROW, SHOWN = ["Heron", date(2024, 4, 3), 1200.5, 0.15, 123], ["Heron", "03/04/2024", "$1,200.50", "15%", "00123"]


def write_xlsx(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("Dues")
        sheet.write(0, 0, "Dues, in dollars")
        sheet.write_row(2, 0, HEADER)
        sheet.merge_range(3, 0, 4, 0, "Heron")
        for at in range(1, 5):
            sheet.write(3, at, ROW[at], book.add_format({"num_format": FORMS[at]}))
        sheet.write(4, 2, 7)
        hidden = book.add_worksheet("Secret")
        hidden.write(0, 0, "Unseen")
        hidden.hide()


def write_xls(path):
    sheet = (book := xlwt.Workbook()).add_sheet("Dues")
    sheet.write(0, 0, "Dues, in dollars")
    sheet.write_merge(3, 4, 0, 0, "Heron")
    for at, name in enumerate(HEADER):
        sheet.write(2, at, name)
    for at in range(1, 5):
        sheet.write(3, at, ROW[at], xlwt.easyxf(num_format_str=FORMS[at]))
    sheet.write(4, 2, 7)
    hidden = book.add_sheet("Secret")
    hidden.write(0, 0, "Unseen")
    hidden.visibility = 1
    book.save(str(path))


def write_ods(path):
    def cell(text, **attributes):
        (made := TableCell(**attributes)).addElement(P(text=text))
        return made

    values = [{"numberrowsspanned": 2}, {"datevalue": "2024-04-03"}, *({"value": value} for value in ROW[2:])]
    book, table = OpenDocumentSpreadsheet(), Table(name="Dues")
    for cells, repeats in (
        ([cell("Dues, in dollars")], 1),
        (map(cell, HEADER), 1),
        ([cell(text, **own) for text, own in zip(SHOWN, values, strict=True)], 1),
        ([CoveredTableCell(), TableCell(), cell("7", value=7), TableCell(numbercolumnsrepeated=16000)], 1),
        ([TableCell(numbercolumnsrepeated=16000)], 1_000_000),
    ):
        table.addElement(row := TableRow(numberrowsrepeated=repeats))
        for each in cells:
            row.addElement(each)
    book.spreadsheet.addElement(table)
    book.save(str(path))


@pytest.mark.parametrize(("name", "write"), [("a.xlsx", write_xlsx), ("a.xls", write_xls), ("a.ods", write_ods)])
def test_a_sheet_is_a_table_whose_text_is_as_shown_and_whose_fields_are_the_values(tmp_path, caplog, name, write):
    write(tmp_path / name)
    above, first, second = read(tmp_path / name, source="s")
    assert (above.text, first.id) == ("Dues, in dollars.", f"s/{name}#Dues/row-1")
    assert first.text == "Boat: Heron; Due: 03/04/2024; Fee: $1,200.50; Share: 15%; Zip: 00123."
    assert first.metadata == {
        "sheet": "Dues",
        "Boat": "Heron",
        "Due": "2024-04-03",
        "Fee": 1200.5,
        "Share": "15%",
        "Zip": "00123",
    }
    assert second.text == "Boat: Heron; Fee: 7."
    assert ("hidden sheet 'Secret'" in caplog.text) == (name != "a.ods")


def test_a_sheet_without_a_header_loses_no_row_and_a_formula_without_a_value_is_named(tmp_path, caplog):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["Tar", "Rope"])
        sheet.write_column(0, 1, [12, 30])
        sheet.write_rich_string(2, 0, "10", book.add_format({"font_script": 1}), "3")
        sheet.write_formula(2, 1, "=B1+B2", value="")
    assert [record.text for record in read(tmp_path / "a.xlsx")] == ["Tar; 12.\nRope; 30.\n10^3."]
    assert "no saved values" in caplog.text


@pytest.mark.parametrize("content", [b"PK\x03\x04cut", b"\xd0\xcf\x11\xe0" + bytes(600), b"<html>"])
def test_a_broken_workbook_is_listed(tmp_path, content):
    assert "damaged" in read_file(tmp_path, "a.xlsx", content)[0].message


def test_too_many_cells_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_CELLS", 5)
    write_xlsx(tmp_path / "a.xlsx")
    assert "more than 5 cells" in read(tmp_path / "a.xlsx")[0].message


@pytest.mark.parametrize(
    ("value", "form", "shown"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (123456789012345, "General", "123456789012345"),
        (2.5, "0", "3"),
        (-1234.5, "#,##0.00_);[Red](#,##0.00)", "(1,234.50)"),
        (0, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"_)', "$-"),
        (-5, "0.0 [$€-407]", "-5.0 €"),
        (0.0725, "0.0#%", "7.25%"),
        (2_500_000, '0.0,," m"', "2.5 m"),
        (12345, "0.00E+00", "1.23E+04"),
        (2.375, "# ?/?", "2 3/8"),
        (0.5, "?/8", "1/2"),
        (5550142, "000\\-0000", "555-0142"),
        (7, "@", "7"),
        (-500, "0.00;[Red]0.00", "-500.00"),
    ],
)
def test_numbers_are_shown_by_their_format(value, form, shown):
    assert shown_number(value, form) == shown


@pytest.mark.parametrize(
    ("value", "form", "shown"),
    [
        (datetime(2024, 4, 3), "mm-dd-yy", "2024-04-03"),
        (datetime(2024, 4, 3, 14, 5), "[$-409]d\\ mmm\\ yyyy h:mm AM/PM;@", "3 Apr 2024 2:05 PM"),
        (datetime(2024, 4, 3), "mmmm yy", "April 24"),
        (time(0, 7, 9), "mm:ss", "07:09"),
        (timedelta(hours=37, minutes=30), "[h]:mm", "37:30"),
    ],
)
def test_dates_are_shown_by_their_format(value, form, shown):
    assert shown_date(value, form) == shown


@given(st.integers(-(10**12), 10**12))
def test_cents_are_shown_as_python_formats_them(cents):
    assert shown_number(cents / 100, "#,##0.00") == f"{cents / 100:,.2f}"


@given(st.floats(allow_nan=False, allow_infinity=False), st.text('0#?.,%/ E+;"\\[]$5_*', max_size=12))
def test_no_format_makes_a_number_unreadable(value, form):
    assert shown_number(value, form)


def test_a_second_table_on_a_sheet_has_its_own_header_and_a_gap_alone_starts_none(tmp_path):
    rows = [["Boat", "Fee"], ["Heron", 4], [], ["Fox", "n/a"], ["Petrel", 5], [], ["Rower", "Age"], ["Ada", 31]]
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)
    assert [row.text for row in read(tmp_path / "a.xlsx")] == [
        "Boat: Heron; Fee: 4.",
        "Boat: Fox; Fee: n/a.",
        "Boat: Petrel; Fee: 5.",
        "Rower: Ada; Age: 31.",
    ]
