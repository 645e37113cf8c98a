"""How common an English word is in the world, from `wordfreq`."""

from functools import cache

LEAST_ZIPF = 2.5  # stands for any word below 3, where the list ends


def zipf(word: str) -> float:
    """log10 of its uses in a billion words: 7.7 for "the"."""
    return _frequencies().get(word, LEAST_ZIPF)


@cache
def _frequencies() -> dict[str, float]:
    from wordfreq import get_frequency_list

    # The large list is ten times as long, and every command that routes would wait for it.
    bands = get_frequency_list("en", "small")
    return {word: 9 - band / 100 for band, words in enumerate(bands) for word in words}
