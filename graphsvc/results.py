"""What the public interface returns. `to_dict` gives the JSON that the command line prints."""

from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar, Literal, TypeAlias

from graphsvc_core.records import Failure as Failure
from graphsvc_core.records import IndexWarning as IndexWarning
from graphsvc_core.records import Skipped as Skipped

Edge: TypeAlias = Literal["about", "mention", "fact", "synonym", "reference"]

_SCALARS = frozenset({str, int, float, bool, type(None)})

# A search's `reason`. Many everyday questions have it, so people are shown it only on request.
NO_ENTITY = "The question names no known entity, so the search began at the passages that match it best."


class _Json:
    _absent_if_none: ClassVar[tuple[str, ...]] = ()

    def to_dict(self) -> dict[str, Any]:
        return {
            name: value if type(value) in _SCALARS else _plain(value)
            for name, value in vars(self).items()
            if value is not None or name not in self._absent_if_none
        }


def _plain(value: Any) -> Any:
    """Several times quicker than `asdict`, which copies every string."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value.to_dict() if isinstance(value, _Json) else asdict(value)


@dataclass(frozen=True, kw_only=True)
class PathFact(_Json):
    """A stored fact, by the names of its ends, and the passage that states it."""

    subject: str
    predicate: str
    object: str
    passage_id: str


@dataclass(frozen=True, kw_only=True)
class PathStep(_Json):
    """A node on a path. The fields after `name` describe the edge from the step before, so the first has none.

    `via` is the fact's predicate, or "about", "mentions" or "synonym". For a reference it is what the document of the
    passage before does to this one, such as "replaces". `derived` marks a name that the extractor missed there.
    """

    kind: Literal["entity", "passage"]
    id: str
    name: str
    edge: Edge | None = None
    via: str | None = None
    derived: bool = False
    fact: PathFact | None = None


@dataclass(frozen=True, kw_only=True)
class Mention(_Json):
    """An entity, and where a hit's own `text` writes it, in code points."""

    id: str
    name: str
    start: int
    end: int


@dataclass(frozen=True, kw_only=True)
class Hit(_Json):
    """A passage: its document's text from `start` to `end`, in code points. Only the `graph` route gives a `path`.

    `page` is where it begins, and `headings` are those of its section, the outermost first.
    The text of a `summary` is the LLM's account of that span instead, and `covers` holds the ids of its passages.
    `date` is its section's or its document's. `superseded_by` has the ids of the documents that replace its own.
    `before` and `after` are the text around it, if `context` was asked for.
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
    date: str | None = None
    superseded_by: list[str] = field(default_factory=list)
    mentions: list[Mention] | None = None
    before: str | None = None
    after: str | None = None

    _absent_if_none = ("mentions", "before", "after")


@dataclass(frozen=True, kw_only=True)
class Coverage(_Json):
    """The level that was asked for. A result outside the guarantee is not `valid`, and `reason` says why."""

    level: float
    valid: bool
    reason: str | None


@dataclass(frozen=True, kw_only=True)
class SearchResult(_Json):
    """`reason` says why there are no results, or why the graph could not be used as usual.

    In the `auto` mode, `features` are those that the router went by. With `previous` questions, `carried` has the
    names or words that were taken from them, and `searched_as` is the question with those in it.
    """

    id: str | None = None
    question: str
    mode: str
    route: Literal["deep", "graph", "flat", "broad", "direct"]
    revision: str
    elapsed_ms: float
    reason: str | None
    results: list[Hit]
    carried: list[str] | None = None
    searched_as: str | None = None
    coverage: Coverage | None = None
    features: dict[str, float | None] | None = None
    cypher: str | None = None
    browser_url: str | None = None

    _absent_if_none: ClassVar[tuple[str, ...]] = (
        "carried",
        "searched_as",
        "coverage",
        "features",
        "cypher",
        "browser_url",
    )


@dataclass(frozen=True, kw_only=True)
class RouteResult(_Json):
    """`features` are named `group.feature`, and `None` where no source gives one. `reason` is for people."""

    id: str | None = None
    question: str
    route: Literal["deep", "graph", "flat", "broad", "direct"]
    reason: str
    features: dict[str, float | None]
    llm_calls: int = 0


@dataclass(frozen=True, kw_only=True)
class Notice(_Json):
    """`code` is stable; the message is for people."""

    code: str
    message: str


@dataclass(frozen=True, kw_only=True)
class Round(_Json):
    """One search of an iterative question: the ids of its passages, and of those that no earlier round found."""

    query: str
    passages: list[str]
    new: list[str]


@dataclass(frozen=True, kw_only=True)
class Candidate(_Json):
    """A member of an answer set. `confidence` is its largest share of a chain's samples, and no probability."""

    answer: str
    confidence: float
    citations: list[str]


@dataclass(frozen=True, kw_only=True)
class Sentence(_Json):
    """One of a summary, with the ids of the passages that it rests on, and the topic that it stands for, if any.

    It is "quoted" word for word, or "written" by a model, or a model's "reflection" on what documents imply together.
    A point of a history has its `date`.
    """

    text: str
    citations: list[str]
    origin: Literal["quoted", "written", "reflection"] = "quoted"
    topic: str | None = None
    date: str | None = None

    _absent_if_none = ("topic", "date")

    @property
    def dated_text(self) -> str:
        return f"{self.date}: {self.text}" if self.date else self.text


@dataclass(frozen=True, kw_only=True)
class Quote(_Json):
    """What an answer was read from: the `text` of a passage from `start` to `end`, in code points of that passage."""

    text: str
    passage_id: str
    start: int
    end: int


@dataclass(frozen=True, kw_only=True)
class Step(_Json):
    """A simpler question on the way to an answer: a hop of a chain, or one side of a comparison."""

    question: str
    answer: str
    passage_id: str


@dataclass(frozen=True, kw_only=True)
class Earlier(_Json):
    """What an earlier source answers, where a later one says otherwise."""

    answer: str
    date: str | None
    passage_id: str


@dataclass(frozen=True, kw_only=True)
class AskResult(SearchResult):
    """`answer` is `None` unless `status` is "answered"; `problem` says why the reader failed, or is missing.

    The lists of ids name passages of `results`. `context` holds those that the reader was shown, in their order there,
    and `truncated` the one that it saw only the start of. `elapsed_ms` covers the searches, `total_ms` everything.
    The answer to a broad question, or to one on how something has changed, is the list of its `points`.

    The reader `span` also gives a `confidence`, its `quotes`, and the answer's few words alone as `span`. `items` are
    those of a list or a count.
    """

    answer: str | None = None
    status: Literal["answered", "abstained", "failed", "no_reader"]
    span: str | None = None
    confidence: float | None = None
    quotes: list[Quote] = field(default_factory=list)
    items: list[str] | None = None
    steps: list[Step] = field(default_factory=list)
    earlier: list[Earlier] = field(default_factory=list)
    citations: list[str] = field(default_factory=list)
    context: list[str] = field(default_factory=list)
    truncated: list[str] = field(default_factory=list)
    omitted: list[str] = field(default_factory=list)
    answer_set: list[Candidate] | None = None
    points: list[Sentence] | None = None
    warnings: list[Notice]
    problem: Notice | None = None
    reader: str | None
    llm_calls: int
    retrieval_calls: int
    rounds: list[Round] | None = None
    total_ms: float

    _absent_if_none = (*SearchResult._absent_if_none, "answer_set", "points", "rounds")


@dataclass(frozen=True, kw_only=True)
class Change(_Json):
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
    skipped: list[Skipped] = field(default_factory=list)
    warnings: list[IndexWarning] = field(default_factory=list)

    _absent_if_none = ("changes",)


@dataclass(frozen=True, kw_only=True)
class Compaction(_Json):
    """What was erased besides deleted text: cached LLM replies, and curation of names that are gone.

    `left` has the damaged files that a restore moved aside, which may still hold deleted text.
    """

    replies: int
    corrections: int
    left: list[str] = field(default_factory=list)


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
class FailedPassage(_Json):
    document_id: str
    passage_id: str
    message: str


@dataclass(frozen=True, kw_only=True)
class Stats(_Json):
    """`failed` counts passages whose extraction failed, and files whose latest version could not be read.

    `failures` lists up to 1,000 of them. That of a file has no `passage_id`. `advice` names a command that is due.
    """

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
    advice: str | None = None

    _absent_if_none = ("advice",)


@dataclass(frozen=True, kw_only=True)
class EntityMatch(_Json):
    """An entity, the number of passages that mention it, its closest synonyms, and the other names that it has.

    A local one, such as a contract's Supplier, has the `document_id` in which it holds.
    """

    id: str
    name: str
    type: str | None
    passages: int
    synonyms: list[str]
    aliases: list[str] = field(default_factory=list)
    document_id: str | None = None

    _absent_if_none = ("document_id",)


@dataclass(frozen=True, kw_only=True)
class SynonymPair(_Json):
    """Two names, and why they are or are not joined. A `blocked` pair has no edge, and the score 0."""

    first: str
    second: str
    score: float
    origin: Literal["vector", "acronym", "short", "alias", "added", "blocked"]


@dataclass(frozen=True, kw_only=True)
class Neighbour(_Json):
    id: str
    name: str
    shared_passages: int


@dataclass(frozen=True, kw_only=True)
class EntityFact(PathFact):
    """A fact with the sentence that states it. Its `origin` is running "text", or a "field".

    `start` and `end` are the sentence's place in its document; for a fact of the metadata, they are equal.
    """

    subject_id: str
    object_id: str
    document_id: str
    sentence: str = ""
    origin: Literal["text", "field"] = "text"
    relation: str | None = None  # the schema's name for it
    date: str | None = None
    start: int = 0
    end: int = 0


@dataclass(frozen=True, kw_only=True)
class FactPage(_Json):
    """`total` counts all that match. `reason` says why there are none, if a name is unknown."""

    facts: list[EntityFact]
    total: int
    reason: str | None = None

    _absent_if_none = ("reason",)


@dataclass(frozen=True, kw_only=True)
class CurationStatement(_Json):
    """`value` is the type that was set, or the predicate of the fact that was removed."""

    id: str
    action: Literal["merge", "split", "hide", "type", "rename", "remove-fact", "add-synonym", "block-synonym"]
    names: list[str]
    value: str | None = None

    _absent_if_none = ("value",)


@dataclass(frozen=True, kw_only=True)
class EntitySource(_Json):
    """A passage that mentions an entity, or is `about` it. `excerpt` is the start of its text."""

    document_id: str
    passage_id: str
    title: str
    page: int | None
    about: bool
    excerpt: str
    date: str | None = None
    start: int = 0
    end: int = 0


@dataclass(frozen=True, kw_only=True)
class EntityDetail(_Json):
    """A page of an entity's neighbours, facts and sources. `totals` has the full length of each."""

    id: str
    name: str
    type: str | None
    aliases: list[str] = field(default_factory=list)
    synonyms: list[Neighbour]
    neighbours: list[Neighbour]
    facts: list[EntityFact]
    sources: list[EntitySource]
    totals: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class Join(_Json):
    """One way between two entities, and its passages. `entity` is where it meets; `None` if one passage holds both."""

    entity: str | None
    entity_id: str | None
    score: float
    path: list[PathStep]
    evidence: list[Hit]


@dataclass(frozen=True, kw_only=True)
class Connection(_Json):
    """`a` and `b` are the names of the entities that were found."""

    a: str
    b: str
    revision: str
    results: list[Join]


@dataclass(frozen=True, kw_only=True)
class DocumentInfo(_Json):
    id: str
    title: str
    source: str
    metadata: dict[str, Any]
    date: str | None = None


@dataclass(frozen=True, kw_only=True)
class DocumentReference(_Json):
    """The document `document_id` cites, requires or replaces `target_id`, as the passage says."""

    document_id: str
    target_id: str
    relation: str
    passage_id: str


@dataclass(frozen=True, kw_only=True)
class StoredDocument(DocumentInfo):
    """`characters` is the length of its whole text, of which `text` may be a part."""

    text: str
    characters: int = 0
    superseded_by: list[str] = field(default_factory=list)
    references: list[DocumentReference] = field(default_factory=list)
    referenced_by: list[DocumentReference] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class DocumentPage(_Json):
    """Give `next` as `after` for the following page. It is `None` on the last. `counts` are by value of `count_by`."""

    documents: list[DocumentInfo]
    next: str | None
    total: int = 0
    counts: dict[str, int] | None = None
    reason: str | None = None

    _absent_if_none = ("counts", "reason")


@dataclass(frozen=True, kw_only=True)
class Topic(_Json):
    """`size` counts its passages. `entities` are names, `documents` has the most typical first, `children` are ids."""

    id: str
    label: str
    size: int
    entities: list[str]
    documents: list[str]
    children: list[str]


@dataclass(frozen=True, kw_only=True)
class Summary(_Json):
    """`results` are the passages that its sentences cite. `reader` is the model that wrote some of them, if any.

    `warnings` say where a model failed, and sentences were quoted instead. A profile has its `entity`.
    """

    title: str
    sentences: list[Sentence]
    results: list[Hit]
    revision: str
    reader: str | None
    llm_calls: int
    warnings: list[Notice]
    entity: EntityMatch | None = None
    reason: str | None = None

    _absent_if_none = ("entity", "reason")


@dataclass(frozen=True, kw_only=True)
class Evaluation(_Json):
    """`modes` has each mode's figures, or its rows of coverage. A share has `mean`, `low` and `high`."""

    dataset: str
    split: str | None
    collection: str
    reader: str | None = None
    questions: int
    modes: dict[str, Any]

    _absent_if_none = ("reader",)


@dataclass(frozen=True, kw_only=True)
class Calibrated(_Json):
    """`best_level` is the highest `coverage` that can be asked for, of "passages" and of "answers"; and
    the highest "precision".
    """

    collection: str
    mode: str
    questions: int
    best_level: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class TrainedRouter(_Json):
    """A report on each step that it may skip. `file` is `None` if the collection keeps the router."""

    decisions: dict[str, Any]
    file: str | None


@dataclass(frozen=True, kw_only=True)
class TrainedTokens(_Json):
    """`validation` has the loss of the held-out questions by step, for this run's part."""

    file: str
    base_model: str
    tokens: int
    steps: int
    resumed_at: int
    validation: dict[int, float]
