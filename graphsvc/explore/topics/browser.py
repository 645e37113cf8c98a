"""Writing topics into Neo4j, for Browser. Nothing reads them back."""

from graphsvc.explore.topics.labels import slug
from graphsvc.explore.topics.tree import Node
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.errors import UsageError
from graphsvc_core.stores.lease import holding
from graphsvc_core.stores.neo4j.rows import document_key
from graphsvc_core.stores.neo4j.store import Neo4jStore
from graphsvc_core.stores.protocol import Store


def on_neo4j(store: Store) -> Neo4jStore:
    if not isinstance(store, Neo4jStore):
        raise UsageError("--write needs a Neo4j store. Move the collection to one with `graphsvc copy --to`.")
    return store


def write_topics(store: Neo4jStore, revision: str, snapshot: Snapshot, tree: dict[str, Node]) -> None:
    rows = [
        {
            "id": slug(node.label),
            "properties": {"label": node.label, "size": len(node.passages), "depth": node.depth},
            "children": node.children,
            "entities": list(map(snapshot.entity_id, node.entities)),
            "documents": [document_key(snapshot.document(row)["document_id"]) for row in node.documents],
        }
        for node in tree.values()
    ]
    with holding(store) as owner:
        store.put_topics(rows, revision, owner)
