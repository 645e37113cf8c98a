"""Running a data set's questions in one mode."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from urllib.parse import quote

import numpy as np

from graphsvc.collection import Collection
from graphsvc.evaluation.hipporag_questions import find_documents
from graphsvc.evaluation.metrics import DEPTH, Estimate, estimate, measure
from graphsvc.evaluation.questions import Dataset, LabelledQuestion
from graphsvc.options.search import LLM_MODES, Mode, SearchOptions
from graphsvc.results import SearchResult
from graphsvc.search.coverage.passage_sets import SET_DEPTH
from graphsvc.search.pipeline import search
from graphsvc_core.errors import NotFoundError
from graphsvc_core.models.llm.calls import Llm
from graphsvc_core.stores import require_head
from graphsvc_core.stores.protocol import Store


@dataclass(frozen=True, slots=True)
class Run:
    mode: Mode
    metrics: dict[str, Estimate]
    latency_ms: dict[str, float]
    rankings: dict[str, dict[str, float]]  # by question: each document's best score, the best first

    def trec_lines(self) -> Iterator[str]:
        for query, ranking in self.rankings.items():
            for rank, (document, score) in enumerate(ranking.items(), 1):
                yield f"{_one_field(query)} Q0 {_one_field(document)} {rank} {score} {self.mode}\n"


def with_gold(store: Store, dataset: Dataset) -> list[LabelledQuestion]:
    """The questions, with ids for gold passages. Refuses a collection that lacks any: its recall would say nothing."""
    require_head(store)
    gold = set().union(*(query.gold for query in dataset.queries))
    passages = {passage for query in dataset.queries for passage in query.gold_passages}
    ids = find_documents(store, passages) if passages else {}
    if missing := sorted([*(gold - store.stamps(gold).keys()), *(p.title for p in passages - ids.keys())]):
        fix = "Add --index" if dataset.corpus else "Index them"
        raise NotFoundError(
            f"{len(missing)} of the {len(gold) + len(passages)} gold documents, such as {missing[0]!r}, are not in the "
            f"collection {store.collection!r}. {fix}, or check --collection."
        )
    return [replace(query, gold=query.gold | {ids[p] for p in query.gold_passages}) for query in dataset.queries]


def rankings_of(
    collection: Collection, queries: Sequence[LabelledQuestion], mode: Mode, k: int = SET_DEPTH, llm: Llm | None = None
) -> Iterator[tuple[LabelledQuestion, SearchResult]]:
    collection.progress.begin(f"Searching ({mode})", "questions", len(queries))
    for query in queries:
        yield query, search(collection.revision, query.text, SearchOptions(k, mode=mode), llm)
        collection.progress.advance(1, 1)


def run_mode(collection: Collection, queries: Sequence[LabelledQuestion], mode: Mode, *, llm_steps: bool) -> Run:
    collection.search(queries[0].text, DEPTH, mode=mode)  # loading is no part of a warm search's latency
    llm = collection.search_llm() if llm_steps and mode in LLM_MODES else None
    shares = defaultdict(list)
    times = []
    rankings = dict[str, dict[str, float]]()
    for query, result in rankings_of(collection, queries, mode, DEPTH, llm):
        times.append(result.elapsed_ms)
        routed = {"graph_skipped": float(result.route not in ("graph", "deep"))} if mode == "auto" else {}
        for name, share in (measure(query, result.results) | routed).items():
            shares[name].append(share)
        ranking = rankings[query.id] = {}
        for hit in result.results:
            ranking.setdefault(hit.document_id, hit.score)
    latency = {"median": round(float(np.median(times)), 2), "p95": round(float(np.percentile(times, 95)), 2)}
    return Run(mode, {name: estimate(values) for name, values in shares.items()}, latency, rankings)


def _one_field(id: str) -> str:
    return "".join(quote(character) if character.isspace() else character for character in id)
