"""The application of one worker."""

import asyncio
import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from graphsvc import __version__
from graphsvc.api.http.gate import Gate
from graphsvc.api.http.responses import refusal
from graphsvc.api.http.routes import answers, chat, curation, documents, jobs, search, status, summaries
from graphsvc.api.http.routes.context import ERRORS
from graphsvc.api.runtime.service import Service
from graphsvc_core.settings import load_settings

_PAGE = Path(__file__).parents[1] / "page"
_DESCRIPTION = """Multi-hop retrieval over a knowledge graph. If the service has keys, send one as
`Authorization: Bearer KEY`. Every error is `{"error": {"code", "message", "retryable"}}`."""


def create_app() -> FastAPI:
    settings = load_settings()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        threading.Thread(target=_stop_with_parent, daemon=True).start()
        app.state.service = service = Service(settings)
        await asyncio.to_thread(service.start)
        gc.freeze()  # what has been loaded stays, so the collector need not walk it under load
        yield
        await asyncio.to_thread(service.close)

    app = FastAPIOffline(
        title="graphsvc",
        version=__version__,
        description=_DESCRIPTION,
        lifespan=lifespan,
        redoc_url=None,
        static_url="/docs-files",
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},  # spans hold URLs
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={HTTPException: _refuse, RequestValidationError: _refuse},
    )
    app.add_middleware(Gate, settings)
    for routes in (search, answers, chat, summaries, curation, documents, jobs, status):
        app.include_router(routes.router, responses=ERRORS)
    app.include_router(status.public)
    app.add_api_route("/", _page, include_in_schema=False)
    app.mount("/page", StaticFiles(directory=_PAGE))
    _describe_keys(app.openapi())
    return app


def _stop_with_parent() -> None:
    """One of several workers would otherwise keep the port after the service was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)


async def _page() -> Response:
    return FileResponse(_PAGE / "index.html")


async def _refuse(request: Request, error: Exception) -> Response:
    return refusal(error)


def _describe_keys(description: dict[str, Any]) -> None:
    """The gate checks keys, so FastAPI does not know of them."""
    description["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for operations in description["paths"].values():
        for operation in operations.values():
            if "401" in operation["responses"]:
                operation["security"] = [{"key": []}]
