"""What a labelled question says of a ranking, a chain or an answer."""

from collections.abc import Sequence

from graphsvc.answer.metrics import measure_answer
from graphsvc.answer.sets.sampling import Chain
from graphsvc.conformal.thresholds import FAILED
from graphsvc.evaluation.metrics import holders
from graphsvc.evaluation.questions import LabelledQuestion
from graphsvc.results import SearchResult
from graphsvc.search.coverage.passage_sets import conformities


def depth_needed(query: LabelledQuestion, ranking: SearchResult) -> int | None:
    """The fewest hits that hold all the evidence; `None` if some is in none."""
    places = holders(query, ranking.results)
    return 1 + max(map(min, places)) if all(places) else None


def evidence_score(query: LabelledQuestion, ranking: SearchResult) -> float:
    """That of the evidence that is hardest to find, so that one threshold covers all of it."""
    depth = depth_needed(query, ranking)
    return FAILED if depth is None else conformities(ranking)[depth - 1]


def right_chain(query: LabelledQuestion, chains: Sequence[Chain]) -> Chain | None:
    """The best of those that hold most of the evidence. Any fixed choice keeps the guarantee."""
    held = [sum(map(bool, holders(query, chain.hits))) for chain in chains]
    return chains[held.index(max(held))] if any(held) else None


def is_right(answer: str, query: LabelledQuestion) -> bool:
    return bool(measure_answer(answer, query.answers)["in_accuracy"])
