"""What a file hides, or never calculated, is left out and listed."""

import pptx
import pytest
import xlsxwriter
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableColumn, TableRow
from odf.text import P

from reader_support import read

# The third and fourth rows are hidden, and so is the second column.
ROWS = [
    ["Boat", "Margin", "Fee"],
    ["Heron", "slim", 40],
    ["Wraith", "wide", 50],
    ["Ghost", "wide", 60],
    ["Tern", "slim", 70],
]


def write_xlsx(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("Dues")
        sheet.set_column(1, 1, options={"hidden": True})
        for number, row in enumerate(ROWS):
            sheet.set_row(number, options={"hidden": number in (2, 3)})
            sheet.write_row(number, 0, row)


def write_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Dues")
    sheet.col(1).hidden = True
    for number, row in enumerate(ROWS):
        sheet.row(number).hidden = number in (2, 3)
        for column, value in enumerate(row):
            sheet.write(number, column, value)
    book.save(str(path))


def write_ods(path):
    table = Table(name="Dues")
    for visibility in ("visible", "collapse", "visible"):
        table.addElement(TableColumn(visibility=visibility))
    for row, visibility in zip(ROWS, ("visible", "visible", "collapse", "filter", "visible"), strict=True):
        table.addElement(line := TableRow(visibility=visibility))
        for value in row:
            line.addElement(cell := TableCell(**({"value": value} if isinstance(value, int) else {})))
            cell.addElement(P(text=str(value)))
    book = OpenDocumentSpreadsheet()
    book.spreadsheet.addElement(table)
    book.save(str(path))


@pytest.mark.parametrize(("name", "write"), [("a.xlsx", write_xlsx), ("a.xls", write_xls), ("a.ods", write_ods)])
def test_hidden_rows_and_columns_are_in_neither_text_nor_metadata(tmp_path, caplog, name, write):
    write(tmp_path / name)
    assert [(row.text, row.metadata) for row in read(tmp_path / name)] == [
        (f"Boat: {boat}; Fee: {fee}.", {"Boat": boat, "Fee": fee, "sheet": "Dues"})
        for boat, fee in (("Heron", 40), ("Tern", 70))
    ]
    assert "the hidden rows 3-4 of the sheet 'Dues' were left out" in caplog.text
    assert "the hidden column B of the sheet 'Dues' was left out" in caplog.text


def test_a_hidden_slide_is_left_out_with_its_notes_and_the_others_keep_their_pages(tmp_path, caplog):
    deck = pptx.Presentation()
    for title in ("Welcome", "Layoffs", "Lunch"):
        deck.slides.add_slide(deck.slide_layouts[1]).shapes.title.text = title
    deck.slides[1].notes_slide.notes_text_frame.text = "Do not say this."
    deck.slides[1].element.set("show", "0")
    deck.save(tmp_path / "a.pptx")
    [document] = read(tmp_path / "a.pptx")
    assert [page.strip() for page in document.text.split("\f")] == ["## Welcome", "", "## Lunch", ""]
    assert "the hidden slide 2 was left out" in caplog.text


def write_sums(path, results):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("Dues")
        sheet.write_row(0, 0, ["Boat", "Paid", "Owed"])
        for number, (boat, paid, result) in enumerate(zip(("Heron", "Tern"), (0, 40), results, strict=True), 1):
            sheet.write_row(number, 0, [boat, paid])
            sheet.write_formula(number, 2, f"=40-B{number + 1}", None, result)
    return path


def test_the_zeros_of_formulas_that_were_never_calculated_are_no_values(tmp_path, caplog):
    rows = read(write_sums(tmp_path / "a.xlsx", [0, 0]))
    assert [row.text for row in rows] == ["Boat: Heron; Paid: 0.", "Boat: Tern; Paid: 40."]
    assert "formulas of the sheet 'Dues' have no saved values" in caplog.text


def test_a_zero_that_was_calculated_is_kept(tmp_path, caplog):
    rows = read(write_sums(tmp_path / "a.xlsx", [40, 0]))
    assert ([row.metadata["Owed"] for row in rows], caplog.text) == ([40, 0], "")
