"""Identity: which names are one entity, and the hashes that key everything stored."""

import hashlib
import json

from graphsvc_core.tokens import STOP_WORDS, words

# 96 bits: collisions stay negligible at billions of keys.
KEY_LENGTH = 24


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


def spelling_rank(name: str) -> tuple[bool, bool, int, str]:
    """An entity is shown by its lowest-ranked spelling: mixed case, then upper case, then the shortest."""
    return name.islower(), name.isupper(), len(name), name
