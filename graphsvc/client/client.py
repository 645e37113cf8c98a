"""`Client`: a collection behind the HTTP service, with the methods and results of `KnowledgeGraph`."""

import builtins
import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self
from urllib.parse import quote

import httpx2

from graphsvc.client import connection
from graphsvc.client.connection import error_of, typed
from graphsvc.client.uploads import Uploads, joined, parts_of
from graphsvc.curation import Curation
from graphsvc.listener import Listener
from graphsvc.options.declaring import Options, declared
from graphsvc.options.exploring import (
    ConnectOptions,
    DocumentOptions,
    DocumentsOptions,
    EntitiesOptions,
    EntityOptions,
    FactsOptions,
    SummaryOptions,
    TopicsOptions,
)
from graphsvc.options.files import FolderOptions, Paths
from graphsvc.options.filters import Filter
from graphsvc.options.search import (
    MAX_BATCH,
    MAX_BATCH_RESULTS,
    AskOptions,
    RouteOptions,
    SearchOptions,
    checked_question,
    checked_questions,
)
from graphsvc.options.updating import checked_changes
from graphsvc.results import (
    AskResult,
    CollectionInfo,
    Connection,
    CurationStatement,
    DocumentPage,
    EntityDetail,
    EntityMatch,
    FactPage,
    IndexResult,
    Round,
    RouteResult,
    SearchResult,
    Stats,
    StoredDocument,
    Summary,
    Topic,
)
from graphsvc_core import errors
from graphsvc_core.signatures import taking
from graphsvc_core.text.tokens import storable
from graphsvc_ingest.readers.records import as_id, as_ids, plain

_BODY_BYTES = 500_000  # half of what a body may have that is no upload
_LONG_SECONDS = 900.0  # for a summary, which a slow model may write


class Client:
    """`add` and `index` wait for their jobs. Threads may share a client.

    With no `api_key`, it uses the one that this user's own `graphsvc serve` has made.
    """

    def __init__(
        self, url: str, api_key: str | None = None, *, collection: str | None = None, timeout: float = 60
    ) -> None:
        self._service = connection.Connection(url, api_key, collection, timeout)
        self._call = self._service.call

    def add(
        self,
        documents: Iterable[Mapping[str, Any] | str] | Mapping[str, Any] | str,
        *,
        source: str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> IndexResult:
        """Index records or strings. One with a known id replaces that document; one that is unusable is listed."""
        records = [documents] if isinstance(documents, str | Mapping) else documents
        return Uploads(self._service).add(records, source, metadata)

    @taking(FolderOptions)
    def index(self, paths: Paths, options: FolderOptions) -> IndexResult:
        """Upload this machine's files and folders. They get the ids that `KnowledgeGraph.index` would give them."""
        return Uploads(self._service).index(paths, options)

    @taking(SearchOptions)
    def search(self, question: str, options: SearchOptions) -> SearchResult:
        return typed(SearchResult, self._call("POST", "search", json=_question(question, options)))

    @taking(SearchOptions)
    def search_many(self, questions: Iterable[str], options: SearchOptions) -> list[SearchResult]:
        """In as few requests as the service's limits allow."""
        most = min(MAX_BATCH, MAX_BATCH_RESULTS // options.k)
        results = []
        for part in parts_of(
            ((text, len(json.dumps(text))) for text in checked_questions(questions)), _BODY_BYTES, most
        ):
            for row in self._call("POST", "search/batch", json={"questions": part, **_given(options)})["results"]:
                if "error" in row:
                    raise error_of(row["error"])
                results.append(typed(SearchResult, row))
        return results

    @taking(AskOptions)
    def ask(self, question: str, options: AskOptions) -> AskResult:
        """The service's own reader answers."""
        listener = options.listener or Listener()
        # Always a stream, whose signs of life keep a slow reader from passing for a service that is down.
        with self._service.response("POST", "ask", json={**_question(question, options), "stream": True}) as response:
            for event in httpx2.EventSource(response, max_event_size=None):
                match event.event:
                    case "round":
                        listener.round(typed(Round, event.json()))
                    case "passages":
                        listener.passages(typed(SearchResult, event.json()))
                    case "text":
                        listener.text(json.loads(event.data)["text"])
                    case "result":
                        return typed(AskResult, event.json())
                    case "error":
                        raise error_of(json.loads(event.data)["error"])
        raise errors.ServiceUnavailableError(f"{self._service.where} stopped in the middle of an answer.")

    @taking(RouteOptions)
    def route(self, question: str, options: RouteOptions) -> RouteResult:
        return typed(RouteResult, self._call("POST", "route", json=_question(question, options)))

    @taking(EntitiesOptions)
    def entities(self, options: EntitiesOptions) -> list[EntityMatch]:
        asked = {"limit" if name == "k" else name: value for name, value in _query(options).items()}
        asked |= {} if options.query is None else {"q": options.query}
        return [typed(EntityMatch, row) for row in self._call("GET", "entities", asked)["entities"]]

    @taking(FactsOptions)
    def facts(self, options: FactsOptions) -> FactPage:
        return typed(FactPage, self._call("GET", "facts", _query(options)))

    @property
    def curation(self) -> Curation:
        return _RemoteCuration(self._call)

    @taking(EntityOptions)
    def entity(self, name: str, options: EntityOptions) -> EntityDetail:
        return typed(EntityDetail, self._call("GET", f"entities/{_segment(name)}", _query(options)))

    @taking(TopicsOptions)
    def topics(self, options: TopicsOptions) -> list[Topic]:
        asked = _query(options) | ({} if options.topic is None else {"topic": options.topic})
        return [typed(Topic, row) for row in self._call("GET", "topics", asked, timeout=_LONG_SECONDS)["topics"]]

    @taking(SummaryOptions)
    def summarize(self, options: SummaryOptions) -> Summary:
        """The service's own reader writes, if it has one that can."""
        return typed(Summary, self._call("POST", "summarize", json=_given(options), timeout=_LONG_SECONDS))

    @taking(ConnectOptions)
    def connect(self, a: str, b: str, options: ConnectOptions) -> Connection:
        return typed(Connection, self._call("GET", "connect", {"a": a, "b": b, **_query(options)}))

    @taking(DocumentsOptions)
    def documents(self, options: DocumentsOptions) -> DocumentPage:
        return typed(DocumentPage, self._call("GET", "documents", _query(options)))

    @taking(DocumentOptions)
    def document(self, id: str, options: DocumentOptions) -> StoredDocument:
        return typed(StoredDocument, self._call("GET", f"documents/{_segment(as_id(id))}", _query(options)))

    def update(self, ids: Iterable[str] | str, metadata: Mapping[str, Any]) -> IndexResult:
        """Lay metadata over the documents' own; `None` unsets a key. An unknown id is listed as failed."""
        checked_changes(metadata)
        return self._change("update", ids, metadata=plain(metadata))

    def delete(
        self, ids: Iterable[str] | str = (), *, filter: Filter | None = None, max_delete: float | None = None
    ) -> IndexResult:
        """An unknown id is listed as failed. A `filter` removes those that pass it, under the deletion guard."""
        if filter is None:
            return self._change("delete", ids)
        body = {"ids": as_ids(ids), "filter": filter, "max_delete": max_delete}
        return typed(IndexResult, self._call("POST", "documents/delete", json=body))

    def stats(self) -> Stats:
        return typed(Stats, self._call("GET", "stats"))

    def collections(self) -> list[CollectionInfo]:
        return [typed(CollectionInfo, row) for row in self._call("GET", "collections")["collections"]]

    def close(self) -> None:
        self._service.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _change(self, action: str, ids: Iterable[str] | str, **body: Any) -> IndexResult:
        parts = parts_of(((id, len(json.dumps(id))) for id in as_ids(ids)), _BODY_BYTES)
        answers = (self._call("POST", f"documents/{action}", json={"ids": part, **body}) for part in parts)
        return joined([typed(IndexResult, answer) for answer in answers], [])


class _RemoteCuration(Curation):
    def __init__(self, call: Callable[..., Any]) -> None:
        self._call = call

    def state(self, action: str, names: builtins.list[str], value: str | None = None) -> CurationStatement:
        body = {"action": action, "names": names, "value": value}
        return typed(CurationStatement, self._call("POST", "curation", json=body))

    def list(self) -> builtins.list[CurationStatement]:
        return [typed(CurationStatement, row) for row in self._call("GET", "curation")["statements"]]

    def undo(self, id: str) -> CurationStatement:
        return typed(CurationStatement, self._call("DELETE", f"curation/{_segment(id)}"))


def _given(options: Options) -> dict[str, Any]:
    """Those that differ from their defaults, so that a service that is one release behind takes the request."""
    values = ((own, getattr(options, own.name)) for own in declared(type(options)))
    return {own.name: plain(value) for own, value in values if value != own.default}


def _question(question: str, options: Options) -> dict[str, Any]:
    return {"question": checked_question(question), **_given(options)}


def _query(options: Options) -> dict[str, Any]:
    return {name: json.dumps(value) if name == "filter" else value for name, value in _given(options).items()}


def _segment(text: str) -> str:
    """Dots too, or an id of ".." would be taken for a step up."""
    return quote(storable(text), safe="").replace(".", "%2E")
