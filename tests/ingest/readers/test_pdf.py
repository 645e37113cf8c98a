import io

import pytest
from PIL import Image
from reportlab.lib.enums import TA_JUSTIFY
from reportlab.lib.styles import ParagraphStyle, getSampleStyleSheet
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Table, TableStyle

from graphsvc_core.records import Failure
from graphsvc_ingest.readers.prose import pdf
from reader_support import read, read_file
from support import invented_names

STYLES = getSampleStyleSheet()
LONG = " ".join(f"{name} inspected the northern breakwater and wrote a report." for name in invented_names(150))


def typeset(path, story, **options):
    def decorate(canvas, document):
        canvas.setFont("Helvetica", 9)
        canvas.drawString(72, 810, "Kelmouth Harbour Trust - Confidential")
        canvas.drawString(72, 30, f"Annual report, page {document.page} of 9")

    story = [Paragraph(part[1], STYLES[part[0]]) if isinstance(part, tuple) else part for part in story]
    SimpleDocTemplate(str(path), **options).build(story, onFirstPage=decorate, onLaterPages=decorate)
    return path


def drawn(*pages, top=700, **options):
    """A page is its lines, or `None` for a picture."""
    canvas = Canvas(file := io.BytesIO(), **options)
    for lines in pages:
        if lines is None:
            canvas.drawImage(ImageReader(Image.new("L", (40, 40))), 0, 0, 500, 800)
        for at, line in enumerate(lines or ()):
            canvas.drawString(72, top - 14 * at, line)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def test_paragraphs_are_whole_and_running_headers_are_gone(tmp_path):
    [document] = read(typeset(tmp_path / "a.PDF", [("Title", "Harbour Works"), ("Normal", LONG)]))
    assert document.title == "Harbour Works"
    assert document.text.count("\f") > 1
    assert " ".join(document.text.split()) == f"# Harbour Works {LONG}"
    assert document.text.count("\n") <= 2 + document.text.count("\f")


def test_a_hit_has_its_page_its_headings_and_its_offsets(graph, tmp_path):
    story = [("Title", "Harbour Works"), ("Normal", "Ada Quill chairs the trust."), PageBreak(), PageBreak()]
    story += [("Heading1", "Dredging"), ("Heading2", "Costs"), ("Normal", "Boris Tarn bought a suction dredger.")]
    story += [PageBreak(), ("Normal", "The zebrafish tanks were emptied.")]
    [document] = read(typeset(tmp_path / "a.pdf", story))
    graph.index(tmp_path / "a.pdf")
    hits = [graph.search(question).results[0] for question in ("who chairs", "suction dredger", "zebrafish")]
    assert [(hit.page, hit.headings[-2:]) for hit in hits] == [
        (1, ["Harbour Works"]),
        (3, ["Dredging", "Costs"]),
        (4, ["Dredging", "Costs"]),
    ]
    assert all(document.text[hit.start : hit.end] == hit.text for hit in hits)


def test_a_sentence_that_runs_over_a_page_stays_with_the_page_where_it_began(graph, tmp_path):
    (tmp_path / "a.pdf").write_bytes(
        drawn(["Ada Quill left. The lighthouse was re-"], ["built by Boris Tarn. Cyra Drabble kept zebrafish."])
    )
    graph.index(tmp_path / "a.pdf")
    assert sorted((hit.page, " ".join(hit.text.split())) for hit in graph.search("who").results) == [
        (1, "Ada Quill left. The lighthouse was rebuilt by Boris Tarn."),
        (2, "Cyra Drabble kept zebrafish."),
    ]


def test_a_hyphen_that_only_broke_a_word_is_dropped(tmp_path):
    lines = [
        "The trust began an inter-",
        "national survey of a well-",
        "known reef beside Saint-",
        "Malo in the spring.",
    ]
    [document] = read_file(tmp_path, "a.pdf", drawn(lines))
    assert (
        document.text.strip()
        == "The trust began an international survey of a well-known reef beside Saint-Malo in the spring."
    )


def test_a_table_is_read_row_by_row(tmp_path):
    rows = [
        ["Ship", "Master", "Launched"],
        ["Grey Petrel", "Ada Quill", "1887"],
        ["Winter Heron", "Boris Tarn", "1902"],
    ]
    table = Table(rows, colWidths=140, style=TableStyle([("FONT", (0, 0), (-1, 0), "Helvetica-Bold")]))
    [document] = read(typeset(tmp_path / "a.pdf", [("Normal", "The fleet is listed below."), table]))
    assert (
        "Ship: Grey Petrel; Master: Ada Quill; Launched: 1887.\nShip: Winter Heron; Master: Boris Tarn; Launched: 1902."
        in document.text
    )


def test_lines_near_the_top_that_differ_from_page_to_page_are_kept(tmp_path):
    pages = [[f"Invoice {number}", "", "", "Paid in full."] for number in (7001, 7002, 7003)]
    [document] = read_file(tmp_path, "a.pdf", drawn(*pages, top=800))
    assert [page.split() for page in document.text.split("\f")[:-1]] == [" ".join(page).split() for page in pages]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (drawn(None, None), "OCR"),
        (drawn(["Secret."], encrypt="password"), "encrypted"),
        (drawn(["Text."])[:300], "damaged"),
        (b"<html>Sign in</html>", "no PDF"),
        (b"", "damaged"),
    ],
    ids=["scanned", "encrypted", "cut short", "a web page", "empty"],
)
def test_a_file_without_readable_text_is_listed_with_its_reason(tmp_path, content, cause):
    [failure] = read_file(tmp_path, "a.pdf", content)
    assert isinstance(failure, Failure)
    assert cause in failure.message


def test_scanned_pages_among_others_are_named(tmp_path, caplog):
    [document] = read_file(tmp_path, "a.pdf", drawn(["Typed."], None, ["Typed too."]))
    assert "Typed too." in document.text
    assert "need OCR to be found: 2." in caplog.text


def test_too_many_pages_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(pdf, "MAX_PAGES", 1)
    assert "more than 1 pages" in read_file(tmp_path, "a.pdf", drawn(["A."], ["B."]))[0].message


def test_the_wide_spaces_of_a_justified_column_make_no_table(tmp_path):
    text = "Shipbuilders notwithstanding, harbourmasters of the northernmost ports underestimated it. " * 4
    style = ParagraphStyle("narrow", alignment=TA_JUSTIFY, rightIndent=270)
    assert read(typeset(tmp_path / "a.pdf", [Paragraph(text, style)]))[0].text.count(text.strip()) == 1


def test_a_header_in_small_type_goes_however_close_it_is_to_the_body(tmp_path):
    canvas = Canvas(str(tmp_path / "a.pdf"))
    for number, text in enumerate(("Ada Quill left the harbour.", "Boris Tarn came back to it."), 1):
        canvas.setFont("Helvetica", 8)
        canvas.drawString(72, 820, f"Report {number}/2")
        canvas.setFont("Helvetica", 12)
        canvas.drawString(72, 804, text)
        canvas.showPage()
    canvas.save()
    assert "Report" not in read(tmp_path / "a.pdf")[0].text
