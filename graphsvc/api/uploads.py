"""An upload as a job's payload: a ZIP archive of numbered files, and `job.json` to say what they are."""

import io
import json
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from graphsvc_core.errors import InputError
from graphsvc_core.stores.jobs import JOBS_VERSION
from graphsvc_core.stores.protocol import require_known_format
from graphsvc_core.tokens import storable
from graphsvc_ingest.readers.compression import suffix_of
from graphsvc_ingest.readers.folders import READABLE, File, Found, clean_name, kind_of
from graphsvc_ingest.readers.records import ReadOptions

DEFAULT_SOURCE = "uploads"
MAX_FILES = 1000


class Upload(NamedTuple):
    options: ReadOptions
    records: list[Any]
    found: Found


def pack(options: ReadOptions, records: Sequence[Any] = (), files: Sequence[tuple[str, bytes]] = ()) -> bytes:
    names = [_checked_name(name) for name, _ in files]
    with zipfile.ZipFile(payload := io.BytesIO(), "w") as archive:
        job = {"version": JOBS_VERSION, "options": asdict(options), "records": records, "files": names}
        archive.writestr("job.json", json.dumps(job))
        for number, (_, content) in enumerate(files):
            archive.writestr(str(number), content)
    return payload.getvalue()


@contextmanager
def unpacked(payload: bytes) -> Iterator[Upload]:
    """A file's name becomes part of its id, and never of a path."""
    with zipfile.ZipFile(io.BytesIO(payload)) as archive, TemporaryDirectory(prefix="graphsvc-") as folder:
        job = json.loads(archive.read("job.json"))
        require_known_format(job["version"], "the job queue", JOBS_VERSION)
        options = ReadOptions(**job["options"])
        found = Found([Path(folder)], options)
        for number, name in enumerate(job["files"]):
            path = Path(folder, f"{number}-{suffix_of(Path(name))}")
            path.write_bytes(archive.read(str(number)))
            source = clean_name(options.source or DEFAULT_SOURCE)
            found.files.append(File(path, source, name, kind_of(Path(name)) or "", path.stat(), named=False))
        yield Upload(options, job["records"], found)


def as_uploaded(text: str, found: Found) -> str:
    """`text` with each file's own name in place of where it was put."""
    for file in found.files:
        text = text.replace(str(file.path), file.name)
    return text


def _checked_name(given: str) -> str:
    parts = PurePosixPath(storable(given).replace("%22", '"')).parts  # as a form writes a quotation mark
    name = clean_name("/".join(part for part in parts if part.strip("/") not in ("", "..")))
    if not kind_of(Path(name)):
        raise InputError(f"The extension of {name[:200]!r} is not that of a {READABLE} file.")
    return name
