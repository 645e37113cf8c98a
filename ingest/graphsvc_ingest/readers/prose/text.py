"""Plain text, which is kept as it is."""

from typing import IO

from graphsvc_ingest.readers.blocks import Read
from graphsvc_ingest.readers.decoding import read_whole
from graphsvc_ingest.readers.kinds import Context


def read_text(file: IO[bytes], context: Context) -> Read:
    return Read("", read_whole(file, context.warn))
