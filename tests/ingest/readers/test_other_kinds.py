"""Slides, OpenDocument text, RTF, EPUB, reStructuredText, notebooks and XML."""

import json
import zipfile

import pptx
import pytest
from odf import style, table, text
from odf.opendocument import OpenDocumentText
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from graphsvc_core.records import Failure
from graphsvc_ingest.readers.kinds import KINDS
from reader_support import read, read_file


def test_a_slide_is_a_page_with_its_table_its_chart_and_its_notes(tmp_path):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Fleet"
    grid = slide.shapes.add_table(2, 2, 0, 3_000_000, 10, 10).table
    for cell, written in zip(grid.iter_cells(), ("Skipper", "Berth", "Ada", "North"), strict=True):
        cell.text = written
    paragraph = slide.shapes.add_group_shape().shapes.add_textbox(0, 2_000_000, 10, 10).text_frame.paragraphs[0]
    paragraph.text, power = "Up to 10", paragraph.add_run
    (run := power()).text = "3"
    run.font._element.set("baseline", "30000")
    slide.notes_slide.notes_text_frame.text = "Thank Boris."
    (data := CategoryChartData()).categories = ["May", "June"]
    data.add_series("Full", (0.4, 0.9), "0%")
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 10, 10, data)
    deck.save(tmp_path / "a.pptx")
    [document] = read(tmp_path / "a.pptx")
    assert document.title == "Fleet"
    assert document.text.split("\n\f") == [
        "## Fleet\n\nUp to 10^3\n\nSkipper: Ada; Berth: North.\n\nNotes: Thank Boris.",
        "May; Full: 40%.\nJune; Full: 90%.",
        "",
    ]


def test_opendocument_text_keeps_numbers_exponents_and_headers(tmp_path):
    def holding(parent, *children):
        for child in children:
            parent.addElement(child)
        return parent

    def row(*cells):
        return holding(table.TableRow(), *(holding(table.TableCell(), text.P(text=own)) for own in cells))

    document = OpenDocumentText()
    levels = [text.ListLevelStyleNumber(level=at, numformat="1", displaylevels=at) for at in (1, 2)]
    holding(
        document.automaticstyles,
        holding(style.Style(name="up", family="text"), style.TextProperties(textposition="super 58%")),
        holding(style.Style(name="off", family="text"), style.TextProperties(display="none")),
        holding(text.ListStyle(name="clauses"), *levels),
    )
    inner = holding(text.List(), *(holding(text.ListItem(), text.P(text=own)) for own in ("Pay.", "Row.")))
    holding(
        document.text,
        text.H(outlinelevel=1, text="Rules"),
        holding(text.P(text="10"), text.Span(stylename="up", text="3"), text.Span(stylename="off", text="unseen")),
        holding(text.List(stylename="clauses"), holding(text.ListItem(), text.P(text="Duties"), inner)),
        holding(table.Table(), holding(table.TableHeaderRows(), row("Skipper", "Berth")), row("Ada", "North")),
    )
    document.save(str(tmp_path / "a.odt"))
    assert read(tmp_path / "a.odt")[0].text.split("\n\n") == [
        *("# Rules", "10^3", "1 Duties", "1.1 Pay.", "1.2 Row.", "Skipper: Ada; Berth: North."),
    ]


def test_rtf_keeps_exponents_symbols_and_tables_and_drops_hidden_text(tmp_path):
    source = (
        r"{\rtf1\ansi\ansicpg1250{\fonttbl{\f0\fswiss Arial;}{\f1\ftech Symbol;}}\pard\f0 \'e8aj: 10{\super 3} "
        r"{\f1 m}g{\v  unseen} \u8364?\par"
        r"\trowd Boat\cell Port\cell Fee\cell\row\trowd Heron\cell Old\par Holm\cell 4\cell\row}"
    )
    assert read_file(tmp_path, "a.rtf", source)[0].text == "čaj: 10^3 µg €\n\nBoat: Heron; Port: Old Holm; Fee: 4."


def test_a_book_is_read_in_the_order_of_its_spine(tmp_path):
    items = '<item id="a" href="a.xhtml"/><item id="b" href="b%201.xhtml"/>'
    with zipfile.ZipFile(tmp_path / "a.epub", "w") as book:
        book.writestr("META-INF/container.xml", '<container><rootfile full-path="in/book.opf"/></container>')
        spine = '<itemref idref="b"/><itemref idref="a"/>'
        book.writestr("in/book.opf", f"<package><title>Tides</title><creator>Ada</creator>{items}{spine}</package>")
        book.writestr("in/a.xhtml", "<html><head><title/></head><body><p>Second.</p></body></html>")
        book.writestr("in/b 1.xhtml", "<h1>First</h1>")
    [document] = read(tmp_path / "a.epub")
    assert (document.title, document.text, document.metadata) == ("Tides", "# First\n\nSecond.", {"author": ["Ada"]})


def test_restructured_text_keeps_what_unknown_directives_hold_and_includes_nothing(tmp_path):
    (tmp_path / "secret.txt").write_text("Classified")
    source = f"""Rules\n=====\n\n.. include:: {tmp_path}/secret.txt\n\n.. raw:: html\n   :file: {tmp_path}/secret.txt\n
.. csv-table::\n   :file: {tmp_path}/secret.txt\n\n.. versionadded:: 2.1\n   Call :func:`row` 10\\ :sup:`3` times.\n
#. Pay.\n#. Row.\n\n====  ===\nBoat  Fee\n====  ===\nFox   4\n====  ===\n"""
    assert read_file(tmp_path, "a.rst", source)[0].text.split("\n\n") == [
        *("# Rules", "2.1", "Call row 10^3 times.", "1. Pay.", "2. Row.", "Boat: Fox; Fee: 4."),
    ]


def test_a_notebook_gives_its_text_and_no_picture(tmp_path):
    outputs = [{"data": {"image/png": "AAAA"}}, {"data": {"text/html": ["<table><tr><th>A<th>B", "<tr><td>1<td>2"]}}]
    cells = [
        {"cell_type": "markdown", "source": "# Tides"},
        {"cell_type": "code", "source": ["# x\n", "f()"], "outputs": outputs},
    ]
    [document] = read_file(tmp_path, "a.ipynb", json.dumps({"cells": cells}))
    assert (document.title, document.text) == ("Tides", "# Tides\n\n```\n# x\nf()\n```\n\nA: 1; B: 2.")


def test_xml_gives_fields_and_paragraphs(tmp_path):
    source = '<!DOCTYPE f [<!ENTITY p "Holm">]>'
    source += '<f><boat id="7"><port>&p;</port><p>Holds 10<sup>3</sup> <i>kg</i>.</p></boat></f>'
    assert read_file(tmp_path, "a.xml", source)[0].text == "id: 7; port: Holm.\n\nHolds 10^3 kg."


def test_xml_follows_no_external_entity_and_multiplies_no_internal_one(tmp_path):
    (tmp_path / "secret.txt").write_text("Classified")
    laughs = "".join(f'<!ENTITY e{at} "{f"&e{at - 1};" * 10 if at else "ha"}">' for at in range(10))
    for entities in (f'<!ENTITY e9 SYSTEM "file://{tmp_path}/secret.txt">', laughs):
        [failure] = read_file(tmp_path, "a.xml", f"<!DOCTYPE a [{entities}]><a>&e9;</a>")
        assert "Classified" not in failure.message


@pytest.mark.parametrize("kind", ["pptx", "odt", "epub", "rtf", "notebook", "xml", "mail", "mailbox", "workbook"])
def test_a_file_that_is_not_what_its_name_says_is_listed(tmp_path, kind):
    assert isinstance(read_file(tmp_path, "a" + KINDS[kind].suffixes.split()[0], "Sign in to download")[0], Failure)


def test_xml_tells_apart_the_fields_of_two_kinds_of_group(tmp_path):
    source = "<sale><buyer><name>Ada</name></buyer><seller><name>Boris</name></seller></sale>"
    assert read_file(tmp_path, "a.xml", source)[0].text == "buyer.name: Ada.\n\nseller.name: Boris."
