"""How well an answer matches the gold ones, by the usual measures of question answering."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

import regex

from graphsvc_core.text.tokens import UNSPACED

_PUNCTUATION = regex.compile(r"[\p{P}$+<=>^`|~]")
_TOKEN = regex.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")
_ARTICLES = ("a", "an", "the")


def normal_words(answer: str) -> list[str]:
    """As SQuAD compares answers: without case, punctuation or articles, unless nothing else is left."""
    text = unicodedata.normalize("NFKC", answer).casefold()
    return [word for word in _TOKEN.findall(_PUNCTUATION.sub("", text)) if word not in _ARTICLES] or text.split()


def token_f1(first: Sequence[str], second: Sequence[str]) -> float:
    return 2 * (Counter(first) & Counter(second)).total() / max(len(first) + len(second), 1)


def contains(answer: Sequence[str], gold: Sequence[str]) -> bool:
    """By whole words: "no" is not in "Norway"."""
    return bool(gold) and f" {' '.join(gold)} " in f" {' '.join(answer)} "


def measure_answer(answer: str | None, golds: Sequence[str]) -> dict[str, float]:
    """Shares from 0 to 1, each against the gold answer that suits it best. An abstention scores 0."""
    given = normal_words(answer or "")
    wanted = list(map(normal_words, golds))
    return {
        "em": float(given in wanted),
        "f1": max(token_f1(given, gold) for gold in wanted),
        "in_accuracy": float(any(contains(given, gold) for gold in wanted)),
    }
