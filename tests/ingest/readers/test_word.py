import re
import zipfile

import docx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from graphsvc_ingest.readers.office import package
from reader_support import read, read_file

W = nsdecls("w")


def saved(document, tmp_path):
    document.save(tmp_path / "notes.docx")
    return read(tmp_path / "notes.docx")[0]


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def test_headings_lists_and_tables_keep_their_order_and_headers_are_dropped(tmp_path):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Confidential"
    document.add_heading("Harbour Works", 0)
    document.add_paragraph("Ada Quill chairs the trust.")
    document.add_heading("Fleet", 2)
    table = document.add_table(3, 3)
    rows = [("Ship", "Master", "Port"), ("Grey Petrel", "Ada Quill", "Kelmouth"), ("Winter Heron", "Boris Tarn", "")]
    for row, texts in zip(table.rows, rows, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    table.cell(1, 2).merge(table.cell(2, 2))
    document.add_paragraph("Dredge.", style="List Bullet")
    document.add_paragraph("# of berths: 4")
    read_back = saved(document, tmp_path)
    assert read_back.title == "Harbour Works"
    assert read_back.text.split("\n\n") == [
        "# Harbour Works",
        "Ada Quill chairs the trust.",
        "## Fleet",
        "Ship: Grey Petrel; Master: Ada Quill; Port: Kelmouth.\n"
        "Ship: Winter Heron; Master: Boris Tarn; Port: Kelmouth.",
        "- Dredge.",
        " # of berths: 4",
    ]


def test_tracked_changes_are_accepted_and_controls_boxes_and_notes_are_read(tmp_path):
    document = docx.Document()
    box = f"<w:txbxContent><w:p>{run('Boxed.')}</w:p></w:txbxContent>"
    compatible = 'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
    body = f"""<w:sdt {W} {compatible}><w:sdtContent><w:p>{run("Paid ")}
        <w:del><w:r><w:delText>ten</w:delText></w:r></w:del><w:ins>{run("twelve")}</w:ins>
        <w:hyperlink>{run(" pounds.")}</w:hyperlink><w:r><w:footnoteReference w:id="2"/></w:r>
        <w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice>
        <mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r>
        </w:p></w:sdtContent></w:sdt>"""
    document.element.body.insert(0, parse_xml(body))
    notes = f'<w:footnotes {W}><w:footnote w:id="2"><w:p>{run("In coin.")}</w:p></w:footnote></w:footnotes>'
    part = Part(PackURI("/word/footnotes.xml"), "application/xml", notes.encode(), document.part.package)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    read_back = saved(document, tmp_path)
    assert (read_back.title, read_back.text) == ("notes", "Paid twelve pounds.\n\nIn coin.\n\nBoxed.")


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"\xd0\xcf\x11\xe0" + bytes(600), "encrypted"), (b"PK\x03\x04cut", "damaged"), (b"", "damaged")],
)
def test_an_encrypted_or_broken_file_is_listed(tmp_path, content, cause):
    assert cause in read_file(tmp_path, "a.docx", content)[0].message


def test_a_file_that_unpacks_past_the_limit_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(package, "MAX_XML_BYTES", 1_000_000)
    with zipfile.ZipFile(tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", bytes(1_000_001))
    assert "unpacks to more than 1 MB" in read(tmp_path / "a.docx")[0].message


def test_a_superscript_is_marked_and_hidden_text_is_dropped(tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph("10")
    paragraph.add_run("6").font.superscript = True
    paragraph.add_run(" unseen").font.hidden = True
    assert saved(document, tmp_path).text == "10^6"


def with_body(body):
    document = docx.Document()
    for element in parse_xml(f"<w:body {nsdecls('w', 'm', 'r')}>{body}</w:body>"):
        document.element.body.insert(len(document.element.body) - 1, element)
    return document


def math(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (run("5 ") + '<w:r><w:sym w:font="Symbol" w:char="F0B1"/></w:r>' + run(" 1"), "5 ± 1"),
        (run("9 k") + '<w:r><w:rPr><w:rFonts w:ascii="Symbol"/></w:rPr><w:t>W</w:t></w:r>', "9 kΩ"),
        (
            run("10")
            + "".join(f'<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>{c}</w:t></w:r>' for c in "-12"),
            "10^-12",
        ),
        (run("101") + '<w:r><w:rPr><w:vertAlign w:val="subscript"/></w:rPr><w:t>2</w:t></w:r>', "101_2"),
        (run("2") + '<w:r><w:rPr><w:position w:val="8"/></w:rPr><w:t>5</w:t></w:r>', "2^5"),
        ("<w:r><w:rPr><w:strike/></w:rPr><w:t>90</w:t></w:r>" + run(" 70"), "~~90~~ 70"),
        (
            f"<m:oMath>{math('2')}<m:f><m:num>{math('a+1')}</m:num><m:den>{math('16')}</m:den></m:f></m:oMath>",
            "2 (a+1)/16",
        ),
        (
            f"<m:oMath><m:rad><m:deg/><m:e><m:sSup><m:e>{math('x')}</m:e><m:sup>{math('3')}</m:sup></m:sSup></m:e></m:rad></m:oMath>",
            "√(x^3)",
        ),
    ],
)
def test_symbols_scripts_and_equations_keep_their_meaning(tmp_path, runs, text):
    assert saved(with_body(f"<w:p>{runs}</w:p>"), tmp_path).text == text


def test_clauses_are_numbered_as_word_numbers_them(tmp_path):
    levels = [("upperRoman", "Article %1"), ("decimal", "%1.%2"), ("lowerLetter", "(%3)")]
    defined = "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="1"/><w:numFmt w:val="{form}"/>{"<w:isLgl/>" * (at == 1)}'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for at, (form, text) in enumerate(levels)
    )
    again = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride>'
    places = [(70, 0), (70, 1), (70, 2), (70, 2), (70, 1), (70, 2), (70, 0), (70, 1), (71, 0), (71, 0)]
    document = with_body(
        "".join(
            f'<w:p><w:pPr><w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{id}"/></w:numPr></w:pPr>{run("x")}</w:p>'
            for id, depth in places
        )
    )
    numbering = document.part.numbering_part.element
    numbering.insert(0, parse_xml(f'<w:abstractNum {W} w:abstractNumId="70">{defined}</w:abstractNum>'))
    for id, override in ((70, ""), (71, again)):
        numbering.append(parse_xml(f'<w:num {W} w:numId="{id}"><w:abstractNumId w:val="70"/>{override}</w:num>'))
    document.add_paragraph("x", style="List Number")
    assert saved(document, tmp_path).text.replace(" x", "").split("\n\n") == [
        *("Article I", "1.1", "(a)", "(b)", "1.2", "(a)", "Article II", "2.1", "Article IX", "Article X", "1."),
    ]


def test_styles_hide_text_and_mark_a_header(tmp_path):
    document = docx.Document()
    document.styles.add_style("Internal", WD_STYLE_TYPE.PARAGRAPH).font.hidden = True
    document.styles.add_style("Aside", WD_STYLE_TYPE.PARAGRAPH).base_style = document.styles["Internal"]
    document.add_paragraph("Our floor is 90. ", style="Aside").add_run("Shown.").font.hidden = False
    table = document.add_table(2, 2, style="Light Shading")
    for cell, text in zip(table._cells, ("Skipper", "Berth", "Ada", "North"), strict=True):
        cell.text = text
    assert saved(document, tmp_path).text == "Shown.\n\nSkipper: Ada; Berth: North."


def test_an_embedded_chunk_and_a_link_are_read_also_from_a_strict_file(tmp_path):
    document = with_body(f'<w:altChunk r:id="rId90"/><w:p><w:hyperlink r:id="rId91">{run("Rules")}</w:hyperlink></w:p>')
    chunk = Part(PackURI("/word/chunk.html"), "text/html", b"<p>Dues are 10<sup>2</sup>.", document.part.package)
    document.part.rels.add_relationship(RELATIONSHIP_TYPE.A_F_CHUNK, chunk, "rId90")
    document.part.rels.add_relationship(RELATIONSHIP_TYPE.HYPERLINK, "rules.docx", "rId91", is_external=True)
    assert saved(document, tmp_path).text == "Dues are 10^2.\n\n[Rules](rules.docx)"
    with zipfile.ZipFile(tmp_path / "notes.docx") as usual, zipfile.ZipFile(tmp_path / "a.docx", "w") as strict:
        for name in usual.namelist():
            strict.writestr(
                name,
                re.sub(
                    rb"schemas.openxmlformats.org/(wordp\w+|officeDocument)/2006/",
                    rb"purl.oclc.org/ooxml/\1/",
                    usual.read(name),
                ),
            )
    assert read(tmp_path / "a.docx")[0].text == "Dues are 10^2.\n\n[Rules](rules.docx)"
