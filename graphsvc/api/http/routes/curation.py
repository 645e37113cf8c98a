"""Correcting entities and facts."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from graphsvc.api.http.responses import answer
from graphsvc.api.http.routes.context import InCollection, collection_to_change, on_collection, service_of
from graphsvc.api.http.schemas import CurationList, CurationRequest
from graphsvc.curating import LocalCuration
from graphsvc.results import CurationStatement

router = APIRouter(tags=["graph"])


@router.get("/v1/curation", response_model=CurationList)
async def list_curation(
    request: Request,
    limit: Annotated[int | None, Query(ge=1, description="All unless given.")] = None,
    offset: Annotated[int, Query(ge=0)] = 0,
    collection: InCollection = None,
) -> Response:
    """The statements that are laid over the graph, the oldest first."""
    statements = await on_collection(request, collection, lambda own: LocalCuration(own).list())
    return answer({"statements": [each.to_dict() for each in statements[offset:][:limit]], "total": len(statements)})


@router.post("/v1/curation", response_model=CurationStatement)
async def add_curation(request: Request, body: CurationRequest, collection: InCollection = None) -> Response:
    """Merge, split, hide or retype entities, or remove a fact."""
    return await _change(
        request, body.collection or collection, lambda own: own.state(body.action, body.names, body.value)
    )


@router.delete("/v1/curation/{id}", response_model=CurationStatement)
async def undo_curation(request: Request, id: str, collection: InCollection = None) -> Response:
    """Take a statement back."""
    return await _change(request, collection, lambda own: own.undo(id))


async def _change(
    request: Request, named: str | None, change: Callable[[LocalCuration], CurationStatement]
) -> Response:
    collection_to_change(request, named)
    made = await on_collection(request, named, lambda own: change(LocalCuration(own)), service_of(request).writes)
    return answer(made.to_dict())
