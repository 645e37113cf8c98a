"""What the public interface returns. `to_dict` gives the JSON that the command line prints."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeAlias

from graphsvc_core.records import Failure

__all__ = [
    "Change",
    "CollectionInfo",
    "Compaction",
    "EntityMatch",
    "Estimate",
    "FailedPassage",
    "Failure",
    "Hit",
    "IndexResult",
    "Mode",
    "PathFact",
    "PathStep",
    "SearchResult",
    "Stats",
    "SynonymPair",
]

Mode: TypeAlias = Literal["graph", "flat", "dense", "bm25", "hipporag", "hipporag2"]
Edge: TypeAlias = Literal["about", "mention", "fact", "synonym"]


class _Json:
    def to_dict(self) -> dict[str, Any]:
        return asdict(self)  # type: ignore[call-overload, no-any-return]


@dataclass(frozen=True, kw_only=True)
class PathFact:
    """A stored fact, by the names of its ends, and the passage that states it."""

    subject: str
    predicate: str
    object: str
    passage_id: str


@dataclass(frozen=True, kw_only=True)
class PathStep:
    """A node on a path. The fields after `name` describe the edge from the step before, so the first has none.

    `via` is the fact's predicate, or "about", "mentions" or "synonym". `derived` marks a name that the passage holds
    but the extractor missed there.
    """

    kind: Literal["entity", "passage"]
    id: str
    name: str
    edge: Edge | None = None
    via: str | None = None
    derived: bool = False
    fact: PathFact | None = None


@dataclass(frozen=True, kw_only=True)
class Hit(_Json):
    """A passage: its document's text from `start` to `end`, in code points. Only the `graph` mode gives a `path`.

    `page` is where it begins, and `headings` are those of its section, the outermost first.
    The text of a `summary` is the LLM's account of that span instead, and `covers` holds the ids of its passages.
    """

    document_id: str
    passage_id: str
    title: str
    text: str
    score: float
    source: str
    page: int | None
    headings: list[str]
    start: int
    end: int
    metadata: dict[str, Any]
    path: list[PathStep]
    summary: bool
    covers: list[str]


@dataclass(frozen=True, kw_only=True)
class SearchResult(_Json):
    """`reason` says why there are no results, or why the graph could not be used as usual."""

    id: str | None = None
    question: str
    mode: str
    route: Literal["graph", "flat"]
    revision: str
    elapsed_ms: float
    reason: str | None
    results: list[Hit]
    cypher: str | None = None
    browser_url: str | None = None

    def to_dict(self) -> dict[str, Any]:
        drawing = () if self.cypher else ("cypher", "browser_url")
        return {name: value for name, value in super().to_dict().items() if name not in drawing}


@dataclass(frozen=True, kw_only=True)
class Change:
    id: str
    action: Literal["add", "update", "delete"]


@dataclass(frozen=True, kw_only=True)
class IndexResult(_Json):
    """Counts of documents, the items that failed, and the model work that was done. Only a dry run has `changes`."""

    added: int
    updated: int
    unchanged: int
    deleted: int
    failed: list[Failure]
    usage: dict[str, float]
    revision: str
    changes: list[Change] | None = None

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in super().to_dict().items() if value is not None}


@dataclass(frozen=True, kw_only=True)
class Compaction(_Json):
    """What was erased besides deleted text: cached LLM replies, and synonym corrections of names that are gone."""

    replies: int
    corrections: int


@dataclass(frozen=True, kw_only=True)
class CollectionInfo(_Json):
    """`problem` says why the collection cannot be read, if it cannot."""

    name: str
    documents: int = 0
    passages: int = 0
    extractor: str | None = None
    encoder: str | None = None
    problem: str | None = None


@dataclass(frozen=True, kw_only=True)
class Estimate(_Json):
    """What indexing would take. `passages` are those to extract; `cost` is `None` unless prices are set."""

    extractor: str
    documents: int
    unchanged: int
    passages: int
    llm_calls: int
    cached_calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    failed: list[Failure]


@dataclass(frozen=True, kw_only=True)
class FailedPassage:
    document_id: str
    passage_id: str
    message: str


@dataclass(frozen=True, kw_only=True)
class Stats(_Json):
    """`failed` counts passages whose extraction failed, and `failures` lists up to 1,000 of them."""

    collection: str
    documents: int
    passages: int
    entities: int
    facts: int
    synonyms: int
    failed: int
    revision: str
    settings: dict[str, Any]
    failures: list[FailedPassage]


@dataclass(frozen=True, kw_only=True)
class EntityMatch(_Json):
    """An entity, its type in the vocabulary, the number of passages that mention it, and its closest synonyms."""

    id: str
    name: str
    type: str | None
    passages: int
    synonyms: list[str]


@dataclass(frozen=True, kw_only=True)
class SynonymPair(_Json):
    """Two names, and why they are or are not joined. A `blocked` pair has no edge, and the score 0."""

    first: str
    second: str
    score: float
    origin: Literal["vector", "acronym", "alias", "added", "blocked"]
