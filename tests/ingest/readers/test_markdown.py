import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphsvc_ingest.readers.prose.markdown.body import read_body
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
        ("10<sup>4</sup> and ![Map](data:image/png;base64,AAAA\nBBBB==) here", "10^4 and Map here"),
        ("[image1]: <data:image/png;base64,AAAA>\nKept", "Kept"),
    ],
)
def test_tables_numbers_and_pictures_are_written_out(tmp_path, source, text):
    assert read_file(tmp_path, "a.md", source)[0].text == text


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (
            "## The *new* **quay** ##\n\n> - It is _long_,\n>   and **deep**.",
            "## The new quay\n\n> - It is long,\n>   and deep.",
        ),
        (
            "See [the tides](https://tides.example/a_b 'Tides') or <https://sea.example>.",
            "See the tides or https://sea.example.",
        ),
        ("See [the tides][t].\n\n[t]: https://tides.example\n\nEnd.", "See the tides.\n\nEnd."),
        ("* Ada\n\n<!--\n* Bo\n\n* Cy\n-->\n\n* Di <!-- late -->", "* Ada\n\n* Di"),
        ('{% include "foot.html" %}\n\nAsk in {% channel "tides" %}.', "Ask in tides."),
        (
            "<details>\n<summary>More</summary>\n\nA <b>bold</b> <del>9</del> 8\n\n</details>",
            "More\n\nA bold ~~9~~ 8\n",
        ),
        ("<style>\np {color: red}\n</style>\n\nSalt &amp; 5 \\* 3", "Salt & 5 * 3"),
        ("A | B\n-|-\n1 | *2* | 3", "A: 1; B: 2; 3."),
        ("\\# of boats: *3*", " # of boats: 3"),
    ],
)
def test_markup_is_not_the_text(source, text):
    assert read_body(source).text == text


@pytest.mark.parametrize(
    "source",
    [
        "The hold is 2*3*4 m, or 2 * 3 * 4.",
        "Edit __init__.py and snake_case_name.",
        "Sign as <your name> in a List<String>.",
        "Write `[a](b)`, `**c**` or `{% d 'e' %}`.\n\n    *indented* [code](x)",
        "Dear {{ name }}, the fee is ~~90~~ 80.",
        "[Ada]: Agreed\n\n- [ ] paint [the hull]",
        "<!-- never closed\nThe fee is 80.",
        "3. a\n7. b",
    ],
)
def test_what_only_looks_like_markup_stays(source):
    assert read_body(source).text == source


def test_a_link_is_kept_beside_its_label(tmp_path):
    source = (
        '---\nowner: Ada\n---\n**Read** [the *tide*\ntables](a%20b.md#may) and [fees]({% page "/fees/" %}).\n\n'
        'Boat | Log\n-|-\n[Heron]({{ site.root }}/heron) | <a href="log.md">May</a>'
    )
    [document] = read_file(tmp_path, "a.md", source)
    labelled = [(document.text[start:end], target) for start, end, target in document.links]
    assert labelled == [("the tide\ntables", "a b.md#may"), ("fees", "/fees/"), ("Heron", "/heron"), ("May", "log.md")]


@given(st.text("1.| -a\n<>*[]()", max_size=60))
def test_code_is_never_rewritten(code):
    source = f"```\n{code}\n```"
    assert read_body(source).text == source


@given(st.lists(st.sampled_from([*"#*_[]()|-> \n\n`\\", "1. ", "<b>", "</b>", "    ", " word "]), max_size=40))
def test_no_word_is_lost_but_in_a_links_target(parts):
    source = "".join(parts)
    text, links = read_body(source)
    if "](" not in source and "|" not in source:
        assert text.count("word") == source.count("word")
    assert all(text[start:end].strip() for start, end, _ in links)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("---\nowner: Ada\ntags:\n  - a\n---\n\nText.", "Text."),
        ("--- \nowner: Ada \n--- \nText.", "Text."),
        ("---\ntitle: Minutes: May\n---\nText.", "Text."),
        ("---\nWe met at noon.\nNote: it rained\n---\nText.", None),
        ("---\n# Part one\nDate: 3 May\n---\nText.", None),
        ("---\nowner: Ada\n---\n", None),
    ],
)
def test_front_matter_leaves_the_text_only_if_fields_hold_all_of_it(tmp_path, source, text):
    assert read_file(tmp_path, "a.md", source)[0].text == (text or source)


def test_front_matter_is_metadata_as_it_was_typed_and_a_flag_outranks_it(tmp_path):
    source = "---\ntitle: 'Ada''s'\nrelease: 2.10\ntags: [a, b]\nowner: {name: Ada}\nteam: x\n---\nText."
    [document] = read_file(tmp_path, "a.md", source, metadata={"team": "y"})
    assert document.title == "Ada's"
    assert document.metadata == {"release": "2.10", "tags": ["a", "b"], "owner": {"name": "Ada"}, "team": "y"}


def test_aliases_in_front_matter_are_not_multiplied_out(tmp_path):
    lines = "".join(f"k{at}: &k{at} [{f'*k{at - 1},' * 9 if at else 'x'}]\n" for at in range(12))
    assert len(str(read_file(tmp_path, "a.md", f"---\n{lines}---\nText.")[0].metadata)) < 2000
