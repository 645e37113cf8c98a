"""Whether two names may be one thing's, by those two names alone."""

from functools import lru_cache
from itertools import pairwise

from graphsvc_core.text.keys import name_key
from graphsvc_core.text.tokens import STOP_WORDS, terms
from graphsvc_ingest.english import is_common
from graphsvc_ingest.resolution.names.companies import split_legal_form, trading_names
from graphsvc_ingest.resolution.names.given_names import formal_names, is_given_name
from graphsvc_ingest.resolution.names.people import HONORIFICS, full_names_agree, honorifics_agree, personal_name
from graphsvc_ingest.resolution.names.words import HEADS, is_ordinary

MOST_SHORT_FORMS = 4
_SHORT_SCORE = 0.8  # for one word of a person's name
_FULL_SCORE = 0.9  # for a name less its middle names or its legal form
# Encoders put opposites side by side. A name with one of these is not the name without it.
_CONTRASTING = frozenset(
    """north south east west northern southern eastern western northeast northwest southeast southwest central upper
    lower inner outer new old great greater little lesser jr sr junior senior elder younger men women male female boys
    girls first second third fourth fifth last former vice deputy assistant non anti not no left right front rear high
    low major minor minimum maximum min max internal external input output import export buyer seller employer employee
    lessor lessee licensor licensee public private before after early late spring summer autumn winter monday tuesday
    wednesday thursday friday saturday sunday january february march april june july august september october november
    december one two three four five six seven eight nine ten""".split()  # noqa: SIM905
)


def contrast(first: str, second: str) -> bool:
    """Whether names with near vectors still tell two things apart: by an honorific, an opposite or a different word."""
    people = personal_name(first), personal_name(second)
    if people[0] and people[1]:
        if not honorifics_agree(people[0], people[1]):
            return True
        if people[0].is_full and people[1].is_full and full_names_agree(people[0], people[1]):
            return False
    (one, one_form) = _words(first)
    (other, other_form) = _words(second)
    own = [word for word in one if word not in other]
    others = [word for word in other if word not in one]
    if (one_form and other_form and one_form != other_form) or _is_marked(one, own) or _is_marked(other, others):
        return True
    own, others = (_unmatched(some, rest) for some, rest in ((own, others), (others, own)))
    if not own or not others or "".join(own) == "".join(others):
        return False
    # Names that share no word can be near only by meaning, as "doctor" and "physician" are.
    shares_words = len(own) < len(_content(one))
    return shares_words or (first[:1].isupper() and not all(map(is_common, (*own, *others))) and first.isascii())


def short_forms(name: str) -> dict[str, float]:
    """The keys by which other documents may call it, with the score of the edge."""
    key = name_key(name)
    person = personal_name(name)
    if forms := trading_names(key):
        return dict.fromkeys(forms[:MOST_SHORT_FORMS], _FULL_SCORE)
    if not person or not person.is_full or person.honorific or person.generation or person.parts[-1] in HEADS:
        return {}
    if not is_given_name(person.parts[0]) and any(map(is_common, person.parts)):
        return {}
    first, *middle, last = key.split() if len(key.split()) == len(person.parts) else map(name_key, person.parts)
    single = {word: _SHORT_SCORE for word in (first, last) if len(word) > 2 and not is_ordinary(word)}
    return single | {f"{given} {last}": _FULL_SCORE for given in (first, *middle[-1:]) if middle and len(given) > 2}


def short_key(name: str) -> str:
    """What `short_forms` must have for this name to be short for another. Empty for a common noun."""
    person = personal_name(name)
    return "" if name.islower() else name_key(person.plain if person and person.honorific else name)


@lru_cache(maxsize=1 << 14)
def _words(name: str) -> tuple[list[str], str]:
    stem, form = split_legal_form(name_key(name))
    return [word for word in stem.split() if word not in HONORIFICS], form


def _is_marked(words: list[str], own: list[str]) -> bool:
    """By a word that the other name lacks. A letter counts after a noun, as in Class A; else it is an initial."""
    letters = (before for before, word in pairwise(words) if len(word) == 1 and word in own and word != "s")
    is_lettered = any(map(is_ordinary, letters))
    return is_lettered or not _CONTRASTING.isdisjoint(own)


def _content(words: list[str]) -> list[str]:
    return [word for word in words if word not in STOP_WORDS and word != "&"]


def _unmatched(own: list[str], others: list[str]) -> list[str]:
    return [word for word in _content(own) if not any(_is_variant(word, other) for other in others)]


@lru_cache(maxsize=1 << 16)
def _is_variant(first: str, second: str) -> bool:
    """Another ending, spelling or abbreviation of one word."""
    short, long = sorted((first, second), key=len)
    if not (short.isascii() and long.isascii()) or terms([short]) == terms([long]) or long in formal_names(short):
        return True
    if is_given_name(short) and is_given_name(long):
        return False
    if len(short) < len(long):
        is_abbreviation = long.startswith(short) and (len(short) == 1 or not is_common(short) or len(short) < 5)
        lacks_a_letter = len(short) > 3 and any(long[:at] + long[at + 1 :] == short for at in range(1, len(long)))
        return is_abbreviation or lacks_a_letter or (short, long) in (("st", "saint"), ("mt", "mount"))
    different = [{a, b} for a, b in zip(short, long, strict=True) if a != b]
    is_swapped = len(different) == 2 and different[0] == different[1] and sorted(short) == sorted(long)
    return len(short) > 4 and (is_swapped or (len(different) == 1 and different[0] in _ALIKE))


_ALIKE = [set(pair) for pair in ("sz", "sc", "ck", "iy", "ae", "ou", "vw", "ij")]
