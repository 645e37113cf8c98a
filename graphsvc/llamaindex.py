"""A LlamaIndex retriever. It needs the extra `llamaindex`."""

import asyncio
from typing import Any

from graphsvc.client import Client
from graphsvc.knowledge_graph import KnowledgeGraph
from graphsvc.options.search import SearchOptions
from graphsvc.results import Hit

try:
    from llama_index.core.callbacks import CallbackManager
    from llama_index.core.retrievers import BaseRetriever
    from llama_index.core.schema import NodeRelationship, NodeWithScore, QueryBundle, RelatedNodeInfo, TextNode
except ImportError as error:
    raise ImportError("The retriever needs an extra: pip install '.[llamaindex]' in the clone.") from error

__all__ = ["GraphsvcRetriever"]


class GraphsvcRetriever(BaseRetriever):
    """`options` are those of `search`. A node's metadata is its document's, with the other fields of its hit on top."""

    def __init__(
        self, graph: KnowledgeGraph | Client, *, callback_manager: CallbackManager | None = None, **options: Any
    ) -> None:
        super().__init__(callback_manager=callback_manager)
        self._graph = graph
        self._options = SearchOptions(**options)

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        hits = self._graph.search(query_bundle.query_str, **self._options.values()).results
        return [NodeWithScore(node=_node(hit), score=hit.score) for hit in hits]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)


def _node(hit: Hit) -> TextNode:
    fields = hit.to_dict()
    text = "\n\n".join(filter(None, (fields.pop(part, None) for part in ("before", "text", "after"))))
    metadata = fields.pop("metadata") | fields
    unread = [name for name in fields if name != "title"]  # LlamaIndex shows a model all other keys
    return TextNode(
        id_=hit.passage_id,
        text=text,
        metadata=metadata,
        excluded_llm_metadata_keys=unread,
        excluded_embed_metadata_keys=unread,
        relationships={NodeRelationship.SOURCE: RelatedNodeInfo(node_id=hit.document_id)},
    )
