"""What is everyday English, by the word frequencies of `wordfreq`."""

from functools import cache

import regex

# wordfreq's buckets are hundredths of a power of ten apart. The first 550 hold the words that make up at least one
# in 300,000 of English text: about 14,000 of them.
_COMMON_BUCKETS = 550
_WORD = regex.compile(r"(?<![\p{L}\p{M}])\p{Ll}{4,}(?!\p{L})|\p{Lo}{2}")
_SAMPLE_CHARACTERS = 2000
_MIN_WORDS = 4
_FUNCTION_WORD = regex.compile(r"\b(?:[Tt]he|and|with|that|from|which|were|for|are|by|is|of|to|was)\b")


def is_common(word: str) -> bool:
    return word in _common_words(_COMMON_BUCKETS)


def is_known(word: str) -> bool:
    """Whether it makes up at least one word in a million."""
    return word in _common_words(None)


def is_foreign(text: str) -> bool:
    """Whether the text is in another language. Names say nothing of that, and specialists' English has rare words."""
    sample = text[:_SAMPLE_CHARACTERS]
    found = _WORD.findall(sample)
    unknown = sum(not is_common(word) for word in found)
    return len(found) >= _MIN_WORDS and unknown > 0.7 * len(found) > 8 * len(set(_FUNCTION_WORD.findall(sample)))


@cache
def _common_words(buckets: int | None) -> frozenset[str]:
    from wordfreq import get_frequency_list

    return frozenset(word for bucket in get_frequency_list("en", "small")[:buckets] for word in bucket)
