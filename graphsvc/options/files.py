"""The options of indexing files. Each record adds to the one before it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias

from graphsvc.options.declaring import WITH_LLM, Option, Options, PathLike
from graphsvc_core.errors import UsageError

Paths: TypeAlias = PathLike | Iterable[PathLike]

_RECORDS = "Records of JSON and CSV"
_SYNC = "Keeping in step"


def parse_assignments(texts: Iterable[str]) -> dict[str, str]:
    for text in texts:
        if not all(text.partition("=")[:2]):
            raise UsageError(f"--metadata takes KEY=VALUE, not {text!r}.")
    return {key.strip(): value.strip() for key, _, value in (text.partition("=") for text in texts)}


@dataclass(frozen=True, kw_only=True)
class UploadOptions(Options):
    """How files are read. These travel with an upload."""

    source: Annotated[
        str | None, Option("The first part of files' ids.", metavar="NAME", shown_default="the folder's name")
    ] = None
    metadata: Annotated[
        Mapping[str, Any] | None,
        Option(
            "Metadata for every document. Repeatable.",
            metavar="KEY=VALUE",
            typed=list[str] | None,
            parse=parse_assignments,
        ),
    ] = None
    id_field: Annotated[str | None, Option("The field with the id.", metavar="FIELD", panel=_RECORDS)] = None
    title_field: Annotated[str | None, Option("The field with the title.", metavar="FIELD", panel=_RECORDS)] = None
    text_field: Annotated[str | None, Option("The field with the text.", metavar="FIELD", panel=_RECORDS)] = None
    id_prefix: Annotated[str, Option("Put before every id.", metavar="TEXT", shown_default=False)] = ""
    ocr: Annotated[bool, Option("Read scanned pages and pictures. It needs the extra `ocr`.")] = False


@dataclass(frozen=True, kw_only=True)
class FolderOptions(UploadOptions):
    """And how they are found. For `Client.index`."""

    follow_links: Annotated[bool, Option("Read what links outside lead to.")] = False


@dataclass(frozen=True, kw_only=True)
class FileOptions(FolderOptions):
    """And what is added to them, and what is deleted. For `estimate`."""

    triples: Annotated[
        PathLike | None, Option("Extractions made elsewhere; keeps documents whole.", metavar="FILE", typed=str | None)
    ] = None
    vocabulary: Annotated[
        PathLike | None, Option("Your field's names, with their aliases and types.", metavar="FILE", typed=str | None)
    ] = None
    schema: Annotated[
        PathLike | None, Option("Your own types of entity and of relation.", metavar="FILE", typed=str | None)
    ] = None
    summaries: Annotated[bool, Option("Also index summaries of long documents.", panel=WITH_LLM)] = False
    unset: Annotated[
        Iterable[str] | str | None,
        Option(
            "Forget an option of earlier runs, such as id-prefix or metadata.KEY. Repeatable.",
            metavar="OPTION",
            typed=list[str] | None,
        ),
    ] = None
    sync: Annotated[bool, Option("Also delete what the source no longer has.", panel=_SYNC)] = False
    max_delete: Annotated[
        float | None,
        Option("The share that a sync may delete.", (0, 1), "SHARE", panel=_SYNC, shown_default="0.2, or 5 documents"),
    ] = None

    def __post_init__(self) -> None:
        if self.max_delete is not None and not self.sync:
            raise UsageError("--max-delete is for --sync.")
        super().__post_init__()


@dataclass(frozen=True, kw_only=True)
class IndexOptions(FileOptions):
    """And how the job runs."""

    dry_run: Annotated[bool, Option("Only list the changes.", panel=_SYNC)] = False
    max_tokens: Annotated[
        int | None, Option("Stop before spending more tokens; run again to go on.", metavar="N", panel=WITH_LLM)
    ] = None
    ray: Annotated[
        str | None, Option("Read, extract and encode on a Ray cluster: HOST:PORT, or auto.", metavar="ADDRESS")
    ] = None
