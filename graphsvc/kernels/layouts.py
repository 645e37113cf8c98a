"""The records and the types that kernels share with their callers. It does not import Numba."""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
_T = TypeVar("_T", bound=tuple[Any, ...])
# In a kernel, `int` keeps a narrower type, and a helper is compiled for each.
wide: Callable[[Any], Any] = np.int64

# How a passage comes to be linked to an entity. DERIVED: its text holds a name that was extracted elsewhere.
# CITED: it refers to a document that is about the entity.
ABOUT, NAME, PHRASE, VALUE, DERIVED, CITED = range(6)
# What else a step of a path may be.
BY_SYNONYM, BY_REFERENCE = 6, 7
# Where in a passage a word or a name stands, as bits: HEAD for the name of its subject, then one for each sentence.
# Sentences past the last bit share it.
PLACES = 16
HEAD, FIRST_SENTENCE = 1, 2
CUES = 3  # words of a predicate that are kept for matching
SEED, UNREACHED = -1, -2  # in place of a node's parent
UNIT = 32767  # the length of a vector in int16. Rounding moves a cosine by about 0.00001, and halves the scan
MAX_PHRASE_WORDS = 20
PHRASE_MULTIPLIER = 0x9E3779B97F4A7C15  # any odd number with well-mixed bits

TERM = np.dtype([("term", "u8"), ("count", "u2"), ("places", "u2")])
POSTING = np.dtype([("passage", "i4"), ("count", "u2"), ("places", "u2")])
# `repeat`: another passage of the document has a link to the entity that is of a stronger kind, or earlier.
LINK = np.dtype([("entity", "i4"), ("passage", "i4"), ("kind", "u1"), ("repeat", "?"), ("places", "u2")])
FACT = np.dtype([("subject", "i4"), ("object", "i4"), ("passage", "i4"), ("cues", "u2", (CUES,))])
# `stated` is the two keys XORed if only a passage says that they are one; else 0.
SYNONYM = np.dtype([("entity", "i4"), ("score", "f4"), ("stated", "u8")])
# Of an entity's links. The first four count documents, and the next three passages: `titled` those that
# are about it as an earlier one of their document is. `home` is one that is about it.
TALLY = np.dtype(
    [(name, "i4") for name in ("about", "name", "phrase", "derived", "named", "mentioned", "titled", "home")]
)
# Of an entity: the trust of a DERIVED link to it, the pull of all its links, its worth as a way on, and its size.
STANDING = np.dtype([("derived", "f4"), ("total", "f4"), ("exit", "f4"), ("log_holders", "f4")])
# One of a candidate's links. `cued`: by a fact whose predicate is asked for. `meeting` is the strength of the best
# meeting at it, and `apart` the same for two starts that no passage names together. `exit`: its worth as a way on.
OWN_LINK = np.dtype(
    [(name, "i4") for name in ("owner", "entity", "about", "places")]
    + [(name, "f4") for name in ("trust", "strength", "rarity", "cued", "meeting", "apart", "exit")]
)
# A way into a candidate, by one entity or, at a `weight` below 1, two synonyms. `enters` is a position among the
# candidates' links. So is `leaves`, or else among the question's entities.
HOP = np.dtype([("leaves", "i4"), ("enters", "i4"), ("weight", "f4"), ("strength", "f4")])

# Each has its items' type and its dimensions. A kernel may change only those that are marked "written".
Flags: TypeAlias = Annotated[Array, "?", 1]
Rows: TypeAlias = Annotated[Array, "i8", 1]
RowTable: TypeAlias = Annotated[Array, "i8", 2]
Ints: TypeAlias = Annotated[Array, "i4", 1]
Hashes: TypeAlias = Annotated[Array, "u8", 1]
Shorts: TypeAlias = Annotated[Array, "u2", 1]
Doubles: TypeAlias = Annotated[Array, "f8", 1]
Floats: TypeAlias = Annotated[Array, "f4", 1]
Table: TypeAlias = Annotated[Array, "f4", 2]
Cube: TypeAlias = Annotated[Array, "f4", 3]
PlaceTable: TypeAlias = Annotated[Array, "u2", 2]
Slots: TypeAlias = Annotated[Array, "i4", 1, "written"]
Links: TypeAlias = Annotated[Array, LINK, 1]
Synonyms: TypeAlias = Annotated[Array, SYNONYM, 1]
OwnLinks: TypeAlias = Annotated[Array, OWN_LINK, 1]
Hops: TypeAlias = Annotated[Array, HOP, 1]


class Level(NamedTuple):
    """The postings of the base, or of the delta."""

    terms: Hashes
    starts: Rows
    postings: Annotated[Array, POSTING, 1]


class Index(NamedTuple):
    """A snapshot's terms, both ways. A run of postings from `counted_below` on is taken to be all `allowed`."""

    base: Level
    recent: Level
    starts: Rows
    terms: Annotated[Array, TERM, 1]
    lengths: Floats
    mean_length: float
    allowed: Flags
    counted_below: int


class Net(NamedTuple):
    """A snapshot's graph. `trusts` and `pulls` are by the kind of link, and `most` limits an entity's edges.

    `open_links` and `open_facts` flag those that a filter leaves. They are empty where all that are listed may be used.
    """

    link_starts: Rows
    links: Links
    holder_starts: Rows
    holders: Ints
    fact_starts: Rows
    facts: Annotated[Array, FACT, 1]
    statement_starts: Rows
    statements: Ints
    synonym_starts: Rows
    synonyms: Synonyms
    synonym_weights: Floats
    standing: Annotated[Array, STANDING, 1]
    passages: int
    open_links: Flags
    open_facts: Flags
    present: Flags
    trusts: Floats
    pulls: Floats
    repeat: float
    most: int


class Evidence(NamedTuple):
    """What the signals of a candidate after a chain are made from. Tables are by [candidate, term], unless noted."""

    weights: Floats  # a term's share of the question's idf
    uniqueness: Floats
    plain: Floats  # whether a term is outside the question's names
    scores: Table
    places: PlaceTable
    in_document: Table
    pairs: Table  # by [candidate, two adjacent words of the question]
    sentences: Cube  # by [candidate, place]: how well it matches the question, and its plain terms
    entries: Cube  # by [candidate, entity of the question]: its link's strength, being about it, and naming it
    named: Table  # by [from, to]: the weight of the words of the latter's subject that the former holds
    subjects: Table  # by candidate: the weight of all those words, and the share that is asked
    spots: RowTable  # by candidate: its document, its place there, and the document's size
    links: OwnLinks
    hop_starts: Rows
    hops: Hops
    best_apart: float


def sealed(record: _T) -> _T:
    """With its arrays read-only. Inside a record, a kernel takes no others."""
    parts = [part.view() if isinstance(part, np.ndarray) else part for part in record]
    for part in parts:
        if isinstance(part, np.ndarray):
            part.setflags(write=False)
    return type(record)(*parts)
