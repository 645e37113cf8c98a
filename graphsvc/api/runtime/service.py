"""What one worker holds: its open collections, its lanes, and its share of the job queue."""

import threading
from collections import Counter, OrderedDict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from graphsvc import kernels
from graphsvc.answer.readers.choice import open_reader
from graphsvc.answer.readers.protocol import Reader
from graphsvc.api.jobs.dispatcher import Dispatcher
from graphsvc.api.jobs.intake import Intake
from graphsvc.api.runtime.lanes import Lane
from graphsvc.api.runtime.watcher import Watcher
from graphsvc.collection import Collection
from graphsvc_core.errors import GraphsvcError, NoCollectionError, NotFoundError
from graphsvc_core.lazy import lazy
from graphsvc_core.settings import Settings, load_settings
from graphsvc_core.stores import open_queue

MAX_WAITING_SEARCHES = 128
MAX_WAITING_OTHERS = 32


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.encodings = Lane("encode", 4 if settings.encoder_url else 1, MAX_WAITING_SEARCHES)
        self.filterings = Lane("filter", 4, MAX_WAITING_SEARCHES)  # a new filter must hold up no other search
        self.searches = Lane("search", 2, MAX_WAITING_SEARCHES)
        self.judgings = Lane("judge", 1, MAX_WAITING_OTHERS)  # the judge itself uses every core
        self.slow_searches = Lane("slow_search", 1, MAX_WAITING_OTHERS)
        # A thread for each, so that its passages are sent at once. The reader limits how many it reads for.
        self.answers = Lane("answer", MAX_WAITING_OTHERS, MAX_WAITING_OTHERS)
        self.uploads = Intake(MAX_WAITING_OTHERS)
        self.has_reader = settings.reader != "none"
        self.reads = Lane("read", 4, MAX_WAITING_OTHERS)
        self.writes = Lane("write", 2, MAX_WAITING_OTHERS)
        self.queue = open_queue(settings)
        self.dispatcher = Dispatcher(self.queue)
        self._open_ones = OrderedDict[str, Collection]()  # the least recently used first
        self._users = Counter[str]()
        self._lock = threading.Lock()

    def start(self) -> None:
        kernels.load()
        self.dispatcher.start()
        with suppress(GraphsvcError), self.collection(self.settings.collection_name):
            pass

    @contextmanager
    def collection(self, name: str) -> Iterator[Collection]:
        """Blocks. A name that is no collection's leaves nothing open."""
        try:
            collection = self._take(name) or self._open(name)
            try:
                yield collection
            finally:
                self._give_back(name)
        except NoCollectionError:  # whose own message names the store's path
            raise NotFoundError(f"There is no collection {name!r}. Add documents to make it.") from None

    def is_open(self, name: str) -> bool:
        return name in self._open_ones

    @property
    def has_snapshot(self) -> bool:
        return bool(self._open_ones)

    def close(self) -> None:
        self.dispatcher.stop()
        for lane in (
            self.encodings,
            self.filterings,
            self.searches,
            self.judgings,
            self.slow_searches,
            self.answers,
            self.reads,
            self.writes,
        ):
            lane.close()
        for collection in list(self._open_ones.values()):
            collection.close()
        if reader := vars(self).get("_reader"):
            reader.close()
        self.queue.close()

    @lazy
    def _reader(self) -> Reader | None:
        return open_reader(self.settings)

    def _take(self, name: str, opened: Collection | None = None) -> Collection | None:
        with self._lock:
            if collection := self._open_ones.get(name, opened):
                self._open_ones[name] = collection
                self._open_ones.move_to_end(name)
                self._users[name] += 1
            return collection

    def _open(self, name: str) -> Collection:
        settings = load_settings(store=self.settings.store, collection=name)
        with ExitStack() as stack:
            opened = stack.enter_context(closing(Collection(settings, follower=Watcher, reader=lambda: self._reader)))
            opened.revision()
            if (collection := self._take(name, opened) or opened) is opened:
                stack.pop_all()
        return collection

    def _give_back(self, name: str) -> None:
        """Each open collection holds threads, descriptors and memory, so the least recently used are closed."""
        with self._lock:
            self._users -= Counter([name])
            idle = [own for own in self._open_ones if own not in self._users and own != self.settings.collection_name]
            surplus = [
                self._open_ones.pop(own)
                for own in idle[: max(len(self._open_ones) - self.settings.open_collections, 0)]
            ]
        for other in surplus:
            other.close()
