"""Labels for a router, made by running each route on a user's questions."""

from collections.abc import Callable, Sequence

from graphsvc.answer.metrics import contains, measure_answer, normal_words
from graphsvc.answer.readers.protocol import Reader
from graphsvc.collection import Collection
from graphsvc.evaluation.answer_runs import checked, closed_book_answer
from graphsvc.evaluation.metrics import measure
from graphsvc.evaluation.questions import Query
from graphsvc.options.search import Mode
from graphsvc.training.router.rows import Labelled
from graphsvc_router.policy import GRAPH, RETRIEVAL


def label_questions(collection: Collection, queries: Sequence[Query], reader: Reader | None) -> list[Labelled]:
    """With a reader, a route's result is its In-Accuracy, and the direct route is run too."""
    result: Callable[[Collection, Query, Mode], float] = _answered if reader else _retrieved
    collection.progress.begin("Running the routes", "questions", len(queries))
    labelled = []
    for query in queries:
        results = {GRAPH: (result(collection, query, "graph"), result(collection, query, "flat"))}
        if reader:
            known = measure_answer(closed_book_answer(reader, query.text)[0], query.answers)["in_accuracy"]
            results[RETRIEVAL] = results[GRAPH][0], known
        labelled.append(Labelled(query.text, results))
        collection.progress.advance(1, 1)
    return labelled


def _answered(collection: Collection, query: Query, mode: Mode) -> float:
    return measure_answer(checked(collection.ask(query.text, mode=mode)).answer, query.answers)["in_accuracy"]


def _retrieved(collection: Collection, query: Query, mode: Mode) -> float:
    """Evidence@5 or Recall@5; for a question without gold documents, whether a passage holds its answer."""
    hits = collection.search(query.text, mode=mode).results
    if query.gold:
        shares = measure(query, hits)
        return shares.get("evidence@5", shares["recall@5"])
    texts = [normal_words(f"{hit.title} {hit.text}") for hit in hits]
    return float(any(contains(text, normal_words(answer)) for text in texts for answer in query.answers))
