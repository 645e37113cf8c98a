"""The dev splits that the `graph` mode is fitted to, ready to be searched many times."""

from functools import cache
from pathlib import Path

from look_alikes import SETS
from path_worlds import DEV

from graphsvc.collection import Collection
from graphsvc.evaluation.questions import load_dataset
from graphsvc.search.question import Question
from graphsvc_core.settings import load_settings

# Not locomo, whose licence bars commercial use.
DOCUMENTS = ("obliqa", "tatqa", "qmsum", "covidqa", "doc2dial")
PUBLIC = ("2wiki-dev", "2wiki-dev-untitled", "hotpotqa", "musique", "nq", "news", *DOCUMENTS)
PATHS, ALIKE = tuple(DEV), tuple(SETS)
GENERATED = (*PATHS, *ALIKE)


class Split:
    """DATA holds the data set, and STORE a collection of its name."""

    def __init__(self, data: Path, store: str, name: str, split: str = "dev") -> None:
        settings = load_settings(store=store, collection=name)
        self.view = view = Collection(settings).view()
        self.name, self.queries = name, load_dataset(data / name, split).queries
        self.question = lambda text: Question.of(view, text)
        self.hit = cache(lambda row: view.snapshot.hit(row, 0))
