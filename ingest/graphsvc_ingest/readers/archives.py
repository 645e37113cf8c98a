"""ZIP archives, unpacked within limits."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from shutil import copyfileobj
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from graphsvc_core.errors import InputError
from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.compression import MAX_EXPANSION
from graphsvc_ingest.readers.kinds import Context, kind_of

# These hold for an archive together with those inside it.
MAX_MEMBERS = 100_000
MAX_BYTES = 2_000_000_000
MAX_DEPTH = 3

_ALWAYS_ALLOWED_BYTES = 100_000_000


@dataclass
class _Allowance:
    bytes: int
    members: int


@contextmanager
def unpacked(file: IO[bytes], context: Context) -> Iterator[Path]:
    """Yield a private folder with the members of a kind that is read. An archive inside becomes a folder."""
    size = file.seek(0, 2)
    allowance = _Allowance(min(max(MAX_EXPANSION * size, _ALWAYS_ALLOWED_BYTES), MAX_BYTES), MAX_MEMBERS)
    with TemporaryDirectory(prefix="graphsvc-") as folder:
        _unpack(file, Path(folder), allowance, context, 1)
        yield Path(folder)


def read_archive(file: IO[bytes], context: Context) -> blocks.Read:
    """As one text, where it is attached to a mail."""
    made = []
    with unpacked(file, context) as folder:
        for path in sorted(own for own in folder.rglob("*") if own.is_file()):
            name = path.relative_to(folder).as_posix()
            made += [blocks.heading(2, name), context.embedded(name, path.read_bytes())]
    return blocks.Read("", blocks.joined(made))


def _unpack(file: IO[bytes], folder: Path, allowance: _Allowance, context: Context, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"it has archives more than {MAX_DEPTH} deep. Unpack it first.")
    try:
        with zipfile.ZipFile(file) as archive:
            members = _wanted(archive.infolist(), allowance, context)
            for member, name in members.items():
                path = folder.joinpath(*name.parts)
                path.parent.mkdir(parents=True, exist_ok=True)
                if path.exists():
                    context.warn(f"it has {name} twice, and the second was left out.")
                    continue
                with archive.open(member) as packed:  # which gives no more than its stated size
                    if kind_of(path) == "archive":
                        _unpack_inner(packed, path, allowance, context, depth)
                    else:
                        with path.open("wb") as copy:
                            copyfileobj(packed, copy)
    except InputError:
        raise
    except Exception as error:  # zipfile and its compressors have many
        raise InputError(f"it is damaged, or cannot be unpacked ({type(error).__name__}). Unpack it first.") from None


def _unpack_inner(packed: IO[bytes], folder: Path, allowance: _Allowance, context: Context, depth: int) -> None:
    with TemporaryFile() as copy:  # a compressed member is slow to seek in
        copyfileobj(packed, copy)
        _unpack(copy, folder, allowance, context, depth + 1)


def _wanted(
    members: list[zipfile.ZipInfo], allowance: _Allowance, context: Context
) -> dict[zipfile.ZipInfo, PurePosixPath]:
    """Return the members to unpack, each with its path. A limit is checked before anything is written."""
    allowance.members -= len(members)
    if allowance.members < 0:
        raise InputError(f"it has more than {MAX_MEMBERS:,} members. Unpack it first.")
    wanted = {}
    others = 0
    for member in (own for own in members if not own.is_dir()):
        name = PurePosixPath(_name_of(member).replace("\\", "/"))
        if name.is_absolute() or ".." in name.parts or any(":" in part[:2] for part in name.parts):
            context.warn(f"the member {str(name)[:100]!r} has a path that leaves the archive, and was left out.")
        elif any(part.startswith((".", "__MACOSX")) for part in name.parts):
            continue
        elif kind_of(Path(name.name)) in (None, *([] if context.ocr else ["picture"])):
            others += 1
        elif member.flag_bits & 1:
            raise InputError("it is encrypted. Unpack it first.")
        else:
            wanted[member] = name
    allowance.bytes -= sum(member.file_size for member in wanted)
    if allowance.bytes < 0:
        raise InputError(
            f"it unpacks to more than {MAX_EXPANSION} times its size, or to more than 2 GB. Unpack it first."
        )
    if others:
        context.warn(f"{others:,} of its members are pictures or of a kind that is not read, and were left out.")
    return wanted


def _name_of(member: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8 without saying so."""
    try:
        return member.filename if member.flag_bits & 0x800 else member.filename.encode("cp437").decode()
    except UnicodeError:
        return member.filename
