"""A collection's vocabulary: names that the user lists, with their aliases and types."""

import json
from dataclasses import asdict, dataclass

from graphsvc_core.stores.protocol import Store, require_known_format

ARTIFACT = "vocabulary"
_VERSION = 1


@dataclass(frozen=True, slots=True, order=True)
class Term:
    name: str
    type: str
    aliases: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """`applied` is false while some stored passages may still be marked by an earlier one."""

    terms: tuple[Term, ...] = ()
    applied: bool = True


def load_vocabulary(store: Store) -> Vocabulary:
    if (data := store.artifacts().get(ARTIFACT)) is None:
        return Vocabulary()
    stored = json.loads(data)
    require_known_format(stored["version"], store.location, _VERSION)
    terms = (Term(row["name"], row["type"], tuple(row["aliases"])) for row in stored["terms"])
    return Vocabulary(tuple(terms), stored["applied"])


def dump_vocabulary(vocabulary: Vocabulary) -> bytes:
    return json.dumps({"version": _VERSION, **asdict(vocabulary)}).encode()


def is_symbol(form: str) -> bool:
    """A few capitals, which count only as capitals: the gene WAS is not the word "was"."""
    return len(form) <= 5 and form.isascii() and form.isalpha() and form.isupper()
