import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphsvc_ingest.readers.prose.markdown import rewritten
from reader_support import read_file


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("Boat | Dues\n:--|--:\nHeron | 4\\|5\nPetrel |\n\nAfter.", "Boat: Heron; Dues: 4|5.\nBoat: Petrel.\n\nAfter."),
        ("| | In |\n|-|-|\n| **Heron** | 4<br>5 |", "Heron; In: 4 5."),
        ("<table><tr><th>A<th>B\n<tr><td>1<td>2</table>\nAfter.", "A: 1; B: 2.\nAfter."),
        (
            "1. a\n1. b\n   1. c\n   1. d\n\n1. e\n\nText.\n\n1. f",
            "1. a\n2. b\n   1. c\n   2. d\n\n3. e\n\nText.\n\n1. f",
        ),
        ("10<sup>4</sup> and ![Map](data:image/png;base64,AAAA\nBBBB==) here", "10^4 and ![Map]() here"),
        ("[image1]: <data:image/png;base64,AAAA>\nKept", "[image1]: <>\nKept"),
    ],
)
def test_tables_numbers_and_pictures_are_written_out(tmp_path, source, text):
    assert read_file(tmp_path, "a.md", source)[0].text == text


@given(st.text("1.| -a\n<>", max_size=60))
def test_code_is_never_rewritten(code):
    assert rewritten(source := f"```\n{code}\n```") == source


@given(st.text("ab #*_[]()\n", max_size=80))
def test_plain_markdown_is_kept_as_it_is(source):
    assert rewritten(source) == source


def test_front_matter_is_metadata_as_it_was_typed_and_a_flag_outranks_it(tmp_path):
    source = "---\ntitle: 'Ada''s'\nrelease: 2.10\ntags: [a, b]\nowner: {name: Ada}\nteam: x\n---\nText."
    [document] = read_file(tmp_path, "a.md", source, metadata={"team": "y"})
    assert document.title == "Ada's"
    assert document.metadata == {"release": "2.10", "tags": ["a", "b"], "owner": {"name": "Ada"}, "team": "y"}


def test_aliases_in_front_matter_are_not_multiplied_out(tmp_path):
    lines = "".join(f"k{at}: &k{at} [{f'*k{at - 1},' * 9 if at else 'x'}]\n" for at in range(12))
    assert len(str(read_file(tmp_path, "a.md", f"---\n{lines}---\nText.")[0].metadata)) < 2000
