"""The options of looking at entities, facts and documents."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from graphsvc.options.declaring import Option, Options
from graphsvc.options.search import MAX_RESULTS, FilterOption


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
    filter: FilterOption = None
    limit: Annotated[int, Option("How many facts to list.", (1, MAX_RESULTS), "N")] = 100
    offset: Annotated[int, Option("How many to pass over.", (0, 100_000_000), "N")] = 0


@dataclass(frozen=True, kw_only=True)
class DocumentsOptions(Options):
    after: Annotated[str, Option("The `next` of the page before.", metavar="ID", shown_default=False)] = ""
    limit: Annotated[int, Option("How many documents to list.", (1, MAX_RESULTS), "N")] = 100
    filter: FilterOption = None
    count_by: Annotated[str | None, Option("Also count them by this metadata key, or source.", metavar="KEY")] = None
