"""The options of looking at entities, facts, documents, topics and summaries."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from graphsvc.options.declaring import WITH_LLM, Option, Options
from graphsvc.options.search import MAX_RESULTS, AsOfOption, FilterOption
from graphsvc_core.errors import UsageError


@dataclass(frozen=True)
class EntitiesOptions(Options):
    query: str | None = None
    k: Annotated[int, Option("How many entities to list.", (1, MAX_RESULTS), "N", flag="-k")] = 10
    _: KW_ONLY
    type: Annotated[str | None, Option("Only those of this type, such as person.", metavar="TYPE")] = None
    filter: FilterOption = None


@dataclass(frozen=True, kw_only=True)
class EntityOptions(Options):
    limit: Annotated[int, Option("The most neighbours, facts and sources.", (1, MAX_RESULTS), "N")] = 20
    offset: Annotated[int, Option("How many of each to pass over.", (0, 100_000), "N")] = 0
    filter: FilterOption = None


@dataclass(frozen=True, kw_only=True)
class FactsOptions(Options):
    subject: Annotated[str | None, Option("An entity's name, alias or id.", metavar="NAME")] = None
    predicate: Annotated[str | None, Option("Words that the predicate has, with any ending.", metavar="WORDS")] = None
    object: Annotated[str | None, Option("An entity's name, alias or id.", metavar="NAME")] = None
    relation: Annotated[str | None, Option("A relation of the collection's schema.", metavar="NAME")] = None
    filter: FilterOption = None
    as_of: AsOfOption = None
    limit: Annotated[int, Option("How many facts to list.", (1, MAX_RESULTS), "N")] = 100
    offset: Annotated[int, Option("How many to pass over.", (0, 100_000_000), "N")] = 0


@dataclass(frozen=True)
class ConnectOptions(Options):
    k: Annotated[int, Option("How many ways to show.", (1, MAX_RESULTS), "N", flag="-k")] = 5
    _: KW_ONLY
    filter: FilterOption = None


@dataclass(frozen=True, kw_only=True)
class DocumentOptions(Options):
    filter: FilterOption = None
    start: Annotated[int, Option("The character at which the text begins.", (0, 1 << 40))] = 0
    length: Annotated[int | None, Option("The most characters; all unless given.", (0, 1 << 40))] = None
    limit: Annotated[int | None, Option("The most references each way; all unless given.", (0, 1 << 40))] = None


@dataclass(frozen=True, kw_only=True)
class DocumentsOptions(Options):
    after: Annotated[str, Option("The `next` of the page before.", metavar="ID", shown_default=False)] = ""
    limit: Annotated[int, Option("How many documents to list.", (1, MAX_RESULTS), "N")] = 100
    filter: FilterOption = None
    count_by: Annotated[str | None, Option("Also count them by this metadata key, or source.", metavar="KEY")] = None
    sort: Annotated[
        str | None, Option("Order them by date, title or a metadata key; -KEY puts the greatest first.", metavar="KEY")
    ] = None


@dataclass(frozen=True)
class TopicsOptions(Options):
    topic: str | None = None
    _: KW_ONLY
    filter: FilterOption = None


@dataclass(frozen=True, kw_only=True)
class SummaryOptions(Options):
    """With no document, entity or topic, it is of the whole collection."""

    document: Annotated[str | None, Option("A document's id.", metavar="ID")] = None
    entity: Annotated[str | None, Option("An entity's name, alias or id.", metavar="NAME")] = None
    topic: Annotated[str | None, Option("A topic's id or label.", metavar="TOPIC")] = None
    filter: FilterOption = None
    words: Annotated[int, Option("The most words.", (20, 2000), "N")] = 300
    max_tokens: Annotated[
        int | None, Option("Spend no more tokens; what is left is quoted.", (0, None), "N", panel=WITH_LLM)
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if sum(subject is not None for subject in (self.document, self.entity, self.topic)) > 1:
            raise UsageError("A summary is of one thing. Give a document, an entity or a topic, or none of them.")
