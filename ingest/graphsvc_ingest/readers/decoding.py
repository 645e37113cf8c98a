"""Bytes to text, as editors and Windows really save it."""

import codecs
import io
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

import regex

from graphsvc_core.errors import InputError
from graphsvc_ingest.readers.compression import checked_size, open_bytes

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# What browsers take these labels to mean.
_SUPERSETS = {"iso8859-1": "cp1252", "ascii": "cp1252", "gb2312": "gb18030", "euc_kr": "cp949", "shift_jis": "cp932"}
_BLOCK = 1 << 20
_HIGH_BYTES = bytes(range(7))  # in UTF-16, of the Latin, Greek, Cyrillic, Hebrew and Arabic letters
_UNDECODED = re.compile(r"[\udc80-\udcff]")
_CONTROLS = regex.compile(rb"[\x01-\x08\x0e-\x19]")
_ACCENTED_RUN = regex.compile(r"[^\x00-\x7f\xa0«»“”‘’„–—…€°]{3}")
# Letters and marks of Windows-1252 that Western text does not have inside a word, but other code pages' letters become.
_MISREAD = regex.compile(r"\p{L}[¹³¿¡±¶¼¾£¥¯Ÿ]\p{L}|\p{Ll}[\p{Lu}--\p{ASCII}]", regex.V1)

log = logging.getLogger("graphsvc.readers")


def open_text(path: Path, declaration: re.Pattern[bytes] | None = None) -> TextIO:
    """The file as text, with every kind of line end read as \\n. An undecodable byte becomes a lone surrogate.

    `declaration` finds the name of the encoding in the file. It is believed only if the file is not Unicode.
    """
    encoding = _encoding(path, declaration)
    errors = "surrogateescape" if encoding.startswith("utf-8") else "strict"
    return io.TextIOWrapper(open_bytes(path), encoding, errors)


def read_whole(path: Path, limit: int, declaration: re.Pattern[bytes] | None = None) -> str:
    checked_size(path, limit)
    with open_text(path, declaration) as file:
        text = file.read().removesuffix("\x1a")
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
        raise InputError(f"{path}: {error}") from None
    except UnicodeError:
        raise InputError(f"{path}: it is cut short, or mixes encodings. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}.") from None


def has_undecoded_bytes(text: str) -> bool:
    return not text.isascii() and bool(_UNDECODED.search(text))


def _encoding(path: Path, declaration: re.Pattern[bytes] | None) -> str:
    with open_bytes(path) as file:
        block = file.read(_BLOCK)
        declared = declaration.search(block, 0, 4096) if declaration else None
        for mark, encoding in _BOMS:
            if block.startswith(mark):
                return encoding
        even, odd = (len(half) - len(half.translate(None, _HIGH_BYTES)) for half in (block[0::2], block[1::2]))
        if 5 * max(even, odd) > len(block) > 7 and 10 * min(even, odd) < max(even, odd):
            return "utf-16-be" if even > odd else "utf-16-le"
        if (
            len(_CONTROLS.findall(block[:4096])) > max(8, len(block[:4096]) // 50)
            or 2 * block.count(0) > len(block) > 7
        ):
            raise InputError("it holds binary data, not text.")
        while block and block.isascii():
            block = file.read(_BLOCK)
    decoded = block.decode("utf-8", errors="replace")
    broken = decoded.count("\ufffd") - block.count("\ufffd".encode())
    sound = len(decoded) - len(decoded.encode("ascii", "ignore")) - broken
    if declared and declared[1].lower() == b"iso-2022-jp" and not sound:  # whose bytes are all ASCII
        return "iso-2022-jp"
    # Legacy bytes seldom form UTF-8 by chance, so a few broken ones among sound ones are damage to a UTF-8 file.
    if broken <= sound and (not broken or 4 * broken <= sound or sound < 8):
        return "utf-8"
    with suppress(LookupError, UnicodeError):
        if declared and not (name := codecs.lookup(declared[1].decode()).name).startswith("utf"):
            block[:-4].decode(name := _SUPERSETS.get(name, name))
            return name
    return _legacy_encoding(path, block)


def _legacy_encoding(path: Path, sample: bytes) -> str:
    western = sample.decode("cp1252", errors="replace")
    if "\ufffd" not in western and not _ACCENTED_RUN.search(western) and not _MISREAD.search(western):
        encoding = "cp1252"
    else:
        from charset_normalizer import from_bytes

        guess = from_bytes(sample[: sample.rfind(b"\n") + 1] if len(sample) == _BLOCK else sample).best()
        if guess is None:
            raise InputError("its encoding cannot be told. Save it as UTF-8.")
        encoding = guess.encoding
    log.warning("%s is not UTF-8, and was read as %s. If its accents come out wrong, save it as UTF-8.", path, encoding)
    return encoding
