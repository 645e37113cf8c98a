"""A page that opens Neo4j Browser for one collection: with its styles, and with each saved query filled in."""

import json
import re
from collections.abc import Iterator
from html import escape
from pathlib import Path

from graphsvc.explore.drawing import browser_link
from graphsvc.explore.entities import find_entities
from graphsvc.explore.facts import list_facts
from graphsvc.options.exploring import FactsOptions
from graphsvc.snapshot.view import View
from graphsvc_core.schema import Schema
from graphsvc_core.settings import Settings
from graphsvc_core.stores.neo4j.cypher import FOLDER
from graphsvc_core.stores.protocol import Store

GUIDE_FILE = "browser.html"

_PARAMETER = re.compile(r"\$(\w+)")
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>{collection} in Neo4j Browser</title>
<style>body {{font: 16px/1.5 system-ui; max-width: 46rem; margin: 2rem auto}} li {{margin: .4rem 0}}</style>
<h1>{collection} in Neo4j Browser</h1>
<p>Each link opens Browser with a command in its editor. Sign in, and press the blue arrow to run it.</p>
<p><a target="neo4j" href="{style}">First set the colours and captions.</a> Browser remembers them.</p>
<h2>Queries</h2>
<p>They use names from this collection. Put your own in their place.</p>
<ul>{queries}</ul>
<p>Browser is for reading: search does not notice an edit that is made there.</p>
</html>
"""


def write_guide(store: Store, view: View, schema: Schema, settings: Settings) -> Path:
    """Write the page beside the collection's snapshots, which only their owner can read, and return its path."""

    def link(command: str) -> str:
        return escape(browser_link(command, settings, store.location))

    values = {"collection": store.collection, **_examples(view)}
    items = []
    for about, query in _queries(schema):
        about = _PARAMETER.sub(lambda found: f"“{values[found[1]]}”", about)
        query = _PARAMETER.sub(lambda found: _literal(values[found[1]]), query)
        items.append(f'\n<li><a target="neo4j" href="{link(query)}">{escape(about)}</a></li>')
    path = store.cache_dir / GUIDE_FILE
    page = _PAGE.format(collection=escape(store.collection), style=link(f":style {_style()}"), queries="".join(items))
    path.write_text(page, "utf-8")
    return path


def _style() -> str:
    """Return the style sheet on one line. Its colours become rgb(), because Browser ends a link's command at a "#"."""
    sheet = re.sub(r"(?s)/\*.*?\*/", "", (FOLDER / "explore/style.grass").read_text("utf-8"))
    sheet = re.sub(r"#(\w{6})", lambda colour: f"rgb{tuple(bytes.fromhex(colour[1]))}", sheet)
    return " ".join(sheet.split())


def _literal(text: str) -> str:
    """Return a Cypher string without the "#" and the "&" at which Browser ends a link's command."""
    return json.dumps(text, ensure_ascii=False).replace("#", r"\u0023").replace("&", r"\u0026")


def _queries(schema: Schema) -> Iterator[tuple[str, str]]:
    """Yield what each query shows, and its text."""
    for relation in schema.relations:
        match = f"MATCH path = ({{graphsvc_collection: $collection}})-[:`{relation.name.upper()}`]->()"
        yield f"Your relation {relation.name}.", f"{match}\nRETURN path LIMIT 100"
    for file in sorted((FOLDER / "explore").glob("*.cypher")):
        about, _, query = file.read_text("utf-8").partition("\n")
        yield about.removeprefix("// "), query.strip().removesuffix(";")


def _examples(view: View) -> dict[str, str]:
    """Return values for the queries' parameters that the collection has."""
    names = [entity.name for entity in find_entities(view, None, 2, None)] + ["", ""]
    fact = next(iter(list_facts(view, FactsOptions(limit=1)).facts), None)
    return {
        "name": names[0],
        "other": names[1],
        "predicate": fact.predicate if fact else "",
        "document": fact.document_id if fact else "",
    }
