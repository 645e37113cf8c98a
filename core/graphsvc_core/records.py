"""The frozen records that pass between indexing, the store and the snapshot."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

# A proper name; a common noun phrase; a date or a quantity; a term that only the vocabulary found.
MentionKind: TypeAlias = Literal["name", "phrase", "value", "term"]
SynonymOrigin: TypeAlias = Literal["vector", "acronym", "alias", "added"]

# The predicate of a fact which says that two names are one thing. Such a fact also yields a synonym edge.
ALIAS_PREDICATE = "also known as"

SUMMARISED = "summarised"  # in the fingerprint of a document that has its summaries

_HEADING_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class Document:
    """`origin` is the key of the folder that it was read from, and `file` its file's path there.

    A document that was handed over with no lasting place, such as by `add`, has no origin.
    """

    id: str
    title: str
    text: str
    source: str = ""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    file: str = ""
    origin: str = ""

    @property
    def heading(self) -> str:
        """The title as the context of each passage, where a very long one would crowd out the text."""
        return self.title[:_HEADING_CHARACTERS]


@dataclass(frozen=True, slots=True, order=True)
class Mention:
    """An entity as one passage spells it. `about` marks the passage's subject.

    `label` is its type in the collection's vocabulary, and empty for a name that is not listed there.
    """

    entity: str
    name: str
    kind: MentionKind
    about: bool
    label: str = ""


@dataclass(frozen=True, slots=True, order=True)
class Fact:
    """A triple. Its ends are ids of entities that the same passage mentions."""

    subject: str
    predicate: str
    object: str


@dataclass(frozen=True, slots=True)
class Extraction:
    """One passage's mentions (one per entity) and facts, both sorted."""

    mentions: tuple[Mention, ...] = ()
    facts: tuple[Fact, ...] = ()
    failure: str | None = None


@dataclass(frozen=True, slots=True)
class Passage:
    """`text` is the document's text from `start` to `end`. `content` keys its model work.

    The text of a `summary` is the LLM's account of that span instead. Summaries follow a document's own passages.
    """

    id: str
    start: int
    end: int
    text: str
    content: str
    vector: bytes
    extraction: Extraction
    page: int | None = None
    summary: bool = False


@dataclass(frozen=True, slots=True)
class IndexedDocument:
    """`fingerprint` is empty while a passage's extraction has failed, so that the next run tries again."""

    document: Document
    fingerprint: str
    passages: tuple[Passage, ...]

    @property
    def is_summarised(self) -> bool:
        return SUMMARISED in self.fingerprint.split()

    def covered_by(self, passage: Passage) -> list[str]:
        """The ids of the passages that a summary covers; none for any other passage."""
        own = (p for p in self.passages if not p.summary) if passage.summary else ()
        return [p.id for p in own if p.start < passage.end and passage.start < p.end]


@dataclass(frozen=True, slots=True)
class Entity:
    """`pending` holds until the synonym pass has compared this name with the others."""

    id: str
    name: str
    vector: bytes
    pending: bool = True


@dataclass(frozen=True, slots=True, order=True)
class Synonym:
    """An undirected edge, stored once with `first` < `second`."""

    first: str
    second: str
    score: float
    origin: SynonymOrigin


@dataclass(frozen=True, slots=True)
class CollectionSettings:
    """What a collection was built with, and must go on being built and searched with.

    While `reencoding`, some of its vectors are still the former encoder's.
    """

    encoder: str
    encoder_digest: str
    dimensions: int
    extractor: str
    spacy_model: str | None
    passage_words: int
    encoder_is_remote: bool = False
    query_prefix: str = ""
    passage_prefix: str = ""
    reencoding: bool = False


@dataclass(frozen=True, slots=True)
class Failure:
    """An item that was left out while the rest was done."""

    id: str
    code: str
    message: str


@dataclass(frozen=True, slots=True)
class IndexWarning:
    """Something about a file or a source that was done otherwise than its user may expect."""

    id: str
    code: str
    message: str


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file or a folder that was not read, on purpose."""

    id: str
    reason: str
