"""Texts of one thing repeated. Their cost is measured in bench/limits.py; here they must be read, or refused."""

import zipfile

import docx
import pytest

from graphsvc_ingest.extractors.phrasing import _KNOWN_AS
from graphsvc_ingest.extractors.terms import _DEFINED
from reader_support import read


def test_patterns_do_not_go_back_over_white_space():
    # The limit is a thousand times what they need, and a hundredth of what going back would.
    assert _KNOWN_AS.fullmatch("\n" * 500_000 + "!", timeout=20) is None
    assert _DEFINED.search("\n" * 500_000 + "!", timeout=20) is None


@pytest.mark.parametrize(("count", "refused"), [(1000, False), (3_000_000, True)])
def test_a_word_file_with_millions_of_elements_is_refused(tmp_path, count, refused):
    (document := docx.Document()).add_paragraph("Ada rows.")
    document.save(tmp_path / "small.zip")
    with (
        zipfile.ZipFile(tmp_path / "small.zip") as old,
        zipfile.ZipFile(tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"<w:body>", b"<w:body>" + b"<w:p/>" * count))
    [result] = read(tmp_path / "a.docx")
    assert "1,000,000 elements" in result.message if refused else result.text == "Ada rows."


def test_a_hit_has_the_start_of_a_huge_title_and_its_document_all_of_it(graph):
    graph.add({"id": "a", "title": (title := "Long " * 100_000 + "end"), "text": "Ada rows."})
    assert (graph.search("Ada").results[0].title, graph.document("a").title) == (title[:1000], title)
