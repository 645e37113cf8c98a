import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphsvc_core.errors import ReplyError
from graphsvc_core.models.llm.replies import reply_field


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ('Sure!\n```json\n{"triples": [1]}\n```\nAnything else?', [1]),
        ('<think>{"triples": [1]}</think>{"triples": [2]}', [2]),
        ('{"properties": {"triples": {"type": "array"}}} {"triples": [3]} {"triples": {"type": "array"}}', [3]),
        ('{"triples": [["a"], 1+1, ["b", 1+1], __import__("os"), ["c"],]}', [["a"], None, None, None, ["c"]]),
        ('{"triples": []}', []),
    ],
)
def test_the_list_is_found_in_whatever_surrounds_it(reply, expected):
    assert reply_field(reply, "triples", list) == expected


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I cannot help.",
        '{"triples": null}',
        '{"triples": [["a"',
        '<think>{"triples": []}',
        '{"triples": ' + "[" * 9999,
    ],
    ids=range(6),
)
def test_a_reply_without_a_whole_list_is_a_failure(reply):
    with pytest.raises(ReplyError):
        reply_field(reply, "triples", list)


@given(st.text(st.sampled_from('[]{},:"\\ a1+\n')))
def test_any_reply_gives_a_list_or_a_clean_failure(rest):
    with contextlib.suppress(ReplyError):
        assert isinstance(reply_field(f'{{"triples": [{rest}', "triples", list), list)
