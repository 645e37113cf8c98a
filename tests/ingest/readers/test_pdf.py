import io
import random
import textwrap
from importlib.util import find_spec

import pytest
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.enums import TA_JUSTIFY
from reportlab.lib.styles import ParagraphStyle, getSampleStyleSheet
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Table, TableStyle

from graphsvc_core.records import Failure
from graphsvc_ingest.readers.pdf import document as pdf
from reader_support import read, read_file
from support import invented_names, unavailable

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
        (drawn(None, None), "--ocr"),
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
    assert "are scans: 2." in caplog.text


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


def placed(tmp_path, strings, prepare=lambda canvas: None):
    """Each string is x, y, its text, and perhaps its font and size."""
    canvas = Canvas(str(tmp_path / "a.pdf"))
    prepare(canvas)
    for x, y, text, *font in strings:
        canvas.setFont(*font or ("Helvetica", 10))
        canvas.drawString(x, y, text)
    canvas.save()
    return read(tmp_path / "a.pdf")[0]


@pytest.mark.parametrize("columns", [1, 2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_columns_are_read_in_turn_whatever_order_their_lines_are_drawn_in(tmp_path, columns, seed):
    chance, prose = random.Random(seed), LONG[: LONG.index(".", 1500) + 1]
    lines = textwrap.wrap(prose, 96 // columns)
    height = -(-len(lines) // columns)
    strings = [(50 + 510 // columns * (at // height), 700 - 12 * (at % height), line) for at, line in enumerate(lines)]
    strings.append((50, 740, "The Report of the Inspectors of the Northern Breakwater", "Helvetica-Bold", 16))
    strings = sorted(strings, key=lambda own: -own[1]) if seed == 0 else chance.sample(strings, len(strings))
    assert (
        " ".join(placed(tmp_path, strings).text.split())
        == f"# The Report of the Inspectors of the Northern Breakwater {prose}"
    )


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_page_reads_as_an_upright_one(tmp_path, degrees):
    def turn(canvas):
        canvas.translate(300, 400)
        canvas.rotate(degrees)

    strings = [(-200, 100, "The trust met in the boathouse and agreed that the"), (-200, 88, "dues should rise.")]
    rows = [("Boat", "Berth", "Dues"), ("Heron", "North", "40"), ("Petrel", "South", "55")]
    strings += [(-200 + 90 * x, 40 - 16 * y, cell) for x in range(3) for y, cell in enumerate(row[x] for row in rows)]
    assert placed(tmp_path, strings, turn).text.split("\n\n") == [
        "The trust met in the boathouse and agreed that the dues should rise.",
        "Boat: Heron; Berth: North; Dues: 40.\nBoat: Petrel; Berth: South; Dues: 55.\n\f",
    ]


def test_exponents_indexes_and_symbols_keep_their_meaning(tmp_path):
    marked = "Take 5 × 10<super>-3</super> g of H<sub>2</sub>O on the 4<super>th</super>, "
    marked += "then 2<super>n</super> × 50 <greek>m</greek>g."
    text = read(typeset(tmp_path / "a.pdf", [("Normal", marked)]))[0].text
    assert "Take 5 × 10^-3 g of H2O on the 4th, then 2^n × 50 µg." in text.replace("μ", "µ")


@pytest.mark.parametrize("repeated", [0, 1])
@pytest.mark.parametrize("align", ["TOP", "MIDDLE", "BOTTOM"])
def test_a_table_over_pages_with_empty_and_wrapped_cells_keeps_its_header(tmp_path, repeated, align):
    note = "needs a new rudder and a coat of tar before the spring"
    rows = [
        [name, "" if at % 3 else f"{at} kg", note if at % 7 == 2 else "sound"]
        for at, name in enumerate(invented_names(90))
    ]
    cells = [[name, load, Paragraph(state, STYLES["Normal"])] for name, load, state in rows]
    style = [
        ("FONT", (0, 0), (-1, 0), "Helvetica-Bold"),
        ("ALIGN", (1, 0), (1, -1), "RIGHT"),
        ("VALIGN", (0, 0), (-1, -1), align),
    ]
    table = Table([["Owner", "Load", "State"], *cells], (150, 80, 150), repeatRows=repeated, style=style)
    text = read(typeset(tmp_path / "a.pdf", [table]))[0].text
    assert text.replace("\f", "").strip().split("\n") == [
        f"Owner: {name}; {f'Load: {load}; ' if load else ''}State: {state}." for name, load, state in rows
    ]


def test_a_filled_form_gives_each_value_after_its_label(tmp_path):
    def fill(canvas):
        canvas.acroForm.textfield(name="f1", value="Grey Fox", x=150, y=695, height=16)
        canvas.acroForm.textfield(name="pin", value="4711", x=150, y=665, height=16, fieldFlags="password")
        canvas.acroForm.textfield(name="Remarks", value="Leaks.", x=50, y=500, height=16)
        canvas.acroForm.checkbox(name="c", checked=True, x=50, y=635, size=12)

    text = placed(tmp_path, [(50, 700, "Boat:"), (50, 670, "PIN"), (68, 638, "Insured")], fill).text
    assert text.split() == ["Boat:", "Grey", "Fox", "PIN", "☒", "Insured", "Remarks:", "Leaks."]


@pytest.fixture(scope="module")
def scan():
    picture = Image.new("L", (1000, 500), "white")
    lines = "The ferry leaves Skerrow at noon\nand returns before dark."
    ImageDraw.Draw(picture).multiline_text((60, 80), lines, font=ImageFont.load_default(44), fill=0, spacing=14)
    return picture


def stamped(tmp_path, scan, **options):
    canvas = Canvas(str(tmp_path / "a.pdf"), pagesize=(600, 300))
    canvas.drawImage(ImageReader(scan), 0, 0, 600, 300)
    canvas.drawString(400, 20, "Received 4 May")
    canvas.save()
    return read(tmp_path / "a.pdf", **options)[0]


def test_a_scan_with_a_stamp_and_a_picture_are_listed_with_the_flag_that_reads_them(tmp_path, scan):
    scan.save(tmp_path / "a.png")
    for failure in (stamped(tmp_path, scan), read(tmp_path / "a.png")[0]):
        assert "graphsvc index --ocr" in failure.message


@pytest.mark.slow
def test_ocr_reads_scans_and_pictures_and_is_remembered(graph, tmp_path, scan):
    if not find_spec("rapidocr"):
        unavailable("the extra `ocr` is not installed")
    assert "The ferry leaves Skerrow at noon and returns before dark." in stamped(tmp_path, scan, ocr=True).text
    (folder := tmp_path / "scans").mkdir()
    scan.save(folder / "one.png")
    assert graph.index(folder, ocr=True).added == 1
    scan.save(folder / "two.jpg")
    assert graph.index(folder).added == 1
    assert "Skerrow at noon" in graph.document("scans/two.jpg").text
