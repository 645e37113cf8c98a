"""Chats, archives, subtitles and older kinds."""

import io
import json
import struct
import zipfile
from email.message import EmailMessage

import pytest
from odf import draw, opendocument, style, text
from pptx import Presentation
from pptx.util import Cm
from reportlab.pdfgen.canvas import Canvas

from compound_file_support import compound_file
from graphsvc_ingest.readers import archives
from reader_support import read, read_file
from support import found

NOON = 1_717_243_200  # of 1 June 2024


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, str | bytes) else json.dumps(content))
    return file.getvalue()


def said(user, words, **more):
    return {"type": "message", "user": user, "text": words, "ts": f"{NOON}.0001", **more}


SLACK = {
    "users.json": [
        {"id": f"U{at}", "profile": {"real_name": name}} for at, name in enumerate(["Una Reed", "Ivo Marsh"])
    ],
    "channels.json": [{"id": "C1", "name": "garden"}],
    "garden/2024-06-01.json": [
        said("U1", "<@U1> has joined", subtype="channel_join"),
        said("U0", "Who has the hose &amp; reel?", thread_ts="1"),
        said("U1", "Lunch is <b>late</b>."),
        said("U1", "<@U0> has it, see <https://example.org/a|the list>.", thread_ts="1"),
    ],
}


def test_a_zipped_slack_export_gives_threads_with_names_and_dates(tmp_path):
    thread, rest = read_file(tmp_path, "slack.zip", zipped(SLACK), source="s")
    assert thread.text == "Una Reed: Who has the hose & reel?\n\nIvo Marsh: Una Reed has it, see the list."
    assert (thread.id, thread.file) == ("s/slack.zip#garden/2024-06-01.json#message-1", "slack.zip")
    assert (rest.text, rest.metadata["date"], rest.metadata["channel"]) == (
        "Ivo Marsh: Lunch is <b>late</b>.",
        "2024-06-01",
        "garden",
    )


def test_an_archive_is_kept_in_step_like_any_file(graph, tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "wiki.zip").write_bytes(zipped({"a.md": "Ada rows.", "b/c.zip": zipped({"d.txt": "Boris sails."})}))
    graph.index(folder)
    assert found(graph.search("sails", 1)) == ["in/wiki.zip#b/c.zip/d.txt"]
    (folder / "wiki.zip").write_bytes(zipped({"a.md": "Ada rows."}))
    result = graph.index(folder, sync=True)
    assert (result.unchanged, result.deleted, result.failed) == (1, 1, [])


def test_an_archive_past_a_limit_is_refused_and_no_path_leaves_it(tmp_path, caplog, monkeypatch):
    [kept] = read_file(tmp_path, "a.zip", zipped({"../out.txt": "x", "/abs.txt": "x", "in.txt": "Fine."}))
    assert (kept.text, caplog.text.count("leaves the archive")) == ("Fine.", 2)
    nested = b""
    for _ in range(5):
        nested = zipped({"n.zip": nested})
    assert "deep" in read_file(tmp_path, "a.zip", nested)[0].message
    assert "200 times" in read_file(tmp_path, "a.zip", zipped({"big.txt": bytes(101_000_000)}))[0].message
    assert "damaged" in read_file(tmp_path, "a.zip", b"PK\3\4cut")[0].message
    monkeypatch.setattr(archives, "MAX_MEMBERS", 2)
    assert "members" in read_file(tmp_path, "a.zip", zipped(dict.fromkeys(["a.md", "b.md", "c.md"], "x")))[0].message


def test_telegram_gives_a_conversation_for_each_day(tmp_path):
    def message(id, day, words):
        return {"id": id, "type": "message", "date": f"{day}T09:00:00", "from": "Una", "from_id": "u1", "text": words}

    messages = [message(1, "2024-06-01", ["Gate ", {"type": "bold", "text": "7"}]), message(2, "2024-06-02", "Shut.")]
    export = {"chats": {"list": [{"name": "Plot", "type": "private_group", "messages": messages}]}}
    first, second = read_file(tmp_path, "result.json", json.dumps(export))
    assert (first.text, second.title, second.metadata["date"]) == ("Una: Gate 7", "Plot, 2024-06-02", "2024-06-02")


def test_of_a_chatgpt_conversation_only_the_branch_that_was_shown_is_read(tmp_path):
    def node(parent, role, words):
        message = {"author": {"role": role}, "create_time": NOON, "content": {"parts": [words]}}
        return {"parent": parent, "children": [], "message": message}

    nodes = {"s": node(None, "system", "Obey."), "q": node("s", "user", "Sow when?")}
    nodes |= {"new": node("q", "assistant", "In March."), "old": node("q", "assistant", "Never.")}
    [own] = read_file(
        tmp_path, "conversations.json", json.dumps([{"title": "Peas", "mapping": nodes, "current_node": "new"}])
    )
    assert (own.title, own.text, own.metadata["date"]) == (
        "Peas",
        "User: Sow when?\n\nAssistant: In March.",
        "2024-06-01",
    )


def test_subtitles_are_joined_into_turns(tmp_path):
    cues = ["UNA: The tide <i>turns</i>", "at six.", "at six.", "IVO: Good."]
    content = "".join(f"{at}\r\n00:00:0{at},000 --> 00:00:0{at},900\r\n{cue}\r\n\r\n" for at, cue in enumerate(cues))
    assert read_file(tmp_path, "a.srt", content)[0].text == "UNA: The tide turns at six.\n\nIVO: Good."


@pytest.mark.parametrize(("code", "shown"), [(b"\0\x08", ""), (b"\x37\x08", "~~30~~ ")], ids=["deleted", "struck"])
def test_an_old_word_file_gives_its_text_and_table_and_nothing_that_no_longer_holds(tmp_path, code, shown):
    body = "Pay 30 40 € by \x13 DATE \x14June\x15.\rOar\x07Two\x07\x07Net\x07Six\x07\x07\r"
    main = bytearray(2048)
    struct.pack_into("<2H6xH", main, 0, 0xA5EC, 0xC1, 0x200)
    struct.pack_into("<I", main, 0x4C, len(body))
    struct.pack_into("<2I", main, 0xFA, 21, 12)
    main[1024 : 1024 + 2 * len(body)] = body.encode("utf-16-le")
    struct.pack_into("<2IB", main, 1536, 1024 + 8, 1024 + 14, 100)
    main[1736:1740] = b"\3" + code + b"\1"
    main[2047] = 1
    table = struct.pack("<BI2I2xI2x", 2, 16, 0, len(body), 1024) + struct.pack("<3I", 0, 0, 3)
    [own] = read_file(tmp_path, "a.doc", compound_file({"1Table": table, "WordDocument": bytes(main)}))
    assert own.text == f"Pay {shown}40 € by June.\n\nOar; Two.\nNet; Six."


def test_an_outlook_message_is_read_as_mail(tmp_path):
    strings = {0x0037: "Bøjer", 0x0C1A: "Una Reed", 0x0C1F: "una@example.org", 0x1000: "The buoys are out."}
    streams = {f"__substg1.0_{id:04X}001F": value.encode("utf-16-le") for id, value in strings.items()}
    listed = b"".join(struct.pack("<2H3I", 0x1F, id, 6, 2 * len(value) + 2, 0) for id, value in strings.items())
    [own] = read_file(tmp_path, "a.msg", compound_file({"__properties_version1.0": bytes(32) + listed, **streams}))
    assert (own.title, own.text) == ("Bøjer", "From: Una Reed <una@example.org>\n\nThe buoys are out.")


def test_a_mailbox_with_the_line_ends_of_an_old_mac_is_refused_for_that(tmp_path):
    assert "end in CR" in read_file(tmp_path, "a.mbox", b"From una\rSubject: Keys\r\rUnder the mat.\r")[0].message


def test_mail_in_utf_16_is_read(tmp_path):
    (mail := EmailMessage())["Subject"] = "Keys"
    mail.set_content("Under the mat.")
    assert read_file(tmp_path, "a.eml", mail.as_string().encode("utf-16"))[0].text == "Under the mat."


GRID = [["Gold", "Silver"], ["Ninety euros a year in all", "Forty euros a year in all"]]


@pytest.mark.parametrize("grid", [GRID, list(zip(*GRID, strict=True))])
def test_on_a_slide_each_heading_stays_with_its_text(tmp_path, grid):
    slides = Presentation()
    slide = slides.slides.add_slide(slides.slide_layouts[6])
    book = opendocument.OpenDocumentPresentation()
    book.masterstyles.addElement(master := style.MasterPage(name="M", pagelayoutname="L"))
    book.presentation.addElement(page := draw.Page(masterpagename=master))
    for row, line in enumerate(grid):
        for column, words in enumerate(line):
            slide.shapes.add_textbox(Cm(10 * column), Cm(4 * row), Cm(8), Cm(3)).text = words
            page.addElement(frame := draw.Frame(x=f"{10 * column}cm", y=f"{4 * row}cm", width="8cm", height="3cm"))
            frame.addElement(box := draw.TextBox())
            box.addElement(text.P(text=words))
    box.addElement(number := text.P())
    number.addElement(text.PageNumber(text="<number>"))
    slides.save(tmp_path / "a.pptx")
    book.save(str(tmp_path / "a.odp"))
    for own in read(tmp_path):
        assert own.text.strip().split("\n\n") == [GRID[0][0], GRID[1][0], GRID[0][1], GRID[1][1]]


def test_rtf_keeps_footnotes_text_boxes_and_list_numbers(tmp_path):
    source = (
        r"{\rtf1\pard{\listtext 2.\tab}Rent is due{\footnote\pard Or the next working day.}\par"
        r"{\shp{\*\shpinst{\sp{\sn fill}}{\shptxt No pets}}{\shprslt No pets}}}"
    )
    assert read_file(tmp_path, "a.rtf", source)[0].text == "2. Rent is due (Note: Or the next working day.)\n\nNo pets"


def test_in_a_pdf_struck_words_are_marked_and_underlined_ones_are_not(tmp_path):
    page = Canvas(str(tmp_path / "a.pdf"))
    page.setFont("Courier", 10)
    page.drawString(100, 700, "Dogs may not swim in the lake today.")
    page.line(154, 703, 172, 703)
    page.line(178, 698.5, 202, 698.5)
    page.save()
    assert read(tmp_path / "a.pdf")[0].text.startswith("Dogs may ~~not~~ swim in")


@pytest.mark.parametrize("mode", ["auto", "bm25"])
def test_an_umlaut_may_be_spelt_out(graph, mode):
    graph.add({"id": name, "text": f"Angebot für Frau {name}."} for name in ("Schröder", "Schrader", "Baecker"))
    assert [found(graph.search(name, 1, mode=mode)) for name in ("Schroeder", "Bäcker")] == [["Schröder"], ["Baecker"]]
