"""Subtitles and transcripts (.vtt and .srt), as what each speaker said."""

import html
import re
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import IO

from graphsvc_core.errors import InputError
from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.decoding import read_whole
from graphsvc_ingest.readers.kinds import Context

_TIMING = re.compile(r"\s*[\d:.,]+\s*-->\s*[\d:.,]+")
_VOICE = re.compile(r"<v(?:\.\S+)?\s([^<>]{1,100})>|^([^\W\d][\w .'’-]{1,40}): ")
_TAG = re.compile(r"</?[a-z\d][^<>]{0,200}>|\{\\[^{}]{0,50}\}")


def read_captions(file: IO[bytes], context: Context) -> blocks.Read:
    text = read_whole(file, context.warn)
    if text.strip() and "-->" not in text:
        raise InputError("it has no timed lines, so it holds no subtitles. Name it .txt to read it as text.")
    turns = []
    for speaker, lines in groupby(_lines(text), itemgetter(0)):
        # Automatic captions repeat each line as it scrolls.
        said = " ".join(line for line, _ in groupby(line for _, line in lines))
        turns.append(blocks.paragraph(f"{speaker}: {said}" if speaker else said))
    return blocks.Read("", blocks.joined(turns))


def _lines(text: str) -> Iterator[tuple[str, str]]:
    """Yield each line with its speaker, who goes on until another is named."""
    speaker = ""
    for cue in re.split(r"\n\n+", text):
        lines = cue.split("\n")
        timing = next((at for at, line in enumerate(lines) if _TIMING.match(line)), len(lines))
        for line in lines[timing + 1 :]:
            if voice := _VOICE.match(line):
                name = voice[1] or voice[2]
                if voice[1] or name.istitle() or name.isupper():
                    speaker = html.unescape(name).strip()
                    line = line[voice.end() :]
            if said := blocks.one_line(html.unescape(_TAG.sub("", line))):
                yield speaker, said
