"""The bodies of requests, and those of answers that are no result of the library."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from graphsvc.options.search import MAX_QUESTION_CHARACTERS, MAX_RESULTS, MAX_ROUNDS
from graphsvc.results import CollectionInfo, EntityMatch, IndexResult, Mode, SearchResult
from graphsvc_core.settings import MAX_COLLECTION_NAME
from graphsvc_core.stores.jobs import Status

MAX_BATCH = 100

CollectionName = Annotated[str, Field(min_length=1, max_length=MAX_COLLECTION_NAME)]
Text = Annotated[str, Field(min_length=1, max_length=MAX_QUESTION_CHARACTERS)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class SearchOptions(_Request):
    k: Annotated[int, Field(ge=1, le=MAX_RESULTS, description="How many passages to return.")] = 5
    mode: Annotated[Mode | None, Field(description="`auto` unless given.")] = None
    collection: Annotated[CollectionName | None, Field(description="The service's own unless given.")] = None
    filter: Annotated[
        dict[str, Any] | None,
        Field(
            description='On id, source and metadata. A value, a list of values, or a range with "gte" and "lte".',
            examples=[{"team": ["a", "b"], "year": {"gte": 2020}}],
        ),
    ] = None
    coverage: Annotated[
        float | None, Field(gt=0, lt=1, description="In place of k: enough passages for this share of questions.")
    ] = None
    mentions: Annotated[bool, Field(description="Mark the entities in each passage's text.")] = False


class SearchRequest(SearchOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{"question": "Who built the Winter Heron?", "k": 5}]})

    question: Text


class RouteRequest(SearchRequest):
    allow_direct: Annotated[bool, Field(description="The reader may answer from its own knowledge.")] = False


class AskRequest(RouteRequest):
    iterative: Annotated[bool, Field(description="Search again with each step of the reader's reasoning.")] = False
    rounds: Annotated[int | None, Field(ge=1, le=MAX_ROUNDS, description="The most searches; 3 unless given.")] = None
    stream: Annotated[bool, Field(description="Send server-sent events.")] = False


class NamedQuestion(_Request):
    id: str | None = None
    question: str


class BatchRequest(SearchOptions):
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
    ids: Annotated[list[str], Field(min_length=1, max_length=MAX_RESULTS)]
    collection: CollectionName | None = None


class UploadForm(_Request):
    """The fields beside the files."""

    collection: CollectionName | None = None
    source: Annotated[
        str | None, Field(max_length=200, description="The first part of ids; `uploads` unless given.")
    ] = None
    metadata: Annotated[str | None, Field(description="A JSON object, added to every document.")] = None
    id_field: str | None = None
    title_field: str | None = None
    text_field: str | None = None
    id_prefix: str = ""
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
    query: str
    entities: list[EntityMatch]


class CollectionList(BaseModel):
    """`default` is the one that a request means if it names none."""

    collections: list[CollectionInfo]
    default: str
    writable: bool
    answers: Annotated[bool, Field(description="Whether the service has a reader.")]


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
