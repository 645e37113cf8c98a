"""Bytes to text."""

import io
import logging
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, TextIO

from graphsvc_core.errors import InputError
from graphsvc_ingest.readers.compression import checked_size, open_bytes

_BLOCK = 1 << 20
_UNDECODED = re.compile(r"[\udc80-\udcff]")
# What programs have saved in this century. Rarer code pages would win on short files by chance.
_ENCODINGS = """ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1250 cp1251 cp1252 cp1253 cp1254
    cp1255 cp1256 cp1257 cp874 iso8859-2 koi8-r cp866 cp932 euc-jp iso-2022-jp gb18030 big5 cp949""".split()  # noqa: SIM905
# The commonest by far. In a short table, with few words to go by, "£12" would else be as likely to read "Ł12".
_FAVOURED = {"Windows-1252": 2}

log = logging.getLogger("graphsvc.readers")


def warner(path: Path) -> Callable[[str], None]:
    return lambda message: log.warning("%s: %s", path, message)


def text_at(path: Path) -> TextIO:
    checked_size(path)
    with ExitStack() as stack:
        opened = open_text(stack.enter_context(open_bytes(path)), warner(path))
        stack.pop_all()
    return opened


def open_text(file: IO[bytes], warn: Callable[[str], None]) -> TextIO:
    """Every kind of line end is read as \\n. A stray byte in UTF-8 becomes a lone surrogate."""
    import chardet

    sample = _sample(file)
    guesses = chardet.detect_all(sample.rstrip(b"\x1a"), ignore_threshold=True, include_encodings=_ENCODINGS)
    found = max(guesses, key=lambda own: own["confidence"] * _FAVOURED.get(own["encoding"] or "", 1))["encoding"]
    if found is None:
        raise InputError("it holds binary data, not text.")
    if found.lower() in ("ascii", "utf-8") or _is_damaged_utf_8(sample):
        return io.TextIOWrapper(file, "utf-8-sig", "surrogateescape")
    if not found.lower().startswith("utf"):
        warn(f"it is not UTF-8, and was read as {found}. If its accents come out wrong, save it as UTF-8.")
    return io.TextIOWrapper(file, found)


def read_whole(file: IO[bytes], warn: Callable[[str], None]) -> str:
    with open_text(file, warn) as opened:
        text = opened.read().removesuffix("\x1a")
    if broken := _UNDECODED.search(text):
        line = text.count("\n", 0, broken.start()) + 1
        raise InputError(f"line {line} holds bytes that are not UTF-8, unlike the rest. Save the file as UTF-8.")
    return text.lstrip("\ufeff")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns whatever goes wrong while `path` is read into an `InputError` that names it."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None
    except UnicodeError:
        raise InputError(f"{path}: it is cut short, or mixes encodings. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}.") from None


def has_undecoded_bytes(text: str) -> bool:
    return not text.isascii() and bool(_UNDECODED.search(text))


def _sample(file: IO[bytes]) -> bytes:
    """A block from just before the first byte that is not ASCII, wherever that is."""
    start = 0
    while (block := file.read(_BLOCK)) and block.isascii() and b"\0" not in block:
        start += len(block)
    start += found.start() if (found := re.search(rb"[^\x01-\x7f]", block)) else -start
    file.seek(max(start - 1024, 0) // 4 * 4)
    sample = file.read(_BLOCK)
    file.seek(0)
    return sample


def _is_damaged_utf_8(sample: bytes) -> bool:
    """One stray byte must cost its own line, and not turn every accent of the file into two wrong letters."""
    text = sample.decode("utf-8", "replace")
    return b"\0" not in sample and 0 < 3 * text.count("\ufffd") <= len(text) - len(text.encode("ascii", "ignore"))
