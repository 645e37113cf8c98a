"""Reading each kind of file at a usual size, and at ten times that. No model runs.

    python bench/kinds.py [KIND]...

It needs the extra `dev`; for `doc` LibreOffice too, and for `msg` the package msgforge.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

UNITS = 2000  # paragraphs or rows of a usual file
CHATS = ("slack", "telegram", "chatgpt")
KINDS = [
    *("xlsx", "xls", "ods", "csv", "pptx", "odp", "docx", "doc", "odt", "rtf", "pdf", "epub", "rst", "ipynb", "xml"),
    *("eml", "mbox", "msg", "srt", "vtt", "zip", *CHATS),
]


def sentences(count: int) -> list[str]:
    return [f"Boat {at} of the Kelmouth fleet was tarred and launched again in spring." for at in range(count)]


def write(kind: str, path: Path, lines: list[str]) -> None:
    mail = "From: ada@example.org\nSubject: Fleet\n\n"
    texts = {
        ".eml": lambda: mail + "\n\n".join(lines),
        ".mbox": lambda: "".join(f"From ada Tue Mar  5 14:00:00 2024\n{mail}{line}\n\n" for line in lines),
        ".rtf": lambda: r"{\rtf1\pard " + r"\par ".join(lines) + "}",
        ".rst": lambda: "\n\n".join(lines),
        ".xml": lambda: f"<fleet>{''.join(f'<boat><note>{line}</note></boat>' for line in lines)}</fleet>",
        ".csv": lambda: "Note,Fee\n" + "".join(f"{line},4.5\n" for line in lines),
        ".srt": lambda: "".join(f"{at}\n00:00:01,000 --> 00:00:02,000\n{line}\n\n" for at, line in enumerate(lines)),
        ".vtt": lambda: "WEBVTT\n\n" + "".join(f"00:01.000 --> 00:02.000\n<v Ada>{line}\n\n" for line in lines),
        ".ipynb": lambda: json.dumps({"cells": [{"cell_type": "markdown", "source": line} for line in lines]}),
    }
    if path.suffix in texts:
        path.write_text(texts[path.suffix]())
    else:
        globals()[f"write_{kind}"](str(path), lines)


def write_xlsx(path: str, lines: list[str]) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([("Note", "Fee"), *((line, 4.5) for line in lines)]):
            sheet.write_row(at, 0, row)


def write_xls(path: str, lines: list[str]) -> None:
    import xlwt

    sheet = (book := xlwt.Workbook()).add_sheet("Fleet")
    for at, (note, fee) in enumerate([("Note", "Fee"), *((line, 4.5) for line in lines)]):
        sheet.write(at, 0, note)
        sheet.write(at, 1, fee)
    book.save(path)


def write_ods(path: str, lines: list[str]) -> None:
    rows = "".join(
        f"<table-row><table-cell><p>{line}</p></table-cell><table-cell><p>Tar</p></table-cell></table-row>"
        for line in ("Note", *lines)
    )
    archive(path, {"content.xml": f"<document><table name='Fleet'>{rows}</table></document>"})


def write_odt(path: str, lines: list[str]) -> None:
    archive(path, {"content.xml": f"<document><body><p>{'</p><p>'.join(lines)}</p></body></document>"})


def write_odp(path: str, lines: list[str]) -> None:
    slides = "".join(f"<page><frame><text-box><p>{line}</p></text-box></frame></page>" for line in lines)
    archive(path, {"content.xml": f"<document><body><presentation>{slides}</presentation></body></document>"})


def write_zip(path: str, lines: list[str]) -> None:
    archive(path, {f"notes/{at}.md": line for at, line in enumerate(lines)})


def write_slack(path: str, lines: list[str]) -> None:
    messages = [
        {"type": "message", "user": "U1", "text": line, "ts": "1717243200.1", "thread_ts": str(at // 5)}
        for at, line in enumerate(lines)
    ]
    Path(path).write_text(json.dumps(messages))


def write_telegram(path: str, lines: list[str]) -> None:
    messages = [
        {"id": at, "type": "message", "date": "2024-06-01T09:00:00", "from": "Ada", "from_id": "u1", "text": line}
        for at, line in enumerate(lines)
    ]
    Path(path).write_text(json.dumps({"name": "Fleet", "type": "private_group", "messages": messages}))


def write_chatgpt(path: str, lines: list[str]) -> None:
    nodes = {
        f"n{at}": {"parent": f"n{at - 1}", "message": {"author": {"role": "user"}, "content": {"parts": [line]}}}
        for at, line in enumerate(lines)
    }
    Path(path).write_text(json.dumps([{"title": "Fleet", "mapping": nodes, "current_node": f"n{len(lines) - 1}"}]))


def write_doc(path: str, lines: list[str]) -> None:
    """LibreOffice writes it."""
    write_docx(f"{path}x", lines)
    command = ["soffice", "--headless", "--convert-to", "doc", "--outdir", Path(path).parent, f"{path}x"]
    subprocess.run(command, capture_output=True, check=True)


def write_msg(path: str, lines: list[str]) -> None:
    from msgforge import Message

    Message(subject="Fleet", text_body="\n\n".join(lines)).save(path)


def write_epub(path: str, lines: list[str]) -> None:
    chapters = {f"{at}.html": "<p>".join(lines[at : at + 100]) for at in range(0, len(lines), 100)}
    spine = "".join(f"<item id='{name}' href='{name}'/><itemref idref='{name}'/>" for name in chapters)
    parts = {"META-INF/container.xml": "<c><rootfile full-path='a.opf'/></c>", "a.opf": f"<p>{spine}</p>"}
    archive(path, parts | chapters)


def write_docx(path: str, lines: list[str]) -> None:
    import docx

    last = (document := docx.Document()).add_paragraph()
    for line in lines:
        last.insert_paragraph_before(line)
    document.save(path)


def write_pptx(path: str, lines: list[str]) -> None:
    import pptx

    deck = pptx.Presentation()
    for at in range(0, len(lines), 40):
        deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text = "\n".join(lines[at : at + 40])
    deck.save(path)


def write_pdf(path: str, lines: list[str]) -> None:
    from reportlab.pdfgen.canvas import Canvas

    canvas = Canvas(path)
    for at, line in enumerate(lines):
        canvas.drawString(72, 720 - at % 40 * 15, line)
        if at % 40 == 39:
            canvas.showPage()
    canvas.save()


def archive(path: str, parts: dict[str, str]) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as made:
        for name, content in parts.items():
            made.writestr(name, content)


def measure(warm: Path, path: Path) -> None:
    from graphsvc_ingest.readers.files import read_file
    from graphsvc_ingest.readers.folders import find_files

    for each in (warm, path):
        started = time.process_time()
        characters = sum(len(item.read.text) for item in read_file(find_files([each])[0].files[0]))
    print(
        json.dumps(
            [time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000, characters]
        )
    )


def main(folder: Path, kinds: list[str]) -> None:
    print("| Kind | Seconds | At ten times the size | Peak MB there |\n|---|---|---|---|")
    for kind in kinds:
        paths = [folder / f"{count}.{'json' if kind in CHATS else kind}" for count in (40, UNITS, 10 * UNITS)]
        for path in paths:
            write(kind, path, sentences(int(path.stem)))
        command = [sys.executable, __file__, "--measure", paths[0]]
        usual, large = (json.loads(subprocess.check_output([*command, own])) for own in paths[1:])
        assert large[2] > 9 * usual[2] > 0
        print(f"| {kind} | {usual[0]:.2f} | x {large[0] / usual[0]:.1f} | {large[1]:.0f} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure(*map(Path, sys.argv[2:]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch), sys.argv[1:] or KINDS)
