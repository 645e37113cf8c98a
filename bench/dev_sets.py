"""The dev splits that the `graph` mode is fitted to, ready to be searched many times."""

from functools import cache
from pathlib import Path

from path_worlds import DEV

from graphsvc.evaluation.questions import load_dataset
from graphsvc.results import Hit
from graphsvc.search.question import Question
from graphsvc.snapshot.build.refresh import current_snapshot
from graphsvc_core.models.encoders.loading import stored_encoder
from graphsvc_core.settings import load_settings
from graphsvc_core.stores import open_store

PUBLIC = ("2wiki-dev", "2wiki-dev-untitled", "hotpotqa", "musique", "nq", "news")
GENERATED = tuple(DEV)


class Split:
    """DATA holds the data set, and STORE a collection of its name."""

    def __init__(self, data: Path, store: str, name: str, split: str = "dev") -> None:
        settings = load_settings(store=store, collection=name)
        head, self.snapshot = current_snapshot(open_store(settings))
        encoder = cache(lambda: stored_encoder(head.settings, settings))
        self.name, self.queries = name, load_dataset(data / name, split).queries
        self.question = lambda text: Question(text, self.snapshot, encoder)
        self.hit = cache(lambda row: Hit(score=0, path=[], **self.snapshot.passage(row)))
