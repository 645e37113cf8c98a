"""Opening a file that may be gzipped."""

import gzip
import zlib
from pathlib import Path
from typing import IO, cast

from graphsvc_core.errors import InputError

# Text shrinks to a third or a tenth of its size; only a file that was made to fill memory shrinks this far.
MAX_EXPANSION = 200
_ALWAYS_ALLOWED_BYTES = 100_000_000
_BLOCK = 1 << 20
_SPLIT = "Split it into several files"


def suffix_of(path: Path) -> str:
    """In lower case, and without a final .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def stem_of(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def open_bytes(path: Path) -> IO[bytes]:
    """The content decides, because browsers unpack a download and leave its name."""
    return cast(IO[bytes], gzip.open(path)) if _is_gzipped(path) else path.open("rb")


def checked_size(path: Path, limit: int | None = None, fix: str = _SPLIT) -> int:
    """The size of the content. A gzipped file is read through, so that a damaged one fails before any of it is used."""
    size = stored = path.stat().st_size
    if _is_gzipped(path):
        size = 0
        most = max(MAX_EXPANSION * stored, _ALWAYS_ALLOWED_BYTES)
        try:
            with gzip.open(path) as file:
                while size <= (limit or most) and (block := file.read(_BLOCK)):
                    size += len(block)
                    if size > most:
                        raise InputError(f"it unpacks to more than {MAX_EXPANSION} times its size. Unpack it first.")
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError("its compressed data is damaged or cut short. Copy it again.") from None
    if limit and size > limit:
        raise too_large(limit, fix)
    return size


def too_large(limit: int, fix: str = _SPLIT) -> InputError:
    return InputError(f"it is larger than {limit // 1_000_000:,} MB. {fix}.")


def _is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(3) == b"\x1f\x8b\x08"
