"""A PDF page's text as placed segments, from PDFium. A page is turned so that most of its text reads left to right."""

import ctypes
import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from graphsvc_ingest.readers.inline import Style, in_font, styled

CELL_GAP = 1.0  # times the size of the type. The spaces of justified text may be wider, but are all alike
_THIN = 3.0  # points
_MOST_STROKES = 50  # at the height of one word that are looked at
_LAM_ALEF = re.compile("[آأإا]ل")
_SPACE = 0.15  # the least gap between two words, likewise
_BREAKING_HYPHENS = "\x02\ufffe"  # what PDFium puts for a hyphen and the line's end after it
_WORD = re.compile(rf"[^\s{_BREAKING_HYPHENS}]+[{_BREAKING_HYPHENS}]?")
_CODES = re.compile("[a-zA-Z\uf020-\uf0ff]+")  # which in a symbol font stand for other characters


class Segment(NamedTuple):
    """Text with no wide gap in it. Heights count up from the foot of the page; `drawn` is its place in the file."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    bold: bool = False
    drawn: int = 0
    after_space: bool = False


class Stroke(NamedTuple):
    """A thin level line."""

    height: float
    left: float
    right: float

    def strikes(self, word: Segment) -> bool:
        return min(self.right, word.right) - max(self.left, word.left) > 0.7 * (word.right - word.left)


def strokes_on(page: Any) -> list[Stroke]:
    """Return those that are drawn on a page, and those of its strike-out annotations, from the foot up."""
    boxes = (own.get_bounds() for own in page.get_objects([pdfium.FPDF_PAGEOBJ_PATH], max_depth=1))
    strokes = [Stroke((bottom + top) / 2, left, right) for left, bottom, right, top in boxes if top - bottom < _THIN]
    quad = pdfium.FS_QUADPOINTSF()
    for number in range(pdfium.FPDFPage_GetAnnotCount(page.raw)):
        annotation = pdfium.FPDFPage_GetAnnot(page.raw, number)
        if pdfium.FPDFAnnot_GetSubtype(annotation) == pdfium.FPDF_ANNOT_STRIKEOUT:
            for at in range(pdfium.FPDFAnnot_CountAttachmentPoints(annotation)):
                pdfium.FPDFAnnot_GetAttachmentPoints(annotation, at, quad)
                strokes.append(Stroke((quad.y1 + quad.y3) / 2, min(quad.x1, quad.x3), max(quad.x2, quad.x4)))
        pdfium.FPDFPage_CloseAnnot(annotation)
    return sorted(strokes)


def _crossing(strokes: Sequence[Stroke], word: Segment) -> Sequence[Stroke]:
    """Return the strokes at the height of its small letters' middle. An underline and a table's rule lie outside."""
    first, last = (bisect_left(strokes, (word.baseline + share * word.size,)) for share in (0.15, 0.48))
    return strokes[first : min(last, first + _MOST_STROKES)]


def segments_by_turn(page: Any, strokes: Sequence[Stroke] = ()) -> list[tuple[int, list[Segment]]]:
    """For each direction, in quarter turns; that with most text first. `page` is a text page."""
    words: dict[int, list[Segment]] = {}
    amounts = Counter[int]()
    for turn, word in _words(page):
        near = () if turn else _crossing(strokes, word)
        if any(stroke.strikes(word) for stroke in near):
            word = word._replace(text=styled([("struck", word.text)]))
        words.setdefault(turn, []).append(word)
        amounts[turn] += len(word.text)
    return [(turn, [own for run in _runs(words[turn]) for own in _split(run)]) for turn, _ in amounts.most_common()]


def turned(box: tuple[float, ...], turn: int) -> tuple[float, float, float, float]:
    """Left, bottom, right and top, as one who reads in that direction sees them."""
    left, bottom, right, top = box
    for _ in range(turn):
        left, bottom, right, top = bottom, -right, top, -left
    return left, bottom, right, top


def joined(parts: list[Segment]) -> Segment:
    """One line's neighbours. Smaller type off the baseline is raised or lowered."""
    main = max(parts, key=lambda part: (part.size * min(len(part.text), 2) ** 0.1, len(part.text)))
    runs: list[tuple[Style, str]] = []
    for before, part in zip([None, *parts], parts, strict=False):
        shift = (part.baseline - main.baseline) / main.size
        apart = gap(before, part) / min(before.size, part.size) if before else 0
        is_caption = bool(before and part.size < 0.45 * before.size and part.text[0].isalpha())  # of a big figure
        # The words of a scan's hidden text wander off the baseline too, but stand apart.
        is_script = (
            bool(before)
            and part.size > 0.45 * main.size
            and (part.size < 0.92 * main.size or abs(shift) > 0.25)
            and (apart < 2 * _SPACE or bool(runs[-1][0]))
        )
        style: Style = "raised" if is_script and shift > 0.15 else "lowered" if is_script and shift < -0.08 else ""
        if before and (
            is_caption or apart > _SPACE * (1 + bool(style)) or (part.after_space and not (style or runs[-1][0]))
        ):
            runs.append((style if style == runs[-1][0] else "", " "))
        runs.append((style, part.text))
    left = min(part.left for part in parts)
    right = max(part.right for part in parts)
    bold = all(part.bold for part in parts if part.text[0].isalnum()) and main.bold
    return Segment(
        styled(runs).replace("~~ ~~", " "),
        left,
        right,
        main.baseline,
        main.size,
        bold,
        parts[0].drawn,
        parts[0].after_space,
    )


def gap(first: Segment, second: Segment) -> float:
    return max(second.left - first.right, first.left - second.right)


def on_one_line(first: Segment, second: Segment) -> bool:
    return abs(first.baseline - second.baseline) < 0.65 * max(first.size, second.size)


def _words(page: Any) -> Iterator[tuple[int, Segment]]:
    """A word ends where its baseline moves, as before an exponent."""
    codes = (pdfium.FPDFText_GetUnicode(page.raw, index) for index in range(page.count_chars()))
    characters = "".join(chr(code) if code < 0x110000 else "\ufffd" for code in codes)
    matrix = pdfium.FS_MATRIX()
    font = ctypes.create_string_buffer(128)
    x = ctypes.c_double()
    y = ctypes.c_double()

    def origin(index: int, turn: int) -> tuple[float, float]:
        pdfium.FPDFText_GetCharOrigin(page.raw, index, x, y)
        return turned((x.value, y.value) * 2, turn)[:2]

    def font_at(index: int) -> bytes:
        pdfium.FPDFText_GetFontInfo(page.raw, index, font, len(font), None)
        return font.value

    def unreversed(pair: re.Match[str]) -> str:
        """PDFium turns Arabic round letter by letter, also the two that one ligature stands for."""
        return pair[0][::-1] if origin(pair.start(), 0) == origin(pair.start() + 1, 0) else pair[0]

    characters = _LAM_ALEF.sub(unreversed, characters)
    for found in _WORD.finditer(characters):
        start = found.start()
        while start < found.end():
            pdfium.FPDFText_GetMatrix(page.raw, start, matrix)
            name = font_at(start)
            size = abs(pdfium.FPDFText_GetFontSize(page.raw, start) * math.hypot(matrix.c, matrix.d))
            turn = round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) % 4
            first = turned(page.get_charbox(start, loose=True), turn)
            size = max(size or first[3] - first[1], 0.1)
            (along, baseline) = origin(start, turn)
            end = start + 1
            is_level = abs(matrix.a * matrix.b) < 0.05 * (matrix.a**2 + matrix.b**2)  # a watermark is not
            while end < found.end() and font_at(end) == name:
                further, height = origin(end, turn)
                if is_level and (abs(height - baseline) > 0.08 * size or abs(further - along) > 2 * size):
                    break
                along = further
                end = end + 1
            last = turned(page.get_charbox(end - 1, loose=True), turn)
            text = _spelt(characters[start:end], name.decode("latin-1").rpartition("+")[2])
            bold = b"bold" in name.lower()
            word = Segment(
                text,
                min(first[0], last[0]),
                max(first[2], last[2]),
                baseline,
                round(size, 1),
                bold,
                start,
                characters[start - 1 : start] == " ",
            )
            yield turn + 4 * (not is_level), word
            start = end


def _spelt(text: str, font: str) -> str:
    text = _CODES.sub(lambda found: in_font(found[0], re.split("[-,]", font)[0]), text)
    text = text[:-1] + "-" if text[-1] in _BREAKING_HYPHENS else text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # beyond U+FFFF they come in halves


def _runs(words: list[Segment]) -> Iterator[list[Segment]]:
    """Words that the file draws one after another on a line."""
    run: list[Segment] = []
    for word in words:
        if run and not on_one_line(run[-1], word):
            yield run
            run = []
        run.append(word)
    yield run


def _split(run: list[Segment]) -> Iterator[Segment]:
    gaps = [gap(a, b) for a, b in pairwise(run)]
    size = max(word.size for word in run)
    justified = bool(gaps) and max(gaps) - min(gaps) < size / 8 and any(word.text.islower() for word in run[1:])
    widest = CELL_GAP * size if not justified else 5 * size if len(run) > 2 else 2 * size
    starts = [0, *(at for at, own in enumerate(gaps, 1) if own > widest), len(run)]
    return (joined(run[start:end]) for start, end in pairwise(starts))
