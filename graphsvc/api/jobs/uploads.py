"""An upload as a job's payload: a ZIP archive of numbered files, and `job.json` to say what they are."""

import io
import json
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from graphsvc_core.errors import InputError
from graphsvc_core.files.scratch import scratch_folder
from graphsvc_core.records import Failure
from graphsvc_core.stores import require_head
from graphsvc_core.stores.protocol import Store, require_known_format
from graphsvc_core.text.tokens import storable
from graphsvc_ingest.plan.origins.stored import load_registry
from graphsvc_ingest.readers.compression import suffix_of
from graphsvc_ingest.readers.folders import OTHER_KIND, File, Folder, Listing, clean_name
from graphsvc_ingest.readers.kinds import READABLE, kind_of
from graphsvc_ingest.readers.records import ReadOptions

DEFAULT_SOURCE = "uploads"
MAX_FILES = 1000
_VERSION = 2  # version 1 has no `folder`


class Upload(NamedTuple):
    options: ReadOptions
    records: list[Any]
    listings: list[Listing]
    unreadable: list[Failure]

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
    names = [_own_name(name) for name, _ in files]
    if names and not any(kind_of(Path(name)) for name in names):
        raise InputError(f"The extension of {names[0][:200]!r} is not that of a {READABLE} file.")
    with zipfile.ZipFile(payload := io.BytesIO(), "w") as archive:
        job = {"version": _VERSION, "options": asdict(options), "records": records, "files": names, "folder": folder}
        archive.writestr("job.json", json.dumps(job))
        for number, (_, content) in enumerate(files):
            archive.writestr(str(number), content if kind_of(Path(names[number])) else b"")
    return payload.getvalue()


@contextmanager
def unpacked(payload: bytes, store: Store) -> Iterator[Upload]:
    """A file's name becomes part of its id, and never of a path."""
    with zipfile.ZipFile(io.BytesIO(payload)) as archive, scratch_folder(store) as scratch:
        job = json.loads(archive.read("job.json"))
        require_known_format(job["version"], "the job queue", _VERSION)
        files = []
        for number, name in enumerate(job["files"]):
            if kind := kind_of(Path(name)):
                path = Path(scratch, f"{number}-{suffix_of(Path(name))}")
                path.write_bytes(archive.read(str(number)))
                files.append(File(path, name, kind, path.stat(), named=False))
        sent = job.get("folder")
        folder = Folder(sent["host"], sent["path"], sent["inode"]) if sent else None
        name = clean_name(storable(PurePosixPath(folder.path).name)) if folder else DEFAULT_SOURCE
        whole = bool(sent and sent["whole"])
        groups = [files] if whole else [[file] for file in files]
        listings = [Listing(folder, name, whole, local=False, files=group) for group in groups]
        options = ReadOptions(**job["options"])
        others = (own for own in job["files"] if not kind_of(Path(own)))
        unreadable = [
            Failure(f"{options.source or name}/{own}", InputError.code, f"{own}: {OTHER_KIND}") for own in others
        ]
        yield Upload(options, job["records"], listings, unreadable)


def uploaded_before(store: Store, names: Iterable[str]) -> list[str]:
    """Those of these files that the default source has, from uploads that named it or no source."""
    require_head(store)
    named = (origin for origin in load_registry(store).origins if origin.named and origin.source == DEFAULT_SOURCE)
    keys = ["", *(origin.key for origin in named)]
    files = {stamp.file for key in keys for stamp in store.stamps_from(key).values() if stamp.file}
    return [name for name in names if _own_name(name) in files]


def _own_name(given: str) -> str:
    parts = PurePosixPath(storable(given).replace("%22", '"')).parts  # as a form writes a quotation mark
    return clean_name("/".join(part for part in parts if part.strip("/") not in ("", "..")))
