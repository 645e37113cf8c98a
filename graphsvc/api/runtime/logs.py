"""The service's log: a line of JSON for each event, with no question, document or key in it."""

import json
import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

log = logging.getLogger("graphsvc.service")


class JsonFormatter(logging.Formatter):
    """An exception is given by its type and its frames, because its message may quote users' text."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": record.getMessage(),
            "request_id": request_id.get(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            line["exception"] = type(error).__name__
            line["frames"] = [f"{'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno}" for frame in frames]
        return json.dumps({name: value for name, value in line.items() if value is not None})


def event(name: str, level: int = logging.INFO, **fields: object) -> None:
    log.log(level, name, extra={"fields": fields})


# The library's own warnings name files and quote ids, so only the service's are written.
LOG_CONFIG: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "graphsvc.api.runtime.logs.JsonFormatter"}},
    "handlers": {
        "json": {"class": "logging.StreamHandler", "formatter": "json"},
        "none": {"class": "logging.NullHandler"},
    },
    "loggers": {
        "graphsvc": {"handlers": ["none"], "propagate": False},
        "graphsvc.service": {"handlers": ["json"], "level": "INFO", "propagate": False},
        "python_multipart": {"handlers": ["none"], "propagate": False},
        "uvicorn": {"handlers": ["json"], "level": "INFO", "propagate": False},
    },
}
