"""The tokenizer behind name keys and lexical search."""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex
import Stemmer

# Scripts written without spaces. Each character is a token, so that a name is found inside a run of them.
# Korean is among them because its particles are written as part of the word before.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]"

_TOKEN = regex.compile(
    rf"""(?:(?<![^\s(])\.(?=\p{{L}}))?{LETTER}+(?:[+\#]+(?!{LETTER}))?  # a word, with the marks of .NET, C++ and C#
       | [{UNSPACED}]\p{{M}}*
       | [[\p{{S}}&%]--[`´]]""",
    regex.V1 | regex.X,
)
# The same for lower-case ASCII, several times quicker.
_ASCII_TOKEN = re.compile(r"(?:(?<![^\s(])\.(?=[a-z]))?[a-z0-9]+(?:[+#]+(?![a-z0-9]))?|[$+<=>^|~&%]", re.ASCII)
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_INSERTED_SPACE = regex.compile(rf"(?<=[{UNSPACED}]\p{{M}}*) (?=[{UNSPACED}])")
_LATIN_ACCENT = regex.compile(r"(?<=\p{Latin})\p{Mn}+")
_INVISIBLE = regex.compile(r"[\u00ad\u200c\u200d\u2060\ufeff]")
_MARK = regex.compile(r"\d+|[\p{S}#]+|(?<= )(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3})(?![^ ])")
# Trade and footnote marks, and an accent typed for an apostrophe: NFKC would glue them to the word before.
_ANNOTATION = regex.compile(r"[™℠®©´]|(?<=\p{L}{3})[⁰¹²³⁴-⁹]+")
# Russian case endings, stripped until none is left, so that Москва, Москве and Москвой are one word. Snowball's
# stemmer is no use for names: it gives Иванов and Иванова (his) different stems.
_CYRILLIC = regex.compile(r"[а-яё]")
_CASE_ENDING = regex.compile(r"(?<=^[а-я]{3,})(?:[ое]го|[аяоеиы]м|[аяиы]х|[аеиоуыэюяйь])$")
_SURROGATE = regex.compile(r"[\ud800-\udfff]")

STOP_WORDS = frozenset(
    """a about after also an and any are as at be been before being both but by can could did do does for from had has
    have he her hers him his how if in into is it its me my no nor not of on or our s she should so such t than that
    the their them then there these they this those to was we were what when where which while who whom whose why will
    with would you your
    а без был была были было в во где да для до его ее если за и из или их к как какая какие каким какой каком когда
    который кто кем ли на над не но о об он она они оно от по под при с сколько со у чем что это""".split()  # noqa: SIM905
)
NEGATIONS = frozenset({"no", "not", "never", "t"})  # the last is what `words` makes of "n't"

_per_thread = threading.local()  # a Stemmer is not safe to share


def storable(text: str) -> str:
    """`text` with each lone surrogate replaced by U+FFFD, which keeps offsets and makes it valid UTF-8."""
    return _SURROGATE.sub("\ufffd", text)


def words(text: str) -> list[str]:
    """Case-folded tokens. Punctuation and Russian case endings are dropped; scripts, accents and symbols are kept."""
    if text.isascii():
        return _ASCII_TOKEN.findall(text.lower())
    text = unicodedata.normalize("NFKC", _ANNOTATION.sub(" ", _INVISIBLE.sub("", text))).casefold()
    return list(map(_uninflected, _TOKEN.findall(text))) if _CYRILLIC.search(text) else _TOKEN.findall(text)


def placed_words(text: str) -> Iterator[tuple[str, int, int]]:
    """`words`, each with its start and end in `text`."""
    for token in _TOKEN.finditer(text):
        yield from ((word, *token.span()) for word in words(token[0]))


def as_written(key: str) -> str:
    """Joined `words`, without the spaces that their script does not have."""
    return key if key.isascii() else _INSERTED_SPACE.sub("", key)


def terms(tokens: list[str]) -> list[str]:
    """The BM25 terms of `words` output: stems without stop words, and character pairs of unspaced scripts."""
    found = [_stem(token) for token in tokens if token not in STOP_WORDS]
    previous = ""
    for token in () if "".join(tokens).isascii() else tokens:
        current = token if not token.isascii() and _UNSPACED.match(token) else ""
        if previous and current:
            found.append(previous + current)
        previous = current
    return found


def distinguishing_marks(name: str) -> list[str]:
    """A name's numbers, numerals and symbols. Vectors hardly see them, yet CYP2C9 is not CYP2C19, nor C++ C#."""
    return _MARK.findall(" ".join(words(name)))


@lru_cache(maxsize=1 << 16)
def _stem(token: str) -> str:
    if not hasattr(_per_thread, "stemmer"):
        _per_thread.stemmer = Stemmer.Stemmer("english", 0)
    if not token.isascii():
        token = _LATIN_ACCENT.sub("", unicodedata.normalize("NFD", token))
    return str(_per_thread.stemmer.stemWord(token))


@lru_cache(maxsize=1 << 16)
def _uninflected(token: str) -> str:
    if len(token) > 40 or not _CYRILLIC.match(token):
        return token
    token = token.replace("ё", "е").replace("\u0301", "")  # both marks are optional in writing
    while token not in STOP_WORDS and (ending := _CASE_ENDING.search(token)):
        token = token[: ending.start()]
    return token
