"""A collection's vocabulary: names that the user lists, with their aliases and types."""

import json
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from graphsvc_core.stores.protocol import Store, require_known_format
from graphsvc_core.text.keys import name_key

ARTIFACT = "vocabulary"
UNTYPED = "term"
_VERSION = 2


@dataclass(frozen=True, slots=True, order=True)
class Term:
    name: str
    type: str
    aliases: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class TermList:
    """The terms of one file. `path` is empty if that is not known."""

    path: str
    terms: tuple[Term, ...]


@dataclass(frozen=True)
class Vocabulary:
    """`applied` is false while some stored passages may still be marked by an earlier one."""

    lists: tuple[TermList, ...] = ()
    applied: bool = True

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return merged(term for each in reversed(self.lists) for term in each.terms)


def merged(terms: Iterable[Term]) -> tuple[Term, ...]:
    """Entries for one name become one, with the first spelling and type."""
    found: dict[str, Term] = {}
    for term in terms:
        known = found.get(key := name_key(term.name), term)
        kind = term.type if known.type == UNTYPED else known.type
        found[key] = Term(known.name, kind, tuple(sorted({*known.aliases, *term.aliases})))
    return tuple(sorted(found.values()))


def joined(lists: tuple[TermList, ...], given: TermList) -> tuple[TermList, ...]:
    """A file replaces its own earlier terms, also after it has moved. An empty one that had none removes all."""
    names = {name_key(term.name) for term in given.terms}

    def has_moved(old: TermList) -> bool:
        shared = sum(name_key(term.name) in names for term in old.terms)
        return not os.path.isfile(old.path) and 2 * shared > len(old.terms)  # noqa: PTH113

    own = [old for old in lists if old.path == given.path != ""] or list(filter(has_moved, lists))
    if not given.terms:
        return tuple(old for old in lists if own and old not in own)
    if given in own:
        return lists
    return (*(old for old in lists if old not in own), given)


def load_vocabulary(store: Store) -> Vocabulary:
    if (data := store.artifacts().get(ARTIFACT)) is None:
        return Vocabulary()
    stored = json.loads(data)
    require_known_format(stored["version"], store.location, _VERSION)
    lists = [{"path": "", "terms": stored["terms"]}] if stored["version"] == 1 else stored["lists"]
    return Vocabulary(tuple(TermList(row["path"], _terms(row["terms"])) for row in lists), stored["applied"])


def _terms(rows: list[dict[str, Any]]) -> tuple[Term, ...]:
    return tuple(Term(row["name"], row["type"], tuple(row["aliases"])) for row in rows)


def dump_vocabulary(vocabulary: Vocabulary) -> bytes:
    return json.dumps({"version": _VERSION, **asdict(vocabulary)}).encode()


def is_symbol(form: str) -> bool:
    """A few capitals, which count only as capitals: the gene WAS is not the word "was"."""
    return len(form) <= 5 and form.isascii() and form.isalpha() and form.isupper()
