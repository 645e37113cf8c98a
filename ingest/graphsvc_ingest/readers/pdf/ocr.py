"""Reading scans and pictures with RapidOCR, whose models come with its package and run on the CPU."""

import hashlib
import threading
from functools import cache
from importlib.util import find_spec
from statistics import median
from typing import IO, Any

from cachetools import LRUCache, cached
from PIL import Image, ImageOps, ImageSequence

from graphsvc_core.errors import InputError, UsageError
from graphsvc_core.text.layout import PAGE_END
from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.kinds import Context
from graphsvc_ingest.readers.pdf.layout import Page, lay_out
from graphsvc_ingest.readers.pdf.order import lines_in_order
from graphsvc_ingest.readers.pdf.segments import Segment

LONGEST_SIDE = 2000  # pixels, which is about 170 dots an inch on A4
_MAX_PIXELS = 80_000_000
_MAX_FRAMES = 2000
_KEPT_PAGES = 5000  # a job reads each new file twice


def read_picture(file: IO[bytes], context: Context) -> blocks.Read:
    if not context.ocr:
        raise blocks.needs_ocr("it is a picture")
    try:
        with Image.open(file, formats=("PNG", "JPEG", "TIFF", "BMP", "WEBP")) as picture:
            if picture.width * picture.height > _MAX_PIXELS or getattr(picture, "n_frames", 1) > _MAX_FRAMES:
                raise InputError(
                    f"it has more than {_MAX_PIXELS:,} pixels or {_MAX_FRAMES:,} pages. Shrink or split it."
                )
            frames = ImageSequence.Iterator(picture) if picture.format == "TIFF" else [picture]
            pages = [recognised(ImageOps.exif_transpose(frame)) for frame in frames]
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise InputError("it is damaged, or is no picture.") from None
    return blocks.Read("", lay_out(pages).removesuffix(f"\n{PAGE_END}" * (len(pages) == 1)))


def recognised(picture: Image.Image) -> Page:
    flat = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA")).convert("RGB")
    flat.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return Page(lines_in_order(_segments(flat)), -flat.height, 0)


@cached(LRUCache(_KEPT_PAGES), lambda picture: hashlib.blake2b(picture.tobytes()).digest(), threading.Lock())
def _segments(picture: Image.Image) -> list[Segment]:
    found = _engine()(picture)
    boxes = [
        (text.strip(), box)
        for text, box in zip(found.txts or (), found.boxes if found.txts else (), strict=True)
        if text.strip()
    ]
    # A box's height varies with its letters, so all type counts as one size.
    size = 0.75 * median(float(box[3][1] - box[0][1]) for _, box in boxes) if boxes else 0
    return [
        Segment(
            text,
            float(box[:, 0].min()) + size / 4,
            float(box[:, 0].max()) - size / 4,
            -float(box[:, 1].mean()),
            max(size, 1),
            drawn=at,
        )
        for at, (text, box) in enumerate(boxes)
    ]


@cache
def _engine() -> Any:
    if not find_spec("rapidocr"):
        raise UsageError("--ocr needs the extra `ocr`: pip install '.[ocr]' in the clone.")
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "error"})
