"""A search's paths as a Cypher query, and a link that opens it in Neo4j Browser."""

import json
from urllib.parse import quote, urlencode, urlsplit

from graphsvc.results import Hit
from graphsvc_core.errors import UsageError
from graphsvc_core.settings import Neo4jSettings, Settings
from graphsvc_core.stores.neo4j.cypher import key_prefix, statement


def require_neo4j(settings: Settings) -> None:
    if not settings.is_neo4j:
        raise UsageError("--cypher needs a Neo4j store. Move the collection to one with `graphsvc copy --to`.")


def draw(hits: list[Hit], settings: Settings, address: str) -> tuple[str, str]:
    """Browser cannot be handed parameters in a link, so they are written in. All are hashes: none is users' text."""
    paths = [[step.id for step in hit.path] or [hit.passage_id] for hit in hits]
    query = statement("draw_paths").replace("$prefix", json.dumps(key_prefix(settings.collection_name)))
    query = query.replace("$paths", json.dumps(paths))
    return query, browser_link(query, settings, address)


def browser_link(command: str, settings: Settings, address: str) -> str:
    """Return the link that opens Browser with the command in its editor."""
    server = Neo4jSettings.load()
    parts = urlsplit(address)
    host = parts.netloc.rpartition(":")[0]
    encrypted = "+s" in parts.scheme
    default = f"https://{host}:7473/browser/" if encrypted else f"http://{host}:{server.http_port}/browser/"
    database = {"db": server.database} if server.database else {}
    arguments = urlencode({"dbms": address, **database, "cmd": "edit", "arg": command}, quote_via=quote)
    return f"{settings.browser_url or default}?{arguments}"
