import zipfile

import docx
import pytest
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from graphsvc_ingest.readers.prose import word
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
    monkeypatch.setattr(word, "MAX_XML_BYTES", 1_000_000)
    with zipfile.ZipFile(tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", bytes(1_000_001))
    assert "unpacks to more than 1 MB" in read(tmp_path / "a.docx")[0].message


def test_a_superscript_is_marked_and_hidden_text_is_dropped(tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph("10")
    paragraph.add_run("6").font.superscript = True
    paragraph.add_run(" unseen").font.hidden = True
    assert saved(document, tmp_path).text == "10^6"
