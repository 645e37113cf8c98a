"""Bytes to text, as editors and Windows really save it."""

import codecs
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import regex

from graphsvc_core.errors import InputError

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_BLOCK = 1 << 20
_CONTROLS = regex.compile(rb"[\x01-\x08\x0e-\x19]")
_ACCENTED_RUN = regex.compile(r"[^\x00-\x7f]{3}")
# Letters and marks of Windows-1252 that Western text does not have inside a word, but other code pages' letters become.
_MISREAD = regex.compile(r"\p{L}[¹³¿¡±¶¼¾£¥¯Ÿ]\p{L}|\p{Ll}[\p{Lu}--\p{ASCII}]", regex.V1)

log = logging.getLogger("graphsvc")


def open_text(path: Path) -> TextIO:
    """The file as text, with every kind of line end read as \\n. An undecodable byte becomes a lone surrogate."""
    encoding = _encoding(path)
    return path.open(encoding=encoding, errors="surrogateescape" if encoding.startswith("utf-8") else "strict")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns whatever goes wrong while `path` is read into an `InputError` that names it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except UnicodeError:
        raise InputError(f"{path}: it is cut short, or mixes encodings. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None


def has_undecoded_bytes(text: str) -> bool:
    return bool(regex.search(r"[\udc80-\udcff]", text))


def _encoding(path: Path) -> str:
    with path.open("rb") as file:
        block = file.read(_BLOCK)
        for mark, encoding in _BOMS:
            if block.startswith(mark):
                return encoding
        even, odd = block[0::2].count(0), block[1::2].count(0)
        if 5 * max(even, odd) > len(block) > 7 and 10 * min(even, odd) < max(even, odd):
            return "utf-16-be" if even > odd else "utf-16-le"
        if len(_CONTROLS.findall(block[:4096])) > max(8, len(block[:4096]) // 50):
            raise InputError("it holds binary data, not text.")
        while block and block.isascii():
            block = file.read(_BLOCK)
    decoded = block.decode("utf-8", errors="replace")
    broken = decoded.count("\ufffd") - block.count("\ufffd".encode())
    sound = len(decoded) - len(decoded.encode("ascii", "ignore")) - broken
    # Legacy bytes seldom form UTF-8 by chance, so a few broken ones among sound ones are damage to a UTF-8 file.
    return "utf-8" if broken <= sound else _legacy_encoding(path, block)


def _legacy_encoding(path: Path, sample: bytes) -> str:
    western = sample.decode("cp1252", errors="replace")
    if "\ufffd" not in western and not _ACCENTED_RUN.search(western) and not _MISREAD.search(western):
        encoding = "cp1252"
    else:
        from charset_normalizer import from_bytes

        guess = from_bytes(sample).best()
        if guess is None:
            raise InputError("its encoding cannot be told. Save it as UTF-8.")
        encoding = guess.encoding
    log.warning("%s is not UTF-8, and was read as %s. If its accents come out wrong, save it as UTF-8.", path, encoding)
    return encoding
