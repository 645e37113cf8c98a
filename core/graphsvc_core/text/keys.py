"""Identity: which names are one entity, and the hashes that key everything stored."""

import hashlib
import json
from itertools import pairwise

import regex

from graphsvc_core.text.tokens import STOP_WORDS, words

# 96 bits: collisions stay negligible at billions of keys.
KEY_LENGTH = 24

_NOT_LATIN = regex.compile(r"[\p{L}--\p{Latin}]{2}", regex.V1)


def digest(*parts: object) -> str:
    """A hexadecimal key for JSON-compatible values."""
    encoded = json.dumps(parts, sort_keys=True, separators=(",", ":")).encode()
    return hashlib.blake2b(encoded, digest_size=KEY_LENGTH // 2).hexdigest()


def name_key(name: str) -> str:
    """What two spellings of one name have in common. Empty for a name of punctuation alone."""
    key = words(name)
    # "The Beatles" and "the Beatles" are "Beatles", but "The Who" must not become a question word.
    if len(key) > 1 and key[0] == "the" and not STOP_WORDS.issuperset(key):
        del key[0]
    return " ".join(key)


def entity_id(name: str) -> str:
    return digest("entity", name_key(name))


def local_id(name: str, document: str) -> str:
    """For a name that means something in one document only, such as "the Supplier"."""
    return digest("entity", name_key(name), document)


def is_local(id: str, name: str) -> bool:
    return id != entity_id(name)


def question_hash(question: str) -> str:
    """Enough to know a question again, whatever its case and punctuation, without keeping it."""
    return digest("question", words(question))[:12]


def spelling_rank(name: str) -> tuple[bool, bool, int, str]:
    """An entity is shown by its lowest-ranked spelling: mixed case, then upper case, then the shortest."""
    return name.islower(), name.isupper(), len(name), name


def could_be_synonyms(first: str, second: str, *, may_be_translations: bool) -> bool:
    """Whether near vectors can be believed.

    Multilingual models put the non-Latin names that they do not know close together. So two of those must also be
    spelt alike, and a name in Latin letters passes only if the two are so near that they `may_be_translations`.
    """
    foreign = [bool(_NOT_LATIN.search(name)) for name in (first, second)]
    if not all(foreign):
        return not any(foreign) or may_be_translations
    pairs = [set(pairwise(name_key(name).replace(" ", ""))) for name in (first, second)]
    return 2 * len(pairs[0] & pairs[1]) >= max(map(len, pairs)) > 0
