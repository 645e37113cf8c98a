"""What every route needs: the service, the caller's access, and the collection that is meant."""

import json
from collections.abc import Callable
from contextlib import closing
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Query, Request
from starlette.convertors import PathConvertor, register_url_convertor

from graphsvc.api.http.keys import Access
from graphsvc.api.http.schemas import Error
from graphsvc.api.runtime.lanes import Lane
from graphsvc.api.runtime.service import Service
from graphsvc.collection import Collection
from graphsvc.options.declaring import Options
from graphsvc.options.fields import schema_parameters
from graphsvc.options.filters import Filter, parse_expressions
from graphsvc_core.errors import UsageError
from graphsvc_core.settings import MAX_COLLECTION_NAME
from graphsvc_core.signatures import spread
from graphsvc_core.stores import open_store

_T = TypeVar("_T")

InCollection = Annotated[
    str | None,
    Query(min_length=1, max_length=MAX_COLLECTION_NAME, description="The service's own collection unless given."),
]


def _filter_in_query(
    filter: Annotated[
        list[str] | None, Query(description="KEY=VALUE, or with !=, <, <=, > or >=; repeated; or one JSON object.")
    ] = None,
) -> Filter | None:
    if not filter or len(filter) > 1 or not filter[0].startswith("{"):
        return parse_expressions(filter or ())
    try:
        return dict(json.loads(filter[0]))
    except (ValueError, RecursionError):
        raise UsageError("The filter begins with a brace, and is not JSON.") from None


InFilter = Annotated[Filter | None, Depends(_filter_in_query)]


def in_query(record: type[Options]) -> Any:
    """A route's dependency, which reads the record from the query."""
    fields = [
        each.replace(annotation=InFilter) if each.name == "filter" else each for each in schema_parameters(record)
    ]
    return Depends(spread(lambda *, options: options, fields, record))


_MEANINGS = {
    400: "The request is not HTTP, or its address is too long.",
    401: "The key is missing or wrong.",
    403: "The key, or the origin, may not do this.",
    404: "There is no such collection, document, entity or job.",
    409: "A job is writing to the collection.",
    413: "The body is too large.",
    422: "The request cannot be used.",
    429: "Too much work is waiting.",
    503: "The store or a model cannot be used.",
}
ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": Error, "description": meaning} for status, meaning in _MEANINGS.items()
}


class _AnyText(PathConvertor):
    """An id may hold slashes and line breaks."""

    regex = "(?s:.*)"


register_url_convertor("text", _AnyText())


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


def access_of(request: Request) -> Access:
    access: Access = request.scope["access"]
    return access


def collection_of(request: Request, named: str | None) -> str:
    """It may be named in the body or in the query."""
    named = named or request.query_params.get("collection") or None
    if len(named or "") > MAX_COLLECTION_NAME:
        raise UsageError(f"A collection's name has at most {MAX_COLLECTION_NAME} characters.")
    return access_of(request).collection(named, service_of(request).settings.collection_name)


def collection_names(request: Request) -> list[str]:
    """Those that the key is for. Blocks."""
    with closing(open_store(service_of(request).settings)) as store:
        return list(filter(access_of(request).allows, store.collections()))


def collection_to_change(request: Request, named: str | None) -> str:
    """A misspelt parameter must not send a write to the default collection."""
    collection = collection_of(request, named)
    if request.query_params.keys() - {"collection"}:
        raise UsageError("The only query parameter here is `collection`.")
    return collection


async def on_collection(
    request: Request, named: str | None, work: Callable[[Collection], _T], lane: Lane | None = None
) -> _T:
    """The only way from a route to a collection, so the key is always checked against it, and its filter applied."""
    service = service_of(request)
    collection = collection_of(request, named)
    scope = access_of(request).scope

    def run() -> _T:
        with service.collection(collection) as opened:
            return work(opened.within(scope))

    # Opening a collection asks the store, which must not hold up searches of the others.
    return await (lane if lane and service.is_open(collection) else service.reads).run(run)
