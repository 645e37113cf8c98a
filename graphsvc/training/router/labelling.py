"""Labels for a router, made by running each route on a user's questions."""

from collections.abc import Callable, Sequence

from graphsvc.answer.drafting import Draft
from graphsvc.answer.metrics import contains, measure_answer, normal_words
from graphsvc.answer.readers.protocol import Reader
from graphsvc.collection import Collection
from graphsvc.evaluation.answer_runs import checked, closed_book_answer
from graphsvc.evaluation.metrics import measure
from graphsvc.evaluation.questions import Query
from graphsvc.options.search import Mode
from graphsvc.training.router.rows import Labelled
from graphsvc_core.errors import InputError, ReplyError
from graphsvc_core.progress import Progress
from graphsvc_router.features import Features
from graphsvc_router.policy import GRAPH, RETRIEVAL


def label_questions(
    collection: Collection, queries: Sequence[Query], reader: Reader | None, *, drafts: bool = False
) -> list[Labelled]:
    """With a reader, a route's result is its In-Accuracy, and the direct route is run too."""
    result: Callable[[Collection, Query, Mode], float] = _answered if reader else _retrieved
    collection.progress.begin("Running the routes", "questions", len(queries))
    labelled = []
    for query in queries:
        results, uncertainty = {GRAPH: (result(collection, query, "graph"), result(collection, query, "flat"))}, None
        if reader:
            draft = Draft(reader, query.text)
            uncertainty = _uncertainty(draft) if drafts else None
            answer = draft.answer() if drafts else closed_book_answer(reader, query.text)[0]
            results[RETRIEVAL] = results[GRAPH][0], measure_answer(answer, query.answers)["in_accuracy"]
        labelled.append(Labelled(query.text, results, uncertainty=uncertainty))
        collection.progress.advance(1, 1)
    return labelled


def with_drafts(labelled: Sequence[Labelled], reader: Reader, progress: Progress) -> list[Labelled]:
    """For outcomes from a file, which should be those of this reader."""
    if not any(RETRIEVAL in row.results for row in labelled):
        raise InputError("--uncertainty needs the outcomes correct_with_retrieval and correct_without_retrieval.")
    progress.begin("Drafting answers", "questions", len(labelled))
    drafted = []
    for row in labelled:
        is_wanted = RETRIEVAL in row.results
        drafted.append(row._replace(uncertainty=_uncertainty(Draft(reader, row.question))) if is_wanted else row)
        progress.advance(1, 1)
    return drafted


def _uncertainty(draft: Draft) -> Features:
    """Any other fault ends the run, since the next question would fare no better."""
    try:
        return draft.uncertainty() or {}
    except ReplyError:
        return {}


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
