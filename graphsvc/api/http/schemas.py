"""The bodies of requests, and those of answers that are no result of the library."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, create_model

from graphsvc.explore.metadata import MetadataKey
from graphsvc.options.declaring import Options, declared
from graphsvc.options.exploring import SummaryOptions
from graphsvc.options.fields import schema_parameters
from graphsvc.options.files import UploadOptions
from graphsvc.options.filters import Filter
from graphsvc.options.search import (
    MAX_BATCH,
    MAX_QUESTION_CHARACTERS,
    MAX_RESULTS,
    AskOptions,
    RouteOptions,
    SearchOptions,
)
from graphsvc.results import CollectionInfo, CurationStatement, EntityMatch, IndexResult, SearchResult, Topic
from graphsvc_core.settings import MAX_COLLECTION_NAME
from graphsvc_core.stores.jobs import Status

_M = TypeVar("_M", bound=BaseModel)
_O = TypeVar("_O", bound=Options)

CollectionName = Annotated[str, Field(min_length=1, max_length=MAX_COLLECTION_NAME)]
Text = Annotated[str, Field(min_length=1, max_length=MAX_QUESTION_CHARACTERS)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    def options(self, record: type[_O]) -> _O:
        return record(**{own.name: getattr(self, own.name) for own in declared(record)})


def _with(record: type[Options]) -> Callable[[type[_M]], type[_M]]:
    """Gives a model a field for each option that it does not have itself."""

    def extend(model: type[_M]) -> type[_M]:
        new = [each for each in schema_parameters(record) if each.name not in model.model_fields]
        fields: dict[str, Any] = {each.name: (each.annotation, each.default) for each in new}
        return create_model(model.__name__, __base__=model, __doc__=model.__doc__, **fields)

    return extend


@_with(SearchOptions)
class Searching(_Request):
    collection: Annotated[CollectionName | None, Field(description="The service's own unless given.")] = None


class SearchRequest(Searching):
    model_config = ConfigDict(json_schema_extra={"examples": [{"question": "Who built the Winter Heron?", "k": 5}]})

    question: Text


@_with(RouteOptions)
class RouteRequest(SearchRequest):
    """Of a search's options, only `filter` counts."""


@_with(AskOptions)
class AskRequest(SearchRequest):
    stream: Annotated[bool, Field(description="Send server-sent events.")] = False


class NamedQuestion(_Request):
    id: str | None = None
    question: str


class BatchRequest(Searching):
    questions: Annotated[list[str | NamedQuestion], Field(min_length=1, max_length=MAX_BATCH)]


class Record(BaseModel):
    """Without an id, a document is known by a hash of its content. Other fields count as metadata."""

    id: str | int | None = None
    title: str | None = None
    text: str
    metadata: dict[str, Any] | None = None


class DocumentsRequest(_Request):
    documents: Annotated[list[Any], Field(min_length=1, json_schema_extra={"items": Record.model_json_schema()})]
    collection: CollectionName | None = None
    source: Annotated[str | None, Field(max_length=200)] = None
    metadata: Annotated[dict[str, Any] | None, Field(description="Added to every document.")] = None


class DeletionRequest(_Request):
    """With both `ids` and a `filter`, only those that pass are removed."""

    ids: Annotated[list[str], Field(max_length=MAX_RESULTS)] = []
    filter: Filter | None = None
    max_delete: Annotated[float, Field(ge=0, le=1)] | None = None
    collection: CollectionName | None = None


class FileNames(_Request):
    names: Annotated[list[str], Field(max_length=MAX_RESULTS)]


class UploadedRequest(FileNames):
    collection: CollectionName | None = None


class UpdateRequest(_Request):
    metadata: Annotated[dict[str, Any], Field(min_length=1, description="The keys to set; null unsets one.")]
    collection: CollectionName | None = None


class UpdatesRequest(UpdateRequest):
    ids: Annotated[list[str], Field(min_length=1, max_length=MAX_RESULTS)]


@_with(UploadOptions)
class UploadForm(_Request):
    """The fields beside the files."""

    collection: CollectionName | None = None
    source: Annotated[
        str | None, Field(max_length=200, description="The first part of ids; `uploads` unless given.")
    ] = None
    metadata: Annotated[str | None, Field(description="A JSON object, added to every document.")] = None
    folder: Annotated[
        str | None,
        Field(description="A JSON object: the `host`, `path` and `inode` of the files' folder, and `whole`."),
    ] = None


class UploadFolder(_Request):
    """Where an upload's files lie, so that later ones from there replace them. `whole`: the folder was given."""

    host: Annotated[str, Field(max_length=300)]
    path: Annotated[str, Field(min_length=1, max_length=4096)]
    inode: int = 0
    whole: bool = True


class Problem(BaseModel):
    code: str
    message: str
    retryable: bool


class Error(BaseModel):
    error: Problem


class FailedQuestion(Error):
    id: str | None


class BatchResult(BaseModel):
    """In the order of the questions. One that fails has an error in its place."""

    results: list[SearchResult | FailedQuestion]


class EntityList(BaseModel):
    query: str | None
    entities: list[EntityMatch]


class TopicList(BaseModel):
    topics: list[Topic]


@_with(SummaryOptions)
class SummaryRequest(_Request):
    """With no document, entity or topic, it is of the whole collection."""

    collection: CollectionName | None = None


class CurationRequest(_Request):
    """`value` is the type for `type`, the new name for `rename`, and the predicate for `remove-fact`."""

    action: Literal["merge", "split", "hide", "type", "rename", "remove-fact"]
    names: Annotated[list[str], Field(min_length=1, max_length=2)]
    value: str | None = None
    collection: Annotated[str | None, Field(min_length=1, max_length=MAX_COLLECTION_NAME)] = None


class CurationList(BaseModel):
    statements: list[CurationStatement]
    total: int


class MetadataKeys(BaseModel):
    keys: list[MetadataKey]


class CollectionList(BaseModel):
    """`default` is the one that a request means if it names none."""

    collections: list[CollectionInfo]
    default: str
    writable: bool
    answers: Annotated[bool, Field(description="Whether the service has a reader.")]
    answers_freely: Annotated[bool, Field(description="Whether that is `span`, which calls no LLM.")]


class JobProgress(BaseModel):
    stage: str
    share: float | None


class Job(BaseModel):
    """A job is `done` also if some of its items failed: `result.failed` lists them."""

    id: str
    collection: str
    status: Status
    created: str
    progress: JobProgress | None = None
    result: IndexResult | None = None
    warnings: list[str] = []
    error: Problem | None = None


class JobList(BaseModel):
    jobs: list[Job]


class Readiness(BaseModel):
    """`degraded`: the store is down, and searches are answered from snapshots."""

    status: Literal["ready", "degraded"]
    store: Literal["up", "down"]
