"""A LangChain retriever. It needs the extra `langchain`."""

import asyncio
from typing import Any

from graphsvc.client import Client
from graphsvc.knowledge_graph import KnowledgeGraph
from graphsvc.options.search import Mode

try:
    from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
    from langchain_core.documents import Document
    from langchain_core.retrievers import BaseRetriever
except ImportError as error:
    raise ImportError("The retriever needs the extra `langchain`: pip install '.[langchain]' in the clone.") from error

__all__ = ["GraphsvcRetriever"]


class GraphsvcRetriever(BaseRetriever):
    """A document's metadata is its own, with the other fields of its hit on top."""

    graph: KnowledgeGraph | Client
    k: int = 5
    mode: Mode | None = None
    filter: dict[str, Any] | None = None
    coverage: float | None = None
    context: int = 0

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **overrides: Any
    ) -> list[Document]:
        options: dict[str, Any] = {
            name: getattr(self, name) for name in ("k", "mode", "filter", "coverage", "context")
        } | overrides
        hits = [hit.to_dict() for hit in self.graph.search(query, **options).results]
        return [Document(hit.pop("text"), id=hit["passage_id"], metadata=hit.pop("metadata") | hit) for hit in hits]

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **overrides: Any
    ) -> list[Document]:
        return await asyncio.to_thread(
            self._get_relevant_documents, query, run_manager=run_manager.get_sync(), **overrides
        )
