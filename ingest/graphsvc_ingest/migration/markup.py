"""Collections before format 4 stored a Markdown file with its markup and its front matter."""

from dataclasses import replace

from graphsvc_core.records import Document
from graphsvc_ingest.readers.prose.markdown.document import read_source


def read_again(stored: Document) -> Document:
    """Return what the file of such a document gives now, if it is unchanged."""
    read = read_source(stored.text)
    return replace(stored, text=read.text, links=read.links, metadata={**read.metadata, **stored.metadata})
