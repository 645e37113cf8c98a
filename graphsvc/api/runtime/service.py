"""What one worker holds: its open collections, its lanes, and its share of the job queue."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from graphsvc.answer.readers.choice import local_reader_name, open_reader, reads_at_endpoint
from graphsvc.answer.readers.protocol import Reader
from graphsvc.api.http.schemas import SearchOptions
from graphsvc.api.jobs.dispatcher import Dispatcher
from graphsvc.api.jobs.intake import Intake
from graphsvc.api.runtime.lanes import Lane
from graphsvc.api.runtime.watcher import Watcher
from graphsvc.knowledge_graph import KnowledgeGraph
from graphsvc.search.pipeline import Search
from graphsvc_core.errors import GraphsvcError, NoCollectionError, NotFoundError
from graphsvc_core.lazy import lazy
from graphsvc_core.settings import Settings
from graphsvc_core.stores.jobs import open_queue

MAX_WAITING_SEARCHES = 128
MAX_WAITING_OTHERS = 32


class ServedGraph(KnowledgeGraph):
    _follower_type = Watcher
    _follower: Watcher

    def __init__(self, store: str, collection: str, reader: Callable[[], Reader | None] = lambda: None) -> None:
        super().__init__(store, collection)
        self._shared_reader = reader
        self.users = 0
        self.writing = threading.Lock()  # so that this worker's own deletions do not find the collection busy

    @property
    def _reader(self) -> Reader | None:
        return self._shared_reader()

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
        # A thread for each, so that its passages are sent at once. The reader limits how many it reads for.
        self.answers = Lane("answer", MAX_WAITING_OTHERS, MAX_WAITING_OTHERS)
        self.uploads = Intake(MAX_WAITING_OTHERS)
        self.has_reader = reads_at_endpoint(settings) or bool(local_reader_name(settings))
        self.reads = Lane("read", 4, MAX_WAITING_OTHERS)
        self.writes = Lane("write", 2, MAX_WAITING_OTHERS)
        self.queue = open_queue(settings)
        self.dispatcher = Dispatcher(self.queue)
        self._graphs: dict[str, ServedGraph] = {}  # the least recently used first
        self._lock = threading.Lock()

    def start(self) -> None:
        self.dispatcher.start()
        with suppress(GraphsvcError), self.graph(self.settings.collection_name) as graph:
            graph.load()

    @contextmanager
    def graph(self, collection: str) -> Iterator[ServedGraph]:
        """Blocks. A name that is no collection's leaves nothing open."""
        try:
            graph = self._take(collection) or self._open(collection)
            try:
                yield graph
            finally:
                self._give_back(graph)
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
        if reader := vars(self).get("_reader"):
            reader.close()
        self.queue.close()

    @lazy
    def _reader(self) -> Reader | None:
        return open_reader(self.settings)

    def _take(self, collection: str, opened: ServedGraph | None = None) -> ServedGraph | None:
        with self._lock:
            if graph := self._graphs.get(collection, opened):
                self._graphs = {name: other for name, other in self._graphs.items() if name != collection}
                self._graphs[collection] = graph
                graph.users += 1
            return graph

    def _open(self, collection: str) -> ServedGraph:
        with ExitStack() as stack:
            opened = stack.enter_context(closing(ServedGraph(self.settings.store, collection, lambda: self._reader)))
            opened.load()
            if (graph := self._take(collection, opened) or opened) is opened:
                stack.pop_all()
        return graph

    def _give_back(self, graph: ServedGraph) -> None:
        """Each open collection holds threads, descriptors and memory, so the least recently used are closed."""
        with self._lock:
            graph.users -= 1
            idle = [
                name
                for name, other in self._graphs.items()
                if not other.users and name != self.settings.collection_name
            ]
            surplus = [
                self._graphs.pop(name) for name in idle[: max(len(self._graphs) - self.settings.open_collections, 0)]
            ]
        for other in surplus:
            other.close()
