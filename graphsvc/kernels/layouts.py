"""The records and the array types that kernels share with their callers. This module does not import Numba.

A *link* joins a passage to an entity. An entity's *holders* are its links, and so its passages. A table with rows of
unequal length is two arrays: `values`, and `starts`, where the values of row i run from `starts[i]` to `starts[i + 1]`.
"""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
_T = TypeVar("_T", bound=tuple[Any, ...])
# In a kernel, `int(x)` keeps a narrower type, and a helper would be compiled once for each. `wide(x)` is an int64.
wide: Callable[[Any], Any] = np.int64

# The kinds of link.
ABOUT = 0  # the entity is the passage's subject, as by its document's title
NAME = 1  # it was extracted there as a name
PHRASE = 2  # as a common noun phrase
VALUE = 3  # as a date or a quantity
DERIVED = 4  # the text spells a name that was extracted elsewhere
CITED = 5  # the passage refers to a document that is about the entity
# The kinds of step in a path that are not links.
BY_SYNONYM = 6
BY_REFERENCE = 7

# The *places* of a word or a name in a passage are bits: HEAD for the name of its subject, then one for each sentence.
PLACES = 16  # sentences past the last bit share it
HEAD = 1
FIRST_SENTENCE = 2

# In place of a node's parent in the walk.
SEED = -1
UNREACHED = -2

CUES = 3  # the words of a predicate that are kept, as small hashes, to be matched with a question's
UNIT = 32767  # the length of a vector in int16. Rounding moves a cosine by about 0.00001, and halves the scan
MAX_PHRASE_WORDS = 20
PHRASE_MULTIPLIER = 0x9E3779B97F4A7C15  # any odd number with well-mixed bits

TERM = np.dtype([("term", "u8"), ("count", "u2"), ("places", "u2")])
POSTING = np.dtype([("passage", "i4"), ("count", "u2"), ("places", "u2")])
LINK = np.dtype(
    [
        ("entity", "i4"),
        ("passage", "i4"),
        ("kind", "u1"),
        ("repeat", "?"),  # another passage of the document has a link to the entity of a stronger kind, or earlier
        ("places", "u2"),
    ]
)
FACT = np.dtype([("subject", "i4"), ("object", "i4"), ("passage", "i4"), ("cues", "u2", (CUES,))])
SYNONYM = np.dtype(
    [
        ("entity", "i4"),
        ("score", "f4"),
        ("stated", "u8"),  # the two entities' keys XORed, if only a passage says that they are one; else 0
    ]
)
# The counts of one entity's links.
TALLY = np.dtype(
    [
        ("about", "i4"),  # the documents whose strongest link to it is of this kind
        ("name", "i4"),
        ("phrase", "i4"),
        ("derived", "i4"),
        ("named", "i4"),  # the passages that are about it, or in which it was extracted as a name
        ("mentioned", "i4"),  # the passages in which it was extracted at all
        ("titled", "i4"),  # the passages that are about it, as an earlier one of their document is
        ("home", "i4"),  # a passage that is about it, or -1
    ]
)
# The weights of one entity.
STANDING = np.dtype(
    [
        ("derived", "f4"),  # how far a DERIVED link to it is trusted
        ("total", "f4"),  # the pull of all its links together
        ("exit", "f4"),  # its worth as a way on from a passage
        ("log_holders", "f4"),
    ]
)
QUESTION_TERM = np.dtype(
    [
        ("weight", "f4"),  # its share of the question's idf
        ("uniqueness", "f4"),  # 1 if a single passage has it, and less if more do
        ("plain", "f4"),  # 1 if it is outside the question's names
        ("uncommon", "f4"),  # how rare the word is in English
        ("value", "f4"),  # 1 for a date, a version or a code
        ("field", "f4"),  # 1 if it is to be found in metadata
    ]
)
CANDIDATE_LINK = np.dtype(
    [
        ("candidate", "i4"),
        ("entity", "i4"),
        ("about", "i4"),
        ("places", "i4"),
        ("trust", "f4"),  # how sure it is that the passage means the entity
        ("strength", "f4"),  # of the way from the entity to the passage
        ("rarity", "f4"),  # 1 for an entity with one passage, and near 0 for one that all have
        ("cued", "f4"),  # whether the entity is in a fact there whose predicate is asked for
        ("meeting", "f4"),  # the strength of the best meeting at this link
        ("apart", "f4"),  # the same, of two starts that no passage names together
        ("exit", "f4"),  # its worth as a way on
    ]
)
# A way into a candidate, by one entity or by two synonyms.
HOP = np.dtype(
    [
        ("leaves", "i4"),  # a position among the candidates' links, or among the question's entities
        ("enters", "i4"),  # a position among the candidates' links
        ("weight", "f4"),  # 1, or less for synonyms
        ("strength", "f4"),
    ]
)
# Where a candidate stands: its document's first passage, its position among the document's passages, and their number.
SPOT = np.dtype([("document", "i8"), ("position", "i8"), ("size", "i8")])
# How well one sentence matches: all of the question, and its terms outside the names.
SENTENCE = np.dtype([("match", "f4"), ("relation", "f4")])
# How one entity of the question leads to one candidate: how strongly, as its subject, and by any link.
ENTRY = np.dtype([("strength", "f4"), ("about", "f4"), ("named", "f4")])
# The words of a candidate's subject: their weight by rarity, and the share of that which the question has.
SUBJECT = np.dtype([("weight", "f4"), ("asked", "f4")])

# An array type gives the type of its items and its dimensions. A kernel may change only an array marked "written".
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
SignalTable: TypeAlias = Annotated[Array, "f4", 2, "written"]  # by [candidate, column of signal_names.ALONE]
Slots: TypeAlias = Annotated[Array, "i4", 1, "written"]
Links: TypeAlias = Annotated[Array, LINK, 1]
Synonyms: TypeAlias = Annotated[Array, SYNONYM, 1]
Tallies: TypeAlias = Annotated[Array, TALLY, 1]
QuestionTerms: TypeAlias = Annotated[Array, QUESTION_TERM, 1]
CandidateLinks: TypeAlias = Annotated[Array, CANDIDATE_LINK, 1]
Hops: TypeAlias = Annotated[Array, HOP, 1]
Spots: TypeAlias = Annotated[Array, SPOT, 1]


class Level(NamedTuple):
    """The inverted index of a snapshot's base, or of its delta."""

    terms: Hashes  # sorted
    starts: Rows  # by term
    postings: Annotated[Array, POSTING, 1]


class Index(NamedTuple):
    """A snapshot's terms: the passages of each term, and the terms of each passage."""

    base: Level
    recent: Level
    starts: Rows  # by passage
    terms: Annotated[Array, TERM, 1]
    lengths: Floats
    mean_length: float
    allowed: Flags  # by passage: whether it may be searched
    counted_below: int  # a term with this many postings is taken to have only allowed ones, which saves counting them


class Net(NamedTuple):
    """A snapshot's graph, with its weights."""

    link_starts: Rows  # by passage
    links: Links  # a passage's are sorted by entity
    holder_starts: Rows  # by entity
    holders: Ints  # positions in `links`, first those of the passages that are about the entity
    fact_starts: Rows  # by passage
    facts: Annotated[Array, FACT, 1]
    statement_starts: Rows  # by entity
    statements: Ints  # positions in `facts`, first those of which the entity is the subject
    synonym_starts: Rows  # by entity
    synonyms: Synonyms
    synonym_weights: Floats
    standing: Annotated[Array, STANDING, 1]  # by entity
    passages: int  # their number. In the walk, entity e is the node `passages + e`
    open_links: Flags  # those that a filter leaves; empty if all may be used
    open_facts: Flags  # likewise
    present: Flags  # by entity: whether a passage that may be searched mentions it
    trusts: Floats  # by the kind of link: how sure it is that the passage means the entity
    pulls: Floats  # by the kind of link: how strongly the entity leads to the passage
    repeat: float  # the factor for the pull of a link that is a repeat
    most_edges: int  # the passages that are followed from one entity, and as many facts


class ChainInputs(NamedTuple):
    """All that the signals of a candidate after a chain are computed from."""

    terms: QuestionTerms
    scores: Table  # by [candidate, term]: BM25, as a share of the best passage's
    places: PlaceTable  # by [candidate, term]
    in_document: Table  # by [candidate, term]: 1 if any passage of its document holds the term
    word_pairs: Table  # by [candidate, two adjacent words of the question]
    sentences: Annotated[Array, SENTENCE, 2]  # by [candidate, place]
    entries: Annotated[Array, ENTRY, 2]  # by [candidate, entity of the question]
    subjects: Annotated[Array, SUBJECT, 1]  # by candidate
    subjects_named: Table  # by [candidate, other]: the weight of the words of the other's subject that it holds
    spots: Spots
    links: CandidateLinks
    hop_starts: Rows  # by the candidate that they leave
    hops: Hops
    best_apart: float  # the greatest `apart` of the links


def sealed(record: _T) -> _T:
    """Return the named tuple with its arrays read-only. Inside a tuple, a kernel takes no others."""
    fields = []
    for field in record:
        if isinstance(field, np.ndarray):
            field = field.view()
            field.setflags(write=False)
        fields.append(field)
    return type(record)(*fields)
