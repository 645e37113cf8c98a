"""Whether two names may be one thing's, by those two names alone."""

from functools import lru_cache
from itertools import pairwise

import regex

from graphsvc_core.text.keys import name_key
from graphsvc_core.text.tokens import STOP_WORDS, terms
from graphsvc_ingest.english import is_common, is_known
from graphsvc_ingest.resolution.names.companies import split_legal_form, trading_names
from graphsvc_ingest.resolution.names.given_names import formal_names, is_given_name
from graphsvc_ingest.resolution.names.people import HONORIFICS, full_names_agree, honorifics_agree, personal_name
from graphsvc_ingest.resolution.names.words import HEADS, is_ordinary

MOST_SHORT_FORMS = 9
ONE_WORD_SCORE = 0.8  # for one word of a person's name
_FULL_SCORE = 0.9  # for a name less its middle names, legal form, spaces or small words; and for a handle
_MODEL_LETTER = regex.compile(r"(?<=\p{Ll}{3})\p{Lu}\b")  # as in "HeronR"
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
    if _MODEL_LETTER.findall(first) != _MODEL_LETTER.findall(second) and name_key(first) != name_key(second):
        return True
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
    if forms := trading_names(key):
        return dict.fromkeys(forms[:MOST_SHORT_FORMS], _FULL_SCORE)
    is_spaced_name = 0 < key.count(" ") < 3 and key[:1].isalpha() and not (name.islower() and " " in name)
    unspaced = [key.replace(" ", "")] if is_spaced_name else []
    content = _content(key.split())
    terse = [" ".join(content)] if not name.islower() and 2 < len(content) < len(key.split()) else []
    return _personal_forms(name) | {form: _FULL_SCORE for form in (*unspaced, *terse) if not is_known(form)}


def _personal_forms(name: str) -> dict[str, float]:
    """Dana Maria Reyes may be Dana, Reyes, Dana Reyes, Maria Reyes, Dana R, DanaR, dreyes or danareyes."""
    key = name_key(name)
    person = personal_name(name)
    if not person or not person.is_full or person.honorific or person.generation or person.parts[-1] in HEADS:
        return {}
    if is_ordinary(person.parts[0]) or person.parts[0] in STOP_WORDS:
        return {}
    first, *middle, last = key.split() if len(key.split()) == len(person.parts) else map(name_key, person.parts)
    single = [word for word in (first, last) if len(word) > 2 and not is_ordinary(word)]
    fuller = [f"{given} {last}" for given in (first, *middle[-1:]) if middle and len(given) > 2]
    if len(first) > 2:
        handles = (first + last[:1], first[0] + last, first + last)
        fuller += [f"{first} {last[:1]}", *(handle for handle in handles if not is_known(handle))]
    return dict.fromkeys(single, ONE_WORD_SCORE) | dict.fromkeys(fuller, _FULL_SCORE)


def short_key(name: str) -> str:
    """What `short_forms` must have for this name to be short for another. Empty for a common noun."""
    if name.islower() and (" " in name or is_known(name)):
        return ""
    person = personal_name(name)
    return name_key(person.plain if person and person.honorific else name)


def titles_differ(first: str, second: str) -> bool:
    """Whether both may be people's names, with honorifics that no one person has."""
    one = personal_name(first)
    other = personal_name(second)
    return bool(one and other and not honorifics_agree(one, other))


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
