"""The frozen records that pass between indexing, the store and the snapshot."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, TypeAlias

from graphsvc_core.metadata import laid_over, without_keys

# A proper name; a common noun phrase; a date or a quantity; a term that only the vocabulary found.
MentionKind: TypeAlias = Literal["name", "phrase", "value", "term"]
SynonymOrigin: TypeAlias = Literal["vector", "acronym", "short", "alias", "added"]
FactOrigin: TypeAlias = Literal["text", "field"]

# Raise it when the same findings are resolved into another graph. `rebuild` brings a collection up to it.
GRAPH_VERSION = 3
OLD_GRAPH = "An earlier release built this graph. `graphsvc rebuild` brings it up to date, with no LLM call."

# The predicate of a fact which says that two names are one thing. Such a fact also yields a synonym edge.
ALIAS_PREDICATE = "also known as"

SUMMARISED = "summarised"  # in the fingerprint of a document that has its summaries

HEAD_CHARACTERS = 2000  # of a text: those in which its date is looked for

_HEADING_CHARACTERS = 200


class Link(NamedTuple):
    """Its label is its document's text from `start` to `end`. `target` is a path or an address, as it was written."""

    start: int
    end: int
    target: str


def load_links(stored: str) -> tuple[Link, ...]:
    """From the JSON that a store has."""
    return tuple(Link(*link) for link in json.loads(stored))


@dataclass(frozen=True, slots=True)
class Document:
    """`origin` is the key of the folder that it was read from, and `file` its file's path there.

    A document that was handed over with no lasting place, such as by `add`, has no origin. `metadata` has its own
    fields and the labels that it was indexed with, whose keys are `label_keys`. `overlay` holds what `update` has set.
    """

    id: str
    title: str
    text: str
    source: str = ""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    file: str = ""
    origin: str = ""
    overlay: Mapping[str, Any] = field(default_factory=dict)
    label_keys: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()

    @classmethod
    def described(cls, id: str, title: str, source: str, metadata: str, overlay: str | None, head: str) -> "Document":
        """With only the `head` of its text, from the JSON that a store has."""
        return cls(id, title, head, source, json.loads(metadata), overlay=json.loads(overlay or "{}"))

    @property
    def current_metadata(self) -> Mapping[str, Any]:
        """What filters and results have."""
        return laid_over(self.metadata, self.overlay)

    @property
    def fields(self) -> Mapping[str, Any]:
        """What the document itself says, from which facts are made: no label, and no key that `update` has changed."""
        return without_keys(self.metadata, [*self.label_keys, *self.overlay])

    def labelled(self, labels: Mapping[str, Any]) -> "Document":
        """With these labels in place of any that it has. A label replaces a field of its key, in any letter case."""
        metadata = laid_over(without_keys(self.metadata, self.label_keys), labels)
        return replace(self, metadata=metadata, label_keys=tuple(sorted(labels)))

    @property
    def heading(self) -> str:
        """The title as the context of each passage, where a very long one would crowd out the text."""
        return self.title[:_HEADING_CHARACTERS]


@dataclass(frozen=True, slots=True, order=True)
class Mention:
    """An entity in one passage, by the fullest name that its document has for it. `about` marks the subject.

    `label` is its type in the collection's vocabulary, and `type` the one that its document suggests. `written` holds
    the passage's own words for it, if any of them is another name. `merged_from` is its name before curation merged it
    into this entity.
    """

    entity: str
    name: str
    kind: MentionKind
    about: bool
    label: str = ""
    type: str = ""
    written: tuple[str, ...] = ()
    merged_from: str = ""

    @property
    def vote(self) -> str:
        """For its entity's type. Graph version 1 had no types."""
        return self.label or self.type or {"phrase": "concept", "value": "value"}.get(self.kind, "other")


@dataclass(frozen=True, slots=True, order=True)
class Fact:
    """A triple. Its ends are ids of entities that the same passage mentions.

    Its sentence is the passage's text from `start` to `end`. A fact from metadata has none, nor one of graph version 1.
    `relation` is the schema's name for it. An `inverse` one runs from the object to the subject.
    """

    subject: str
    predicate: str
    object: str
    start: int = 0
    end: int = 0
    origin: FactOrigin = "text"
    relation: str = ""
    inverse: bool = False


@dataclass(frozen=True, slots=True, order=True)
class Reference:
    """What a passage says of a document, by a key that some document may answer to. See references.py.

    An `inverse` relation runs from that document to this one, as in "superseded by".
    """

    key: str
    relation: str
    inverse: bool = False


@dataclass(frozen=True, slots=True)
class Extraction:
    """One passage's part of the graph, all sorted. It has one mention for each entity.

    `aliases` pair a mentioned entity with the id of another name that the passage states for it.
    """

    mentions: tuple[Mention, ...] = ()
    facts: tuple[Fact, ...] = ()
    failure: str | None = None
    aliases: tuple[tuple[str, str], ...] = ()
    references: tuple[Reference, ...] = ()


@dataclass(frozen=True, slots=True)
class Passage:
    """`text` is the document's text from `start` to `end`. `content` keys its model work.

    That is its `vector` and its `findings`: what the extractor found, packed by graphsvc_ingest, and empty in graph
    version 1. `extraction` is resolved from them.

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
    findings: bytes = b""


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

    While `reencoding`, some of its vectors are still the former encoder's. `graph_version` is that of its oldest part.
    `schema` is the user's, as schema.py dumps it. While `conforming`, some documents still follow the former one.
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
    graph_version: int = 1
    schema: str = ""
    conforming: bool = False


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
