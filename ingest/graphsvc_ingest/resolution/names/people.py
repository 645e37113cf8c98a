"""The parts of a personal name, and when two names could be one person's."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

import regex

from graphsvc_ingest.extractors.capitals import PARTICLES
from graphsvc_ingest.resolution.names.given_names import formal_names, gender_of

# ruff: noqa: SIM905

# Each honorific has the one that it is another spelling of, and its gender.
_GROUPS = {
    ("mr", "he"): "mr mister monsieur herr señor signor",
    ("mrs", "she"): "mrs frau señora signora",
    ("madame", "she"): "madame mme",
    ("miss", "she"): "miss mademoiselle mlle",
    ("ms", "she"): "ms",
    ("dr", ""): "dr doctor prof professor",
    ("sir", "he"): "sir",
    ("lord", "he"): "lord count baron viscount",
    ("lady", "she"): "lady dame countess baroness marchioness",
    ("uncle", "he"): "uncle",
    ("aunt", "she"): "aunt granny",
    ("rank", ""): """admiral ambassador capt captain chairman cllr col colonel commissioner councillor cousin detective
        general governor hon inspector judge lieutenant major mayor minister mx president rev reverend secretary senator
        sergeant superintendent""",
}
HONORIFICS = {word: kind for kind, words in _GROUPS.items() for word in words.split()}
# These alone show a person. The others also begin names such as General Motors and Miss World.
PLAIN_HONORIFICS = frozenset("mr mrs ms mx dr prof sir mme mlle monsieur madame herr frau cllr".split())
_BEFORE_GIVEN_NAME = frozenset({"sir", "uncle", "aunt"})
_FITTING = [{"ms", "mrs"}, {"ms", "miss"}, {"madame", "mrs"}, {"madame", "lady"}]
_GENERATION = regex.compile(r"[JS]n?r|Junior|Senior|[IVX]{2,5}")
_LETTERS_AFTER = frozenset("AM MP MS MEP MSP MLA QC KC OBE MBE CBE PhD MD Esq".split())
_PART = regex.compile(r"(?:\p{Ll}{1,2}['’])?\p{Lu}[\p{L}\p{M}'’\-]*")
_ACCENT = regex.compile(r"(?<=\p{Latin})\p{Mn}")
_WORD = regex.compile(r"[^\s,.]+\.?")
_MOST_PARTS = 5


class PersonalName(NamedTuple):
    """`parts` are in lower case, and the last has its particles: "van gogh". `plain` is written without any title."""

    honorific: str
    gender: str
    parts: tuple[str, ...]
    generation: str
    plain: str
    is_plainly_titled: bool

    @property
    def is_full(self) -> bool:
        return len(self.parts) > 1

    @property
    def could_be_surname(self) -> bool:
        return self.is_full or self.honorific not in _BEFORE_GIVEN_NAME


@lru_cache(maxsize=1 << 16)
def personal_name(name: str) -> PersonalName | None:
    """`None` if it is not written as people's names are."""
    placed = list(_WORD.finditer(name))
    titles = []
    while len(placed) > 1 and (word := placed[0][0].rstrip(".").lower()) in HONORIFICS:
        titles.append(word)
        del placed[0]
    if len(placed) > 2 and placed[-1][0].rstrip(".") in _LETTERS_AFTER:
        del placed[-1]
    if not placed:
        return None
    words = [word[0] for word in placed]
    plain = name[placed[0].start() : placed[-1].end()]
    generation = ""
    if len(words) > 1 and _GENERATION.fullmatch(words[-1].rstrip(".")):
        generation = words.pop().lower()
        generation = generation[0] if generation[0] in "js" else generation.rstrip(".")
    parts = list[str]()
    particles = list[str]()
    for word in (word.rstrip(".") for word in words):
        if word.lower() in PARTICLES - {"the", "of", "&", "upon"} and (word.islower() or parts or len(words) == 2):
            particles.append(word.lower())
        elif _PART.fullmatch(word) and not (len(word) > 1 and word.isupper()):
            parts.append(" ".join([*particles, _ACCENT.sub("", unicodedata.normalize("NFD", word.casefold()))]))
            particles = []
        else:
            return None
    if particles or not 0 < len(parts) <= _MOST_PARTS or len(parts[-1]) < 2:
        return None
    honorific, gender = max((HONORIFICS[title] for title in titles), key=lambda kind: kind[1], default=("", ""))
    return PersonalName(honorific, gender, tuple(parts), generation, plain, not PLAIN_HONORIFICS.isdisjoint(titles))


def honorifics_agree(first: PersonalName, second: PersonalName) -> bool:
    """Mr. and Mrs. Hale are two people, and so are Mrs. and Miss Hale, or Sir John and Mr. Hale."""
    kinds = {first.honorific, second.honorific} - {"", "rank"}
    return (len(kinds) < 2 or kinds in _FITTING) and {gender(first), gender(second)} != {"he", "she"}


def gender(name: PersonalName) -> str:
    return name.gender or (gender_of(name.parts[0]) if name.is_full else "")


def full_names_agree(first: PersonalName, second: PersonalName) -> bool:
    """The same surname and generation, and each given name of the one among those of the other, in order."""
    if (first.parts[-1], first.generation) != (second.parts[-1], second.generation):
        return False
    fewer, more = sorted((first.parts[:-1], second.parts[:-1]), key=len)
    left = iter(more)
    return honorifics_agree(first, second) and all(any(_given_agree(one, other) for other in left) for one in fewer)


def _given_agree(first: str, second: str) -> bool:
    if 1 in (len(first), len(second)):
        return first[0] == second[0]
    return first == second or first in formal_names(second) or second in formal_names(first)
