"""Whatever a file holds, reading it gives documents that can be cut and stored, or failures that name it."""

import gzip
import io
import random
from contextlib import suppress
from zipfile import ZipFile

import docx
import pytest
from reportlab.pdfgen.canvas import Canvas

from graphsvc import InputError
from graphsvc_core.records import Failure
from graphsvc_core.text.layout import Outline
from graphsvc_ingest.extractors.names import NamesExtractor
from graphsvc_ingest.extractors.tagging.tagger import load_tagger
from graphsvc_ingest.passages import cut_passages
from graphsvc_ingest.readers.vocabulary_file import read_vocabulary
from reader_support import read_file

ROUNDS = 200
PIECES = [
    *(bytes([byte]) for byte in b'"\n\r\t\f\0,;|{}[]:<>\\#-= \xff\xc3\x1a'),
    *(
        piece.encode()
        for piece in ("\ufeff", "é", "北京", "1e999", "NaN", "null", "\\ud800", "<td rowspan=9>", "</table>", "```")
    ),
]


def sample_pdf():
    canvas = Canvas(file := io.BytesIO(), pageCompression=0, invariant=True)
    for page in range(3):
        for at, line in enumerate(["Report", "Ada met an inter-", "national       crew.", "- item", f"{page + 1}"]):
            canvas.setFont("Helvetica-Bold" if not at else "Helvetica", 11 if at else 20)
            canvas.drawString(72, 810 - at * at * 48, line)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def sample_docx():
    document = docx.Document()
    document.add_heading("Report")
    document.add_paragraph("Ada met a crew. " * 40, style="List Bullet")
    document.add_table(2, 2).cell(0, 0).text = "Ada"
    document.save(file := io.BytesIO())
    return file.getvalue()


SAMPLES = {
    "a.csv": b'Notes\n\nid,name,text,aliases\n1,Ada,"One, two",A|B\n2,Boris,Three.,\n',
    "a.tsv": b"id\tname\ttext\n1\tAda\tOne.\n2\tBoris\tTwo.\n",
    "a.json": b'[{"id": 1, "name": "A", "text": "One.", "m": {"a": [1]}},\n {"name": "B", "text": "Two."}]',
    "b.json": b'{"data": [{"text": "One."}], "Ada": ["Two."]}',
    "a.jsonl": b'{"id": 1, "name": "A", "text": "One."}\n{"text": "Two."}\n',
    "a.md": b"---\ntitle: A\n---\n# One\nAda wrote an inter-\nnational\f\nTwo\n===\n```\n# code\n```\n|a|b|\n",
    "a.html": b"<meta charset=utf-8><h1>A</h1><table><tr><th>a<th colspan=2>b<tr><td>1<td>2</table><ul><li>x</ul>",
    "a.xml": b'<a x="1"><b>Ada</b><p>One <i>two</i>.</p></a>',
    "a.rtf": rb"{\rtf1{\fonttbl{\f1 Symbol;}}\pard Ada 10{\super 3}{\f1 m}\u233?\par a\cell b\cell\row}",
    "a.eml": b"From: Ada <a@example.org>\nSubject: Re: A\nDate: 5 Mar 2024 14:00 +0100\n\nOne.\n> Two.\n",
    "a.txt.gz": gzip.compress(b"One. Two.", mtime=0),
    "a.pdf": sample_pdf(),
    "a.docx": sample_docx(),
}
# The least share of mangled files that still give a document. XML and JSON have little slack.
SURVIVING = {"a.docx": 0.05, "a.xml": 0.05, "a.json": 0.1, "b.json": 0.02, "a.jsonl": 0.25, "a.pdf": 0.25}


def mutated(content, chance):
    for _ in range(chance.randint(1, 5)):
        at = chance.randint(0, len(content))
        piece = chance.choice([*PIECES, b"", content[chance.randint(0, at) : at][:40], b"%d" % chance.randint(0, 9)])
        content = content[:at] + piece + content[at + chance.choice([0, 1, len(piece), 9]) :]
    return content[: chance.randint(0, len(content))] if chance.random() < 0.1 else content


def mangled(name, chance):
    """An archive's checksum would refuse every mutant, so mostly it is what the archive holds that is mutated."""
    content = SAMPLES[name]
    if not name.endswith((".gz", ".docx")) or chance.random() < 0.2:
        return mutated(content, chance)
    if name.endswith(".gz"):
        return gzip.compress(mutated(gzip.decompress(content), chance))
    with ZipFile(io.BytesIO(content)) as original, ZipFile(file := io.BytesIO(), "w") as archive:
        for member in original.namelist():
            data = original.read(member)
            archive.writestr(member, mutated(data, chance) if member == "word/document.xml" else data)
    return file.getvalue()


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.slow
def test_a_mangled_file_gives_only_documents_and_clean_errors(tmp_path, name):
    chance, read = random.Random(name), 0
    assert not any(isinstance(item, Failure) for item in read_file(tmp_path, name, SAMPLES[name]))
    for _ in range(ROUNDS):
        items = read_file(tmp_path, name, mangled(name, chance))
        read += not all(isinstance(item, Failure) for item in items)
        for item in items:
            if isinstance(item, Failure):
                assert name in item.message
                continue
            (item.id + item.title + item.text).encode()
            spans, outline = cut_passages(item.text, 4), Outline(item.text)
            assert "".join("".join(item.text[start:end] for start, end in spans).split()) == "".join(item.text.split())
            assert all(len(outline.headings(start)) <= 6 for start, _ in spans)
            NamesExtractor(load_tagger(None)).extract(item.title, item.text)
        with suppress(InputError):
            assert all(term.name for term in read_vocabulary(tmp_path / name))
    assert read >= ROUNDS * SURVIVING.get(name, 0.5)
