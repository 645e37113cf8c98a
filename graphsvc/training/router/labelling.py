"""Labels for a router, made by running each route on a user's questions."""

from collections.abc import Callable, Sequence

from graphsvc.answer.drafting import Draft
from graphsvc.answer.metrics import contains, measure_answer, normal_words
from graphsvc.answer.readers.protocol import Reader
from graphsvc.collection import Collection
from graphsvc.evaluation.answer_runs import checked
from graphsvc.evaluation.metrics import measure
from graphsvc.evaluation.questions import LabelledQuestion
from graphsvc.options.search import Mode
from graphsvc.training.router.rows import Labelled
from graphsvc_core.errors import InputError, LlmError
from graphsvc_core.progress import Progress
from graphsvc_router.policy import GRAPH, RETRIEVAL
from graphsvc_router.training import require_enough

_TRIAL = 5  # questions


def label_questions(
    collection: Collection, queries: Sequence[LabelledQuestion], reader: Reader | None, *, drafts: bool = False
) -> list[Labelled]:
    """With a reader, a route's result is its In-Accuracy, and the direct route is run too."""
    result: Callable[[Collection, LabelledQuestion, Mode], float] = _answered if reader else _retrieved
    if reader:
        require_enough(len(queries))  # before any call is paid for
    collection.progress.begin("Running the routes", "questions", len(queries))
    labelled = []
    drafted = list[Draft]()
    for query in queries:
        results = {GRAPH: (result(collection, query, "graph"), result(collection, query, "flat"))}
        uncertainty = None
        if reader:
            drafted.append(draft := Draft(reader, query.text))
            uncertainty = draft.uncertainty() if drafts else None
            results[RETRIEVAL] = results[GRAPH][0], measure_answer(draft.reading().answer, query.answers)["in_accuracy"]
            _require_working(drafted)
        labelled.append(Labelled(query.text, results, uncertainty=uncertainty))
        collection.progress.advance(1, 1)
    return labelled


def with_drafts(labelled: Sequence[Labelled], reader: Reader, progress: Progress) -> list[Labelled]:
    """For outcomes from a file, which should be those of this reader."""
    if not (wanted := [row for row in labelled if RETRIEVAL in row.results]):
        raise InputError("--uncertainty needs the outcomes correct_with_retrieval and correct_without_retrieval.")
    require_enough(sum(not row.is_test for row in wanted))
    progress.begin("Drafting answers", "questions", len(wanted))
    drafted = []
    signals = {}
    for row in wanted:
        drafted.append(draft := Draft(reader, row.question))
        signals[row.question] = draft.uncertainty()
        _require_working(drafted)
        progress.advance(1, 1)
    return [row._replace(uncertainty=signals.get(row.question)) for row in labelled]


def _require_working(drafts: Sequence[Draft]) -> None:
    drafts[-1].require_reader()
    if len(drafts) == _TRIAL and all(draft.fault for draft in drafts):
        raise LlmError(f"The reader failed on each of the first {_TRIAL} questions: {drafts[-1].fault}.")


def _answered(collection: Collection, query: LabelledQuestion, mode: Mode) -> float:
    return measure_answer(checked(collection.ask(query.text, mode=mode)).answer, query.answers)["in_accuracy"]


def _retrieved(collection: Collection, query: LabelledQuestion, mode: Mode) -> float:
    """Evidence@5 or Recall@5; for a question without gold documents, whether a passage holds its answer."""
    hits = collection.search(query.text, mode=mode).results
    if query.gold:
        shares = measure(query, hits)
        return shares.get("evidence@5", shares["recall@5"])
    texts = [normal_words(f"{hit.title} {hit.text}") for hit in hits]
    return float(any(contains(text, normal_words(answer)) for text in texts for answer in query.answers))
