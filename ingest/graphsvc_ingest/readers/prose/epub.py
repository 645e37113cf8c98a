"""EPUB: a book's chapters, in the order of its spine."""

from typing import IO
from urllib.parse import unquote

from graphsvc_core.errors import InputError
from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.kinds import Context
from graphsvc_ingest.readers.office.package import beside, opened


def read_epub(file: IO[bytes], context: Context) -> blocks.Read:
    with opened(file, "an EPUB book") as package:
        name = package.xml("META-INF/container.xml").find(".//{*}rootfile").get("full-path")
        book = package.xml(name)
        parts = {item.get("id"): beside(name, unquote(item.get("href"))) for item in book.iterfind(".//{*}item")}
        chapters = list(dict.fromkeys(parts[item.get("idref")] for item in book.iterfind(".//{*}itemref")))
        if "META-INF/encryption.xml" in package:
            locked = package.xml("META-INF/encryption.xml").iterfind(".//{*}CipherReference")
            if any(unquote(reference.get("URI")) in chapters for reference in locked):
                raise InputError("it is encrypted (DRM).")
        text = blocks.joined(context.embedded(chapter, package.read(chapter), "html") for chapter in chapters)
    authors = [author.text for author in book.iterfind(".//{*}creator") if author.text]
    return blocks.Read(blocks.one_line(book.findtext(".//{*}title", "")), text, {"author": authors} if authors else {})
