"""When a short name could stand for a long one."""

from graphsvc_core.text.tokens import STOP_WORDS, words

_MAX_LETTERS = 8


def short_form(name: str) -> str | None:
    """The letters of a name that is written as an acronym: "WHO", "U.N.", "DoE"."""
    letters = name.replace(".", "").replace("&", "")
    is_acronym = (
        letters.isalpha() and 2 <= len(letters) <= _MAX_LETTERS and 2 * sum(map(str.isupper, letters)) > len(letters)
    )
    return letters.casefold() if is_acronym else None


def initials(name: str) -> set[str]:
    """The acronyms of a capitalised name of several words, with and without its small words."""
    parts = [word for word in words(name) if word != "&"]
    if name.islower() or short_form(name) or not 2 <= len(parts) <= 2 * _MAX_LETTERS:
        return set()
    return {"".join(word[0] for word in parts), "".join(word[0] for word in parts if word not in STOP_WORDS)}
