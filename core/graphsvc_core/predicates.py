"""One name for the English wordings of a relation: "founded", "was founded by" and "is the founder of"."""

import re
from functools import lru_cache
from typing import NamedTuple

from graphsvc_core.text.tokens import terms, words

_FUNCTION_WORDS = frozenset(
    """is are was were be been being has have had a an the its his her their also later then first once now
    still""".split()  # noqa: SIM905
)
_REGULAR = re.compile(r"\w{3,}(?:s|ed|ing)")
_AGENT = re.compile(r"(\w{3,})[eo]rs?")
_KNOWN = 2.7  # the Zipf frequency from which a form that was made by rule is taken for a word


class Normal(NamedTuple):
    """`inverse` says that the wording has its ends the other way round, as a passive does."""

    name: str
    inverse: bool


@lru_cache(maxsize=1 << 14)
def normal_predicate(predicate: str) -> Normal:
    """A regular verb is put in the past tense. A denial or a modal verb stays, so that it makes another name."""
    written = words(predicate.replace("_", " "))
    parts = [word for word in written if word not in _FUNCTION_WORDS and not _is_adverb(word)]
    if not parts:
        return Normal("has" if {"has", "have", "had"}.intersection(written) else "is", False)
    first, *rest = parts
    if (agent := _AGENT.fullmatch(first)) and rest in ([], ["of"]) and _is_word(f"{agent[1]}ed"):
        return Normal(f"{agent[1]}ed", not rest)  # a field "Founder: Ada" stands at what was founded
    if _REGULAR.fullmatch(first) and _is_word(past := f"{''.join(terms([first])).removesuffix('e')}ed"):
        first = past
    is_passive = rest[-1:] == ["by"]
    return Normal("_".join([first, *rest[: len(rest) - is_passive]]), is_passive)


def _is_adverb(word: str) -> bool:
    """Of manner or time. One that hedges or denies changes what is said."""
    hedges = ("allegedly", "reportedly", "supposedly", "possibly", "probably", "nearly", "hardly", "falsely", "wrongly")
    return word.endswith("ly") and len(word) > 6 and word not in hedges and _is_word(word[:-2])


def _is_word(word: str) -> bool:
    from wordfreq import zipf_frequency  # slow to import

    return bool(zipf_frequency(word, "en") >= _KNOWN)
