"""An upload as a job's payload: a ZIP archive of numbered files, and `job.json` to say what they are."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from graphsvc_core.errors import InputError
from graphsvc_core.files.scratch import scratch_folder
from graphsvc_core.stores.protocol import Store, require_known_format
from graphsvc_core.text.tokens import storable
from graphsvc_ingest.readers.compression import suffix_of
from graphsvc_ingest.readers.folders import File, Folder, Listing, clean_name
from graphsvc_ingest.readers.kinds import READABLE, kind_of
from graphsvc_ingest.readers.records import ReadOptions

DEFAULT_SOURCE = "uploads"
MAX_FILES = 1000
_VERSION = 2  # version 1 has no `folder`


class Upload(NamedTuple):
    options: ReadOptions
    records: list[Any]
    listings: list[Listing]

    def as_sent(self, text: str) -> str:
        """`text` with each file's own name in place of where it was put."""
        for file in (file for listing in self.listings for file in listing.files):
            text = text.replace(str(file.path), file.name)
        return text


def pack(
    options: ReadOptions,
    records: Sequence[Any] = (),
    files: Sequence[tuple[str, bytes]] = (),
    folder: Mapping[str, Any] | None = None,
) -> bytes:
    """`folder` says where on the sender's machine the files are."""
    names = [_checked_name(name) for name, _ in files]
    with zipfile.ZipFile(payload := io.BytesIO(), "w") as archive:
        job = {"version": _VERSION, "options": asdict(options), "records": records, "files": names, "folder": folder}
        archive.writestr("job.json", json.dumps(job))
        for number, (_, content) in enumerate(files):
            archive.writestr(str(number), content)
    return payload.getvalue()


@contextmanager
def unpacked(payload: bytes, store: Store) -> Iterator[Upload]:
    """A file's name becomes part of its id, and never of a path."""
    with zipfile.ZipFile(io.BytesIO(payload)) as archive, scratch_folder(store) as scratch:
        job = json.loads(archive.read("job.json"))
        require_known_format(job["version"], "the job queue", _VERSION)
        files = []
        for number, name in enumerate(job["files"]):
            path = Path(scratch, f"{number}-{suffix_of(Path(name))}")
            path.write_bytes(archive.read(str(number)))
            files.append(File(path, name, kind_of(Path(name)) or "", path.stat(), named=False))
        sent = job.get("folder")
        folder = Folder(sent["host"], sent["path"], sent["inode"]) if sent else None
        name = clean_name(storable(PurePosixPath(folder.path).name)) if folder else DEFAULT_SOURCE
        whole = bool(sent and sent["whole"])
        groups = [files] if whole else [[file] for file in files]
        listings = [Listing(folder, name, whole, local=False, files=group) for group in groups]
        yield Upload(ReadOptions(**job["options"]), job["records"], listings)


def _checked_name(given: str) -> str:
    parts = PurePosixPath(storable(given).replace("%22", '"')).parts  # as a form writes a quotation mark
    name = clean_name("/".join(part for part in parts if part.strip("/") not in ("", "..")))
    if not kind_of(Path(name)):
        raise InputError(f"The extension of {name[:200]!r} is not that of a {READABLE} file.")
    return name
