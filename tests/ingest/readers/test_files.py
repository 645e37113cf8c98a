import json
import os
import shutil

import pytest

from graphsvc import InputError, NotFoundError
from graphsvc_core.records import Document, Failure
from graphsvc_ingest.plan import file_memo, tasks
from graphsvc_ingest.readers.kinds import KINDS
from graphsvc_ingest.readers.tabular import jsonl
from reader_support import read, read_file
from support import write_files

FRENCH = "Le café de Zoé est à Besançon.\nIl a fermé l’été dernier.\n"


def test_ids_are_the_source_and_the_relative_path_wherever_the_folder_is(tmp_path):
    folder = tmp_path / "one" / "docs"
    (folder / "sub" / ".git").mkdir(parents=True)
    for name in ("a.txt", "sub/B.MD", "sub/.git/c.txt", ".hidden.txt", "image.png", "song.mid"):
        (folder / name).write_text("Text.")
    moved = shutil.copytree(folder, tmp_path / "two" / "docs")
    (folder / "sub" / "loop").symlink_to(folder)
    assert [document.id for document in read(folder)] == ["docs/a.txt", "docs/sub/B.MD"]
    assert read(folder) == read(moved)
    assert read(folder / "a.txt") == read(folder)[:1]
    assert read(folder, source="wiki", id_prefix="x:")[0].id == "x:wiki/a.txt"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_give_the_same_text(tmp_path, encoding, line_end):
    [document] = read_file(tmp_path, "a.txt", FRENCH.replace("\n", line_end).encode(encoding))
    assert document.text == FRENCH


def test_another_code_page_is_detected_and_reported(tmp_path, caplog):
    russian = "Лев Толстой родился в Ясной Поляне и написал там свои главные романы, которые читают во всём мире."
    assert read_file(tmp_path, "a.txt", russian.encode("cp1251"))[0].text == russian
    assert "read as Windows-1251" in caplog.text


@pytest.mark.parametrize(
    ("content", "title"),
    [
        ("\n# Notes on C#\n\nText.", "Notes on C#"),
        ("# Closed #\nText.", "Closed"),
        ("Underlined\n===\nText.", "Underlined"),
        ('---\ntitle: "Stated"\n---\n# Other\n', "Stated"),
        ("---\ntitle: >-\n  Folded\n---\nText.", "Folded"),
        ("Text first.\n\n# Later heading", "my notes"),
    ],
)
def test_markdown_states_its_title_or_takes_the_files_name(tmp_path, content, title):
    [document] = read_file(tmp_path, "my_notes.md", content)
    body = content.rpartition("---\n")[2]
    assert (document.title, document.text) == (title, body)


def test_a_records_other_fields_are_its_metadata(tmp_path):
    line = '{"ID": 7.0, "Title": "T", "Content": "Body.", "year": 2020, "score": NaN, "metadata": {"team": "a"}}'
    assert read_file(tmp_path, "a.jsonl", line, source="s", metadata={"run": "1"}) == [
        Document(
            "7",
            "T",
            "Body.",
            "s",
            {"year": 2020, "score": None, "team": "a", "run": "1"},
            "a.jsonl",
            label_keys=("run",),
        )
    ]


def test_fields_can_be_named(tmp_path):
    line = '{"key": "k", "name": "N", "abstract": "A.", "text": "other"}'
    [document] = read_file(tmp_path, "a.jsonl", line, id_field="key", title_field="name", text_field="abstract")
    assert (document.id, document.title, document.text, document.metadata) == ("k", "N", "A.", {"text": "other"})


def test_a_record_without_an_id_is_known_by_its_file_and_its_row(tmp_path):
    records = read_file(tmp_path, "a.jsonl", '{"text": "A."}\n\n{"text":\n{"text": "B."}', source="s")
    assert [record.id for record in records[::2]] == ["s/a.jsonl#row-1", "s/a.jsonl#row-3"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"text": "cut', "not JSON"),
        (b"[1, 2]", "expected an object"),
        (b'{"story": "A."}', "--text-field"),
        (b'{"text": {"a": 1}}', "not a string"),
        (b'{"id": [1], "text": "A."}', "its id"),
        (b'{"text": "caf\xe9"}', "not UTF-8"),
        pytest.param(b"[" * 100_000, "nested", id="deep line"),
        pytest.param(b'{"text": "A.", "m": ' + b"[" * 99 + b"]" * 99 + b"}", "nested", id="deep metadata"),
    ],
)
def test_a_bad_line_is_named_and_the_rest_is_read(tmp_path, line, cause):
    good = json.dumps({"text": "Café."}, ensure_ascii=False).encode()
    first, failure, last = read_file(tmp_path, "a.jsonl", b"\n".join([good, line, good]))
    assert first.text == last.text == "Café."
    assert "a.jsonl:2: " in failure.message
    assert cause in failure.message


def test_unreadable_files_are_listed_and_the_rest_is_read(tmp_path):
    (tmp_path / "binary.txt").write_bytes(bytes(range(256)) * 9)
    (tmp_path / "dangling.txt").symlink_to(tmp_path / "gone")
    os.mkfifo(tmp_path / "pipe.txt")
    (tmp_path / "good.txt").write_text("Text.")
    items = {item.id: type(item) for item in read(tmp_path, source="s")}
    assert items == {"s/binary.txt": Failure, "s/dangling.txt": Failure, "s/pipe.txt": Failure, "s/good.txt": Document}


def test_input_past_a_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setitem(KINDS, "text", KINDS["text"]._replace(megabytes=1))
    monkeypatch.setattr(jsonl, "MAX_LINE_CHARACTERS", 10)
    assert "larger than" in read_file(tmp_path, "a.txt", "x" * 1_000_001)[0].message
    assert "line 1 is longer than" in read_file(tmp_path, "a.jsonl", "x" * 11)[0].message


def test_a_missing_path_or_a_folder_with_nothing_to_read_is_an_error(tmp_path):
    with pytest.raises(NotFoundError, match="absent"):
        read(tmp_path / "absent")
    with pytest.raises(InputError, match=r"There is no PDF"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("written", "encoding"),
    [("Il a dit «\xa0liberté\xa0» à la fenêtre.", "cp1252"), ("Толстой родился там", "utf-16-le")],
)
def test_french_quotes_and_unmarked_utf_16_are_read(tmp_path, written, encoding):
    assert read_file(tmp_path, "a.txt", written.encode(encoding))[0].text == written


@pytest.mark.parametrize(
    ("line", "title"),
    [
        ('Title: "The \\"May\\" minutes"  # draft', 'The "May" minutes'),
        ("title: >\n  The May\n  minutes", "The May minutes"),
        ("title: Minutes: May", "Minutes: May"),
        ("title: No", "No"),
        ("author: {title: Dr}", "Heading"),
    ],
)
def test_front_matter_gives_the_title(tmp_path, line, title):
    assert read_file(tmp_path, "a.md", f"---\n{line}\n---\n# Heading\nText.")[0].title == title


@pytest.mark.parametrize(
    ("written", "encoding"),
    [
        ("Schůze výboru se koná ve středu. Předseda přečte zprávu o hospodaření a členové ji schválí.", "cp1250"),
        ("A közgyűlés csütörtökön lesz. Az elnök előterjeszti a költségvetést, és a tagok szavaznak.", "cp1250"),
        ("Yönetim kurulu çarşamba günü toplanır. Başkan bütçeyi açıklar ve üyeler oy kullanır.", "cp1254"),
        ("Zażółć gęślą jaźń: posiedzenie zarządu odbędzie się w środę, a członkowie głosują.", "cp1250"),
        ("id,name,fee\n1,Bob,£12\n2,Hélène,£9\n", "cp1252"),
        ("name;city\nMuñoz;Genève\nÅsa;São Paulo\n", "cp1252"),
    ],
)
def test_windows_code_pages_keep_their_letters(tmp_path, written, encoding):
    assert read_file(tmp_path, "a.txt", written.encode(encoding))[0].text == written


@pytest.mark.parametrize("before", [(1 << 20) - 1, (1 << 20) + 5])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_lie_across_or_after_the_first_block(tmp_path, before, encoding):
    written = "dans " * (before // 5) + "x" * (before % 5) + "été dernier, le café de Zoé a fermé à Besançon."
    assert read_file(tmp_path, "a.txt", written.encode(encoding))[0].text == written


def test_the_result_lists_what_was_skipped_and_each_warning_in_every_run(graph, tmp_path, monkeypatch):
    monkeypatch.setattr(file_memo, "SETTLE_SECONDS", 0)
    folder = write_files(tmp_path / "docs", {"plan.dwg": "", "logo.png": "", "settings.json": '{"a": 1}'})
    (folder / "old.txt").write_bytes(FRENCH.encode("cp1252"))
    for result in (graph.index(folder), graph.index(folder)):
        assert {each.id for each in result.skipped} == {"docs/plan.dwg", "docs/logo.png", "docs/settings.json"}
        assert [(each.id, each.code) for each in result.warnings] == [("docs/old.txt", "reading")]
        assert not result.failed


@pytest.mark.parametrize("improved", ["reader", "cutting"])
def test_an_unchanged_file_is_read_again_when_its_reader_or_the_cutting_has_improved(
    graph, tmp_path, monkeypatch, improved
):
    monkeypatch.setattr(file_memo, "SETTLE_SECONDS", 0)
    graph.index(folder := write_files(tmp_path / "docs", {"a.txt": "Ada rows."}))
    if improved == "reader":
        monkeypatch.setattr("graphsvc_ingest.readers.prose.text.read_whole", lambda *_: "Ada rows, better read.")
    assert graph.index(folder).unchanged == 1
    for module in [file_memo] if improved == "reader" else [file_memo, tasks]:
        monkeypatch.setattr(module, "READERS_VERSION" if improved == "reader" else "CUTTING_VERSION", 99)
    assert (graph.index(folder).updated, graph.index(folder).unchanged) == (1, 1)
