"""`Client`: a collection behind the HTTP service, with the methods and results of `KnowledgeGraph`."""

import builtins
import json
import logging
import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import quote

import httpx2
from pydantic import TypeAdapter

from graphsvc.curation import Curation
from graphsvc.listener import Listener
from graphsvc.options.declaring import Options, declared
from graphsvc.options.exploring import (
    DocumentsOptions,
    EntitiesOptions,
    EntityOptions,
    FactsOptions,
    SummaryOptions,
    TopicsOptions,
)
from graphsvc.options.files import FolderOptions, Paths, UploadOptions
from graphsvc.options.search import (
    MAX_BATCH,
    MAX_BATCH_RESULTS,
    AskOptions,
    RouteOptions,
    SearchOptions,
    checked_question,
    checked_questions,
)
from graphsvc.own_keys import running_here
from graphsvc.results import (
    AskResult,
    CollectionInfo,
    Connection,
    CurationStatement,
    DocumentPage,
    EntityDetail,
    EntityMatch,
    FactPage,
    Failure,
    IndexResult,
    Round,
    RouteResult,
    SearchResult,
    Skipped,
    Stats,
    StoredDocument,
    Summary,
    Topic,
)
from graphsvc_core import errors
from graphsvc_core.loopback import is_here
from graphsvc_core.signatures import taking
from graphsvc_core.text.tokens import storable
from graphsvc_ingest.outcome import Outcome
from graphsvc_ingest.plan.tasks import document_mark, repeated_id
from graphsvc_ingest.readers.folders import File, Gap, Listing, find_files, require_files, skips_picture
from graphsvc_ingest.readers.records import ReadOptions, as_id, plain, read_records

_T = TypeVar("_T")

_PART_BYTES = 20_000_000  # of one upload, well under the service's default limit
_PART_ITEMS = 1000
_BODY_BYTES = 500_000  # half of what a body may have that is no upload
_POLL_SECONDS = 0.2
_PATIENCE_SECONDS = 60.0  # for a service that restarts under a job
_LONG_SECONDS = 900.0  # for a summary, which a slow model may write
_ERRORS = {
    kind.code: kind
    for kind in reversed(vars(errors).values())
    if isinstance(kind, type) and issubclass(kind, errors.GraphsvcError)
}

log = logging.getLogger("graphsvc")


class Client:
    """`add` and `index` wait for their jobs. Threads may share a client.

    With no `api_key`, it uses the one that this user's own `graphsvc serve` has made.
    """

    def __init__(
        self, url: str, api_key: str | None = None, *, collection: str | None = None, timeout: float = 60
    ) -> None:
        key = (api_key or "").strip()
        if not url.startswith(("http://", "https://")) or not (key.isascii() and key.isprintable()):
            raise errors.UsageError("A service's URL begins with http:// or https://, and its key is printable ASCII.")
        # A client with a transport of its own takes no proxy from the environment.
        direct = httpx2.HTTPTransport() if is_here(httpx2.URL(url).host) else None
        self._http = httpx2.Client(base_url=url, timeout=timeout, transport=direct)
        self._http.event_hooks = {"request": [partial(_add_key, key)]}
        self._collection = collection
        self._where = f"The service at {self._http.base_url.netloc.decode()}"

    def add(
        self,
        documents: Iterable[Mapping[str, Any] | str] | Mapping[str, Any] | str,
        *,
        source: str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> IndexResult:
        """Index records or strings. One with a known id replaces that document; one that is unusable is listed."""
        records = [documents] if isinstance(documents, str | Mapping) else documents
        failed: list[Failure] = []

        def usable() -> Iterator[tuple[dict[str, Any], int]]:
            marks: dict[str, str] = {}  # the service sees only one part at a time
            for read, place, _ in read_records(records, ReadOptions(source, metadata or {})).items:
                if isinstance(read, Failure):
                    failed.append(read)
                elif marks.setdefault(read.id, mark := document_mark(read)) != mark:
                    failed.append(repeated_id(read.id, place))
                else:
                    record = {"id": read.id, "title": read.title, "text": read.text, "metadata": read.metadata}
                    yield record, len(json.dumps(record))

        def body(part: list[dict[str, Any]]) -> dict[str, Any]:
            return {"json": {"documents": part, "source": source}}

        results = [result for part in _parts(usable()) for result in self._send(part, body, itemgetter("id"), failed)]
        return self._joined(results, failed)

    @taking(FolderOptions)
    def index(self, paths: Paths, options: FolderOptions) -> IndexResult:
        """Upload this machine's files and folders. They get the ids that `KnowledgeGraph.index` would give them."""
        given = [paths] if isinstance(paths, str | os.PathLike) else paths
        listings = find_files([Path(path).expanduser() for path in given], follow_links=options.follow_links)
        require_files(listings)
        fields = options.values(UploadOptions) | {"metadata": json.dumps(plain(options.metadata or {}))}
        source = options.source
        results: list[IndexResult] = []
        failed: list[Failure] = []
        for folder, group in groupby(listings, _folder_of):
            for part in _parts(_contents(group, ReadOptions(ocr=options.ocr))):
                form = partial(_form, {**fields, "folder": folder})
                results += self._send(part, form, lambda item: f"{source or item[0].source}/{item[0].name}", failed)
        gaps = {f"{source or listing.name}/{gap.name}": gap for listing in listings for gap in listing.gaps}
        skipped = [Skipped(id, gap.cause) for id, gap in gaps.items() if not gap.code]
        Outcome(skipped=skipped).announce()
        failed += [gap.failure(id) for id, gap in gaps.items() if gap.code]
        skipped += [each for result in results for each in result.skipped]
        return replace(self._joined(results, failed), skipped=skipped)

    @taking(SearchOptions)
    def search(self, question: str, options: SearchOptions) -> SearchResult:
        return _typed(SearchResult, self._call("POST", "search", json=_question(question, options)))

    @taking(SearchOptions)
    def search_many(self, questions: Iterable[str], options: SearchOptions) -> list[SearchResult]:
        """In as few requests as the service's limits allow."""
        most, results = min(MAX_BATCH, MAX_BATCH_RESULTS // options.k), []
        for part in _parts(((text, len(json.dumps(text))) for text in checked_questions(questions)), _BODY_BYTES, most):
            for row in self._call("POST", "search/batch", json={"questions": part, **_given(options)})["results"]:
                if "error" in row:
                    raise _error(row["error"])
                results.append(_typed(SearchResult, row))
        return results

    @taking(AskOptions)
    def ask(self, question: str, options: AskOptions) -> AskResult:
        """The service's own reader answers."""
        listener = options.listener or Listener()
        # Always a stream, whose signs of life keep a slow reader from passing for a service that is down.
        with self._response("POST", "ask", json={**_question(question, options), "stream": True}) as response:
            for event in httpx2.EventSource(response, max_event_size=None):
                match event.event:
                    case "round":
                        listener.round(_typed(Round, event.json()))
                    case "passages":
                        listener.passages(_typed(SearchResult, event.json()))
                    case "text":
                        listener.text(json.loads(event.data)["text"])
                    case "result":
                        return _typed(AskResult, event.json())
                    case "error":
                        raise _error(json.loads(event.data)["error"])
        raise errors.ServiceUnavailableError(f"{self._where} stopped in the middle of an answer.")

    @taking(RouteOptions)
    def route(self, question: str, options: RouteOptions) -> RouteResult:
        return _typed(RouteResult, self._call("POST", "route", json=_question(question, options)))

    @taking(EntitiesOptions)
    def entities(self, options: EntitiesOptions) -> list[EntityMatch]:
        asked = {"limit" if name == "k" else name: value for name, value in _query(options).items()}
        asked |= {} if options.query is None else {"q": options.query}
        return [_typed(EntityMatch, row) for row in self._call("GET", "entities", asked)["entities"]]

    @taking(FactsOptions)
    def facts(self, options: FactsOptions) -> FactPage:
        return _typed(FactPage, self._call("GET", "facts", _query(options)))

    @property
    def curation(self) -> Curation:
        return _RemoteCuration(self._call)

    @taking(EntityOptions)
    def entity(self, name: str, options: EntityOptions) -> EntityDetail:
        return _typed(EntityDetail, self._call("GET", f"entities/{_segment(name)}", _query(options)))

    @taking(TopicsOptions)
    def topics(self, options: TopicsOptions) -> list[Topic]:
        asked = _query(options) | ({} if options.topic is None else {"topic": options.topic})
        return [_typed(Topic, row) for row in self._call("GET", "topics", asked, timeout=_LONG_SECONDS)["topics"]]

    @taking(SummaryOptions)
    def summarize(self, options: SummaryOptions) -> Summary:
        """The service's own reader writes, if it has one that can."""
        return _typed(Summary, self._call("POST", "summarize", json=_given(options), timeout=_LONG_SECONDS))

    def connect(self, a: str, b: str, k: int = 5) -> Connection:
        return _typed(Connection, self._call("GET", "connect", {"a": a, "b": b, "k": k}))

    @taking(DocumentsOptions)
    def documents(self, options: DocumentsOptions) -> DocumentPage:
        return _typed(DocumentPage, self._call("GET", "documents", _query(options)))

    def document(self, id: str) -> StoredDocument:
        return _typed(StoredDocument, self._call("GET", f"documents/{_segment(as_id(id))}"))

    def delete(self, ids: Iterable[str] | str) -> IndexResult:
        """An unknown id is listed as failed."""
        wanted = dict.fromkeys(storable(as_id(id)) for id in ([ids] if isinstance(ids, str) else ids))
        parts = _parts(((id, len(json.dumps(id))) for id in wanted), _BODY_BYTES)
        results = [_typed(IndexResult, self._call("POST", "documents/delete", json={"ids": part})) for part in parts]
        return self._joined(results, [])

    def stats(self) -> Stats:
        return _typed(Stats, self._call("GET", "stats"))

    def collections(self) -> list[CollectionInfo]:
        return [_typed(CollectionInfo, row) for row in self._call("GET", "collections")["collections"]]

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _send(
        self,
        part: list[_T],
        body: Callable[[list[_T]], dict[str, Any]],
        id_of: Callable[[_T], str],
        failed: list[Failure],
    ) -> list[IndexResult]:
        """A part that is past the service's limit is sent in halves."""
        try:
            return [self._job(**body(part))]
        except errors.TooLargeError as error:
            if len(part) == 1:
                failed.append(Failure(id_of(part[0]), error.code, f"{id_of(part[0])}: {error}"))
                return []
        halves = part[: len(part) // 2], part[len(part) // 2 :]
        return [result for half in halves for result in self._send(half, body, id_of, failed)]

    def _job(self, **body: Any) -> IndexResult:
        job, heard = self._call("POST", "documents", **body), time.monotonic()
        while job["status"] in ("queued", "running"):
            time.sleep(_POLL_SECONDS)
            try:
                job, heard = self._call("GET", f"jobs/{job['id']}"), time.monotonic()
            except errors.GraphsvcError as error:
                if not error.retryable or time.monotonic() - heard > _PATIENCE_SECONDS:
                    raise
        if job["error"]:
            raise _error(job["error"])
        for warning in job["warnings"]:
            log.warning("%s", warning)
        return _typed(IndexResult, job["result"])

    def _joined(self, results: Sequence[IndexResult], failed: list[Failure]) -> IndexResult:
        usage = Counter[str]()
        for result in results:
            usage.update(result.usage)
        counts = ("added", "updated", "unchanged", "deleted")
        return IndexResult(
            **{name: sum(getattr(result, name) for result in results) for name in counts},  # type: ignore[arg-type]
            failed=[*failed, *(failure for result in results for failure in result.failed)],
            usage=dict(usage),
            revision=results[-1].revision if results else "",
            warnings=[warning for result in results for warning in result.warnings],
        )

    def _call(self, method: str, path: str, query: Mapping[str, Any] | None = None, **body: Any) -> Any:
        with self._response(method, path, query, **body) as response:
            try:
                return json.loads(response.read())
            except ValueError:
                raise self._refusal(response) from None

    @contextmanager
    def _response(
        self, method: str, path: str, query: Mapping[str, Any] | None = None, **body: Any
    ) -> Iterator[httpx2.Response]:
        parameters = {**(query or {}), **({"collection": self._collection} if self._collection else {})}
        try:
            with self._http.stream(method, f"v1/{path}", params=parameters, **body) as response:
                if not response.is_success:
                    raise self._refusal(response)
                yield response
        except httpx2.TransportError as error:
            raise errors.ServiceUnavailableError(
                f"{self._where} cannot be reached ({type(error).__name__})."
            ) from error

    def _refusal(self, response: httpx2.Response) -> errors.GraphsvcError:
        try:
            return _error(json.loads(response.read())["error"])
        except (ValueError, LookupError, TypeError):
            kind = errors.ServiceUnavailableError if response.is_server_error else errors.GraphsvcError
            return kind(f"{self._where} answered {response.status_code}, but not as graphsvc does. Check the URL.")


class _RemoteCuration(Curation):
    def __init__(self, call: Callable[..., Any]) -> None:
        self._call = call

    def state(self, action: str, names: builtins.list[str], value: str | None = None) -> CurationStatement:
        body = {"action": action, "names": names, "value": value}
        return _typed(CurationStatement, self._call("POST", "curation", json=body))

    def list(self) -> builtins.list[CurationStatement]:
        return [_typed(CurationStatement, row) for row in self._call("GET", "curation")["statements"]]

    def undo(self, id: str) -> CurationStatement:
        return _typed(CurationStatement, self._call("DELETE", f"curation/{_segment(id)}"))


def _add_key(key: str, request: httpx2.Request) -> None:
    if not key and (own := running_here(request.url.host, request.url.port or 80)):
        # localhost has two addresses, and another user may be listening on the other.
        request.url, key = request.url.copy_with(host=own[0]), own[1]
    if key:
        request.headers.setdefault("Authorization", f"Bearer {key}")


def _given(options: Options) -> dict[str, Any]:
    """Those that differ from their defaults, so that a service that is one release behind takes the request."""
    values = ((own, getattr(options, own.name)) for own in declared(type(options)))
    return {own.name: plain(value) for own, value in values if value != own.default}


def _question(question: str, options: Options) -> dict[str, Any]:
    return {"question": checked_question(question), **_given(options)}


def _query(options: Options) -> dict[str, Any]:
    return {name: json.dumps(value) if name == "filter" else value for name, value in _given(options).items()}


def _folder_of(listing: Listing) -> str:
    return json.dumps(listing.folder and {**listing.folder._asdict(), "whole": listing.whole})


def _contents(listings: Iterable[Listing], options: ReadOptions) -> Iterator[tuple[tuple[File, bytes], int]]:
    for listing in listings:
        for file in listing.files:
            if gap := skips_picture(file, options):
                listing.gaps.append(gap)
                continue
            try:
                yield (file, file.path.read_bytes()), file.status.st_size
            except OSError as error:
                listing.gaps.append(Gap(file.path, file.name, f"{error.strerror}."))


def _form(fields: dict[str, Any], part: list[tuple[File, bytes]]) -> dict[str, Any]:
    return {"data": fields, "files": [("files", (file.name, content)) for file, content in part]}


def _error(problem: Mapping[str, Any]) -> errors.GraphsvcError:
    return _ERRORS.get(problem["code"], errors.GraphsvcError)(problem["message"])


def _segment(text: str) -> str:
    """Dots too, or an id of ".." would be taken for a step up."""
    return quote(storable(text), safe="").replace(".", "%2E")


def _parts(sized: Iterable[tuple[_T, int]], most: int | None = None, items: int | None = None) -> Iterator[list[_T]]:
    part: list[_T] = []
    total = 0
    for item, size in sized:
        if part and (total + size > (most or _PART_BYTES) or len(part) >= (items or _PART_ITEMS)):
            yield part
            part, total = [], 0
        part.append(item)
        total += size
    if part:
        yield part


def _typed(kind: type[_T], data: object) -> _T:
    typed: _T = _adapter(kind).validate_python(data)  # type: ignore[arg-type]
    return typed


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
