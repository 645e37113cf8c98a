"""What one worker holds: its open collections, its lanes, and its share of the job queue."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from graphsvc.answer.readers import local_reader_name, reads_at_endpoint
from graphsvc.api.dispatcher import Dispatcher
from graphsvc.api.lanes import Lane
from graphsvc.api.schemas import SearchOptions
from graphsvc.api.watcher import Watcher
from graphsvc.knowledge_graph import KnowledgeGraph
from graphsvc.search.request import Search
from graphsvc_core.errors import GraphsvcError, NoCollectionError, NotFoundError
from graphsvc_core.settings import Settings
from graphsvc_core.stores.jobs import open_queue

MAX_WAITING_SEARCHES = 128
MAX_WAITING_OTHERS = 32


class ServedGraph(KnowledgeGraph):
    _follower_type = Watcher
    _follower: Watcher

    def __init__(self, store: str, collection: str) -> None:
        super().__init__(store, collection)
        self.writing = threading.Lock()  # so that this worker's own deletions do not find the collection busy

    def begin(self, question: str, asked: SearchOptions) -> Search:
        return Search(
            self._follower,
            question,
            asked.k,
            asked.mode,
            asked.filter,
            mentions=asked.mentions,
            coverage=asked.coverage,
        )

    def load(self) -> None:
        self._follower.current()

    def look(self) -> None:
        self._follower.look()


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.encodings = Lane("encode", 4 if settings.encoder_url else 1, MAX_WAITING_SEARCHES)
        self.searches = Lane("search", 2, MAX_WAITING_SEARCHES)
        self.slow_searches = Lane("slow_search", 1, MAX_WAITING_OTHERS)
        self.answers = Lane(
            "answer", settings.llm_concurrency if reads_at_endpoint(settings) else 1, MAX_WAITING_OTHERS
        )
        self.has_reader = reads_at_endpoint(settings) or bool(local_reader_name(settings))
        self.reads = Lane("read", 4, MAX_WAITING_OTHERS)
        self.writes = Lane("write", 2, MAX_WAITING_OTHERS)
        self.queue = open_queue(settings)
        self.dispatcher = Dispatcher(self.queue)
        self._graphs: dict[str, ServedGraph] = {}

    def start(self) -> None:
        self.dispatcher.start()
        with suppress(GraphsvcError), self.graph(self.settings.collection_name) as graph:
            graph.load()

    @contextmanager
    def graph(self, collection: str) -> Iterator[ServedGraph]:
        """Blocks. A name that is no collection's leaves nothing open."""
        try:
            yield self._graphs.get(collection) or self._open(collection)
        except NoCollectionError:  # whose own message names the store's path
            raise NotFoundError(f"There is no collection {collection!r}. Add documents to make it.") from None

    def is_open(self, collection: str) -> bool:
        return collection in self._graphs

    @property
    def has_snapshot(self) -> bool:
        return bool(self._graphs)

    def close(self) -> None:
        self.dispatcher.stop()
        for lane in (self.encodings, self.searches, self.slow_searches, self.answers, self.reads, self.writes):
            lane.close()
        for graph in list(self._graphs.values()):
            graph.close()
        self.queue.close()

    def _open(self, collection: str) -> ServedGraph:
        with ExitStack() as stack:
            graph = stack.enter_context(closing(ServedGraph(self.settings.store, collection)))
            graph.load()
            if self._graphs.setdefault(collection, graph) is graph:
                stack.pop_all()
        return self._graphs[collection]
