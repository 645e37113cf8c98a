"""What a labelled question says of a ranking, a chain or an answer."""

import re
from collections.abc import Sequence

from graphsvc.answer.metrics import measure_answer, normal_words
from graphsvc.answer.sets.sampling import Chain
from graphsvc.conformal.thresholds import FAILED
from graphsvc.evaluation.metrics import holders, share_quoted
from graphsvc.evaluation.questions import LabelledQuestion
from graphsvc.results import SearchResult
from graphsvc.search.coverage.passage_sets import conformities

_SHOWN_WORDS = 80  # of an answer, only so many count
_VERDICT = re.compile(r"(?i)(?:yes|no)(?:[.,:]|$)")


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


def is_right_as_shown(answer: str, query: LabelledQuestion) -> bool:
    """Whether an answer with its sentence holds a gold answer, or quotes half of the evidence.

    A gold yes or no must be the first word, since a quoted sentence may have either by chance.
    """
    opening = " ".join(answer.split()[:_SHOWN_WORDS])
    verdicts = [gold for gold in map(normal_words, query.answers) if gold in (["yes"], ["no"])]
    if verdicts and _VERDICT.match(opening):
        return normal_words(opening)[:1] in verdicts
    return bool(query.answers and not verdicts and is_right(opening, query)) or share_quoted(query, opening) >= 0.5
