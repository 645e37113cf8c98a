"""How often calibrated sets cover a data set's questions, and how large they are."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from graphsvc.answer.sets.promise import Promise
from graphsvc.collection import Collection
from graphsvc.conformal.combination import Method
from graphsvc.evaluation.labels import depth_needed, is_right
from graphsvc.evaluation.metrics import Estimate, estimate
from graphsvc.evaluation.plots import Chart
from graphsvc.evaluation.questions import LabelledQuestion
from graphsvc.evaluation.runs import rankings_of
from graphsvc.options.search import Mode
from graphsvc.results import SearchResult
from graphsvc.search.coverage.passage_sets import passage_threshold, set_size
from graphsvc_core.errors import CoverageError, LlmError, ReplyError
from graphsvc_core.progress import Progress
from graphsvc_core.text.keys import question_hash

log = logging.getLogger("graphsvc")


@dataclass(frozen=True, slots=True)
class Covering:
    """`sets` is "passages" or a method for answers. `fixed_k` is the least k that covers as many questions."""

    sets: str
    level: float
    coverage: Estimate | None = None
    mean_size: float | None = None
    fixed_k: int | None = None
    refused: str | None = None


def measure_coverage(
    collection: Collection, queries: Sequence[LabelledQuestion], mode: Mode, levels: Sequence[float], *, answers: bool
) -> list[Covering]:
    guarantees = collection.revision().guarantees
    calibration = guarantees.calibration(mode)
    if reason := guarantees.doubt(calibration, filtered=False):
        log.warning("%s", reason)
    if seen := len({question_hash(query.text) for query in queries}.intersection(calibration.questions)):
        log.warning("%d of these questions were calibrated on, so their coverage proves nothing.", seen)
    pairs = list(rankings_of(collection, queries, mode))
    folders = collection.store.replies, collection.settings.models
    rows = []
    for method in (None, *(get_args(Method) if answers else ())):
        for level in levels:
            try:
                if method:
                    promise = Promise(calibration, level, collection.reader_for("--answers"), folders, method)
                    rows.append(_answer_covering(pairs, promise, method, level, collection.progress))
                else:
                    rows.append(passage_covering(pairs, passage_threshold(calibration.scores, level), level))
            except CoverageError as error:
                rows.append(Covering(method or "passages", level, refused=str(error)))
    return rows


def coverage_charts(rows: Sequence[Covering]) -> list[Chart]:
    coverages: dict[str, tuple[list[float], list[float]]] = {}
    sizes: dict[str, tuple[list[float], list[float]]] = {}
    for row in rows:
        if row.coverage and row.mean_size is not None:
            for lines, figure in ((coverages, row.coverage.mean / 100), (sizes, row.mean_size)):
                x, y = lines.setdefault(row.sets, ([], []))
                x.append(row.level)
                y.append(figure)
    levels = sorted({row.level for row in rows})
    return [
        Chart("Coverage", "Level", "Share of questions", coverages | {"promised": (levels, levels)}),
        Chart("Set size", "Level", "Mean", sizes),
    ]


def passage_covering(pairs: Sequence[tuple[LabelledQuestion, SearchResult]], least: float, level: float) -> Covering:
    sizes = [set_size(ranking, least) for _, ranking in pairs]
    depths = [depth_needed(*pair) or math.inf for pair in pairs]
    covered = [depth <= size for depth, size in zip(depths, sizes, strict=True)]
    fixed_k = int(sorted(depths)[sum(covered) - 1]) if any(covered) else 0
    return Covering("passages", level, estimate(covered), round(sum(sizes) / len(sizes), 2), fixed_k)


def _answer_covering(
    pairs: Sequence[tuple[LabelledQuestion, SearchResult]],
    promise: Promise,
    method: Method,
    level: float,
    progress: Progress,
) -> Covering:
    progress.begin(f"Sampling answers ({method}, {level})", "questions", len(pairs))
    covered = []
    size = 0
    for query, ranking in pairs:
        try:
            candidates = promise.answers(ranking)
        except ReplyError as error:
            raise LlmError(f"The reader failed on question {query.id}: {error}. Run again to go on.") from None
        covered.append(any(is_right(candidate.answer, query) for candidate in candidates))
        size += len(candidates)
        progress.advance(1, 1)
    return Covering(method, level, estimate(covered), round(size / len(pairs), 2))
