"""Word 97 to 2003 (.doc), by its table of pieces as [MS-DOC] describes it.

Of its formatting, only what hides or strikes text is read.
"""

import re
import struct
from collections.abc import Iterator
from typing import IO

import olefile

from graphsvc_core.errors import InputError
from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.inline import styled
from graphsvc_ingest.readers.kinds import Context
from graphsvc_ingest.readers.office.package import OLD_CONTAINER

_WORD_97 = 0xC1  # the first version of the file's header that has this layout
_IS_ENCRYPTED = 0x100
_USES_TABLE_1 = 0x200
_IS_8_BIT = 1 << 30
_INSTRUCTION = re.compile("\x13[^\x13\x14\x15]*(?:\x14([^\x13\x14\x15]*))?\x15")  # a field, with its result
_MOST_NESTED = 20  # fields
_MARKS = {0x0B: "\n", 0x0C: "\r", 0x1E: "-", **dict.fromkeys([0, 1, 2, 3, 4, 5, 8, 0x13, 0x14, 0x15, 0x1F])}
# The sprmCFRMarkDel and sprmCFVanish of a run, switched on.
_UNSEEN = re.compile(b"(?:\x00\x08|\x3c\x08)[\x01\x81]")
_STRUCK = re.compile(b"(?:\x37\x08|\x53\x2a)[\x01\x81]")  # sprmCFStrike and sprmCFDStrike
_IS_UNSEEN = 1  # the look of a character; a plain one has 0
_IS_STRUCK = 2
_ONE_LOOK = re.compile(b"\0+|\1+|\2+")
_WITHOUT_MARKS = re.compile("[^\0-\x1f]+")
_PAGE = 512


def read_doc(file: IO[bytes], context: Context) -> blocks.Read:
    """By its content, as other kinds are often saved under this name."""
    opening = file.read(1000)
    file.seek(0)
    if not opening.startswith(OLD_CONTAINER):
        kinds = {b"PK": "docx", b"{\\rtf": "rtf", b"<": "html", b"MIME-": "mail", b"Date:": "mail", b"From:": "mail"}
        kind = next(
            (own for start, own in kinds.items() if opening.lstrip(b"\xef\xbb\xbf \r\n").startswith(start)), None
        )
        return context.read(kind or "text", file)
    try:
        with olefile.OleFileIO(file) as container:
            text = _text(container)
    except InputError:
        raise
    except Exception as error:  # any offset may be wrong
        raise InputError(f"it is damaged, or is no Word file ({type(error).__name__}). Save it as .docx.") from None
    for _ in range(_MOST_NESTED):
        text = _INSTRUCTION.sub(r"\1", text)
    return blocks.Read("", blocks.joined(_blocks(text.translate(_MARKS))))


def _text(container: olefile.OleFileIO) -> str:
    """Return the body, the footnotes, the endnotes and the text boxes, without what is deleted or hidden."""
    main = container.openstream("WordDocument").read()
    version, flags = struct.unpack_from("<H6xH", main, 2)
    if flags & _IS_ENCRYPTED or version < _WORD_97:
        raise InputError("it is encrypted, or older than Word 97. Save it as .docx without a password.")
    table = container.openstream("1Table" if flags & _USES_TABLE_1 else "0Table").read()
    looks_by_offset = bytearray(len(main))
    for start, end, look in _special_runs(main, table):
        looks_by_offset[start:end] = bytes([look]) * len(looks_by_offset[start:end])
    units = bytearray()  # UTF-16, whose units are what Word counts
    looks = bytearray()  # by unit
    for offset, count, width in _pieces(main, table):
        raw = main[offset : offset + count * width]
        units += raw if width == 2 else raw.decode("cp1252", "replace").encode("utf-16-le")
        looks += looks_by_offset[offset : offset + len(raw) : width]
        if len(units) > 2 * len(main):
            raise ValueError("pieces overlap")
    body, footnotes, headers, _, comments, endnotes, boxes = struct.unpack_from("<7I", main, 0x4C)
    later = body + footnotes + headers + comments
    wanted = [(0, body + footnotes), (later, later + endnotes + boxes)]
    runs = (run for start, end in wanted for run in _ONE_LOOK.finditer(looks, start, end))
    return "".join(_shown(units[2 * run.start() : 2 * run.end()], run[0][0]) for run in runs)


def _shown(units: bytearray, look: int) -> str:
    text = "" if look == _IS_UNSEEN else units.decode("utf-16-le", "replace")
    return _WITHOUT_MARKS.sub(lambda words: styled([("struck", words[0])]), text) if look == _IS_STRUCK else text


def _pieces(main: bytes, table: bytes) -> Iterator[tuple[int, int, int]]:
    """Yield each piece's offset, its number of characters, and the bytes of one."""
    [at] = struct.unpack_from("<I", main, 0x1A2)
    while table[at] == 1:  # formatting
        at += 3 + struct.unpack_from("<H", table, at + 1)[0]
    count = struct.unpack_from("<I", table, at + 1)[0] // 12
    bounds = struct.unpack_from(f"<{count + 1}I", table, at + 5)
    for number in range(count):
        [place] = struct.unpack_from("<2xI", table, at + 9 + 4 * count + 8 * number)
        characters = bounds[number + 1] - bounds[number]
        yield ((place - _IS_8_BIT) // 2, characters, 1) if place & _IS_8_BIT else (place, characters, 2)


def _special_runs(main: bytes, table: bytes) -> Iterator[tuple[int, int, int]]:
    """Yield the offsets and the look of tracked deletions, hidden text and struck text."""
    at, size = struct.unpack_from("<2I", main, 0xFA)
    count = size // 8
    for number in set(struct.unpack_from(f"<{count}I", table, at + 4 * count + 4)) if count else ():
        page = main[_PAGE * number : _PAGE * (number + 1)]
        bounds = struct.unpack_from(f"<{page[-1] + 1}I", page)
        for run, half in enumerate(page[4 * len(bounds) :][: page[-1]]):
            properties = list(_properties(page[2 * half + 1 :][: page[2 * half]])) if half else []
            if any(map(_UNSEEN.fullmatch, properties)):
                yield bounds[run], bounds[run + 1], _IS_UNSEEN
            elif any(map(_STRUCK.fullmatch, properties)):
                yield bounds[run], bounds[run + 1], _IS_STRUCK


def _properties(listed: bytes) -> Iterator[bytes]:
    """The top three bits of a property's code give the size of its value."""
    at = 0
    while at + 2 < len(listed):
        size = (1, 1, 2, 4, 2, 2, 1 + listed[at + 2], 3)[listed[at + 1] >> 5]
        yield listed[at : at + 2 + size]
        at += 2 + size


def _blocks(text: str) -> Iterator[str]:
    """A cell ends with \\x07, and so does a row. The first row, which has no empty cell as a rule, gives the width."""
    rest = ""
    for paragraph in [*text.split("\r"), ""]:
        rest = f"{rest} {paragraph}" if rest else paragraph
        table, _, after = rest.rpartition("\x07\x07")
        if "\x07" in after:  # a cell of several paragraphs
            continue
        if table:
            cells = f"{table}\x07".split("\x07")
            width = cells.index("", 1) + 1
            yield blocks.table([cells[at : at + width - 1] for at in range(0, len(cells), width)])
        yield blocks.paragraph(after)
        rest = ""
    yield blocks.paragraph(rest.replace("\x07", "; "))
