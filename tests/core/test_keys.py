import random
import unicodedata

import pytest

from graphsvc_core.text.keys import name_key, spelling_rank
from graphsvc_core.text.tokens import distinguishing_marks, terms, words


def test_scripts_accents_and_symbols_keep_names_apart():
    names = [
        "北京",
        "南京",
        "Москва",
        "Zürich",
        "Zurich",
        "C",
        "C++",
        "C#",
        ".NET",
        "NET",
        "किला",
        "काला",
        "AT&T",
        "AT T",
    ]
    assert len({name_key(name) for name in names} - {""}) == len(names)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Café", unicodedata.normalize("NFD", "Café")),
        ("H. P. Lovecraft", "h.p. lovecraft"),
        ("The BBC", "BBC"),
        ("Lipitor™", "Lipitor"),
        ("Paris¹", "Paris"),
        ("Jean-Luc O’Neil", "Jean Luc O'Neil"),
        ("ＩＢＭ", "IBM"),
    ],
)
def test_spellings_of_one_name_share_a_key(one, other):
    assert name_key(one) == name_key(other)


def test_mixed_case_is_the_spelling_shown():
    assert min(["ACME", "acme", "Acme"], key=spelling_rank) == "Acme"


def test_terms_are_stems_without_accents_or_stop_words():
    assert terms(words("The bridges of Zürich")) == ["bridg", "zurich"]


def test_unspaced_text_gives_characters_and_their_pairs():
    assert set(terms(words("北京市"))) == {"北", "京", "市", "北京", "京市"}


@pytest.mark.parametrize(("one", "other"), [("CYP2C9", "CYP2C19"), ("Henry II", "Henry III"), ("C++", "C#")])
def test_numbers_numerals_and_symbols_distinguish_names(one, other):
    assert distinguishing_marks(one) != distinguishing_marks(other)


def test_ascii_is_split_as_it_would_be_beside_any_other_letter():
    chance, characters = random.Random(0), [*map(chr, range(128)), *"ab1 .+#(" * 12]
    for _ in range(3000):
        text = "".join(chance.choices(characters, k=10))
        assert [*words(text), "é"] == words(f"{text} é")
