"""A collection, open for the commands that measure it or train on it."""

from graphsvc.answer.readers.choice import no_reader
from graphsvc.answer.readers.protocol import Reader
from graphsvc.knowledge_graph import KnowledgeGraph
from graphsvc.search.revision import Searcher
from graphsvc_core.settings import Settings
from graphsvc_core.stores.lease import store_artifact
from graphsvc_core.stores.protocol import Store


class Workbench(KnowledgeGraph):
    """Shows the parts that the public class keeps to itself."""

    @property
    def settings(self) -> Settings:
        return self._settings

    @property
    def store(self) -> Store:
        return self._store

    @property
    def searcher(self) -> Searcher:
        return self._follower.current()[1]

    def reader_for(self, purpose: str) -> Reader:
        if self._reader is None:
            raise no_reader(purpose)
        return self._reader

    def keep(self, name: str, data: bytes) -> None:
        store_artifact(self._store, name, data)
        self._follower.expire()
