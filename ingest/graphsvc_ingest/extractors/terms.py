"""Names that no capital marks: the terms of specialists' English, and names in Chinese, Japanese and Korean."""

from collections.abc import Iterator, Sequence
from functools import cache

import regex

from graphsvc_ingest.english import is_common, is_foreign
from graphsvc_ingest.extractors.protocol import Name

_LOWER_CASE = regex.compile(r"(?<![\w/.@'’])(?:[a-z]{5,30}|[a-z]{1,12}\d[a-z\d]{0,12})(?![\w/@'’]|\.\w)")
_NO_NOUN = regex.compile(r"(?r)(?:ed|ing|ly|ive|ous|ic|ical|ional|able|ible|less|ful|ness|(?:i[sz]e|ate)s?|ifies|ify)$")
_ENDING = regex.compile(r"(?r)(?:e?s|e?r|e?st)$")
# A passage with a proper name in every 25 words has links enough, and its rare words are seldom what it is about.
_WORDS_PER_NAME = 25

_HAN = r"[\p{Han}\p{Katakana}ー·]"
_SET_OFF = regex.compile(rf"(?<=[《「『“、]){_HAN}{{2,12}}(?=[》」』”、])")
_DEFINED = regex.compile(
    rf"(?<=^|[。！？\n])[^\S\n]*+\K(?![这那他她它其该此我你]){_HAN}{{2,10}}?(?=是|位于|出生|（|は)"
)
_PARTICLE = r"(?:에서|에게|으로|까지|부터|[에로와과])[는도의]?|[은는이가을를의]|(?:이|입니|이었|였)다"
_KOREAN_NOUN = regex.compile(rf"(?<!\p{{Hangul}})(\p{{Hangul}}{{2,10}}?)(?:{_PARTICLE})(?!\p{{Hangul}})")
_KOREAN_VERB = regex.compile(r"[하되][는은]$|[있없했었았였는들것].")
_COMMON_KOREAN = 1e-5  # of running text: everyday nouns are above it


def rare_terms(text: str, names: Sequence[Name]) -> Iterator[Name]:
    """Lower-case nouns that everyday English lacks, such as drugs, genes and parts, in a passage with few names."""
    proper = sum(name.kind == "name" and " " in name.text and name.text.istitle() for name in names)
    proper += sum(name.kind == "name" and name.text.isalpha() and is_common(name.text.lower()) for name in names)
    if proper * _WORDS_PER_NAME > max(text.count(" "), _WORDS_PER_NAME) or is_foreign(text):
        return
    for match in _LOWER_CASE.finditer(text):
        word = match[0]
        salt = word.endswith("ate") and len(word) > 9  # methotrexate, but not mediate
        if not (is_common(word) or is_common(_ENDING.sub("", word)) or (_NO_NOUN.search(word) and not salt)):
            yield Name(word, "name", *match.span())


def east_asian_names(text: str) -> Iterator[Name]:
    """Chinese and Japanese names that are quoted, listed or being defined; Korean nouns that a particle follows."""
    if text.isascii():
        return
    for pattern in (_SET_OFF, _DEFINED):
        yield from (Name(match[0], "name", *match.span()) for match in pattern.finditer(text))
    for match in _KOREAN_NOUN.finditer(text):
        if not _KOREAN_VERB.search(match[0]):
            common = _korean_frequencies().get(match[1], 0) > _COMMON_KOREAN
            yield Name(match[1], "phrase" if common else "name", *match.span(1))


def without_particle(name: str) -> str:
    """A Korean name without the particle that a pipeline leaves on it."""
    return next((name[: match.end(1)] for match in _KOREAN_NOUN.finditer(name) if match.end() == len(name)), name)


@cache
def _korean_frequencies() -> dict[str, float]:
    from wordfreq import get_frequency_dict

    return get_frequency_dict("ko")
