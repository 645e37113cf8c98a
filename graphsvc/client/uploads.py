"""Sending records and files in parts that the service takes, and waiting for their jobs."""

import json
import logging
import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

from graphsvc.client.connection import Connection, error_of, typed
from graphsvc.options.files import FolderOptions, Paths, UploadOptions
from graphsvc.results import (
    Failure,
    IndexResult,
    Skipped,
)
from graphsvc_core import errors
from graphsvc_ingest.outcome import Outcome
from graphsvc_ingest.plan.tasks import document_mark, repeated_id
from graphsvc_ingest.readers.folders import File, Gap, Listing, find_files, require_files, skips_picture
from graphsvc_ingest.readers.records import ReadOptions, plain, read_records

_T = TypeVar("_T")

_PART_BYTES = 20_000_000  # of one upload, well under the service's default limit
_PART_ITEMS = 1000
_POLL_SECONDS = 0.2
_PATIENCE_SECONDS = 60.0  # for a service that restarts under a job

log = logging.getLogger("graphsvc")


class Uploads:
    def __init__(self, service: Connection) -> None:
        self._call = service.call

    def add(
        self, records: Iterable[Mapping[str, Any] | str], source: str | None, metadata: Mapping[str, Any] | None
    ) -> IndexResult:
        failed: list[Failure] = []

        def usable() -> Iterator[tuple[dict[str, Any], int]]:
            marks: dict[str, str] = {}  # the service sees only one part at a time
            for read, place, _ in read_records(records, ReadOptions(source)).items:
                if isinstance(read, Failure):
                    failed.append(read)
                elif marks.setdefault(read.id, mark := document_mark(read)) != mark:
                    failed.append(repeated_id(read.id, place))
                else:
                    record = {"id": read.id, "title": read.title, "text": read.text, "metadata": read.metadata}
                    yield record, len(json.dumps(record))

        def body(part: list[dict[str, Any]]) -> dict[str, Any]:
            return {"json": {"documents": part, "source": source, "metadata": plain(metadata or {})}}

        results = [result for part in parts_of(usable()) for result in self._send(part, body, itemgetter("id"), failed)]
        return joined(results, failed)

    def index(self, paths: Paths, options: FolderOptions) -> IndexResult:
        given = [paths] if isinstance(paths, str | os.PathLike) else paths
        listings = find_files([Path(path).expanduser() for path in given], follow_links=options.follow_links)
        require_files(listings)
        fields = options.values(UploadOptions) | {"metadata": json.dumps(plain(options.metadata or {}))}
        source = options.source
        results: list[IndexResult] = []
        failed: list[Failure] = []
        for folder, group in groupby(listings, _folder_of):
            for part in parts_of(_contents(group, ReadOptions(ocr=options.ocr))):
                form = partial(_form, {**fields, "folder": folder})
                results += self._send(part, form, lambda item: f"{source or item[0].source}/{item[0].name}", failed)
        gaps = {f"{source or listing.name}/{gap.name}": gap for listing in listings for gap in listing.gaps}
        skipped = [Skipped(id, gap.cause) for id, gap in gaps.items() if not gap.code]
        Outcome(skipped=skipped).announce()
        failed += [gap.failure(id) for id, gap in gaps.items() if gap.code]
        skipped += [each for result in results for each in result.skipped]
        return replace(joined(results, failed), skipped=skipped)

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
        job = self._call("POST", "documents", **body)
        heard = time.monotonic()
        while job["status"] in ("queued", "running"):
            time.sleep(_POLL_SECONDS)
            try:
                job = self._call("GET", f"jobs/{job['id']}")
                heard = time.monotonic()
            except errors.GraphsvcError as error:
                if not error.retryable or time.monotonic() - heard > _PATIENCE_SECONDS:
                    raise
        if job["error"]:
            raise error_of(job["error"])
        for warning in job["warnings"]:
            log.warning("%s", warning)
        return typed(IndexResult, job["result"])


def joined(results: Sequence[IndexResult], failed: list[Failure]) -> IndexResult:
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


def parts_of(sized: Iterable[tuple[_T, int]], most: int | None = None, items: int | None = None) -> Iterator[list[_T]]:
    part: list[_T] = []
    total = 0
    for item, size in sized:
        if part and (total + size > (most or _PART_BYTES) or len(part) >= (items or _PART_ITEMS)):
            yield part
            part = []
            total = 0
        part.append(item)
        total += size
    if part:
        yield part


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
