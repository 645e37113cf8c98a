"""Sets of answers: the chains that are read, what is sampled from each, and what a rule keeps of it."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from graphsvc.answer.context import chain_of, fit_context
from graphsvc.answer.metrics import normal_words
from graphsvc.answer.readers.protocol import Reader
from graphsvc.answer.sets.clusters import Cluster, Likeness, cluster
from graphsvc.conformal.combination import Rule
from graphsvc.conformal.thresholds import FAILED
from graphsvc.results import Candidate, Hit, SearchResult
from graphsvc.search.coverage.passage_sets import conformities
from graphsvc_core.models.llm.chat import Reply
from graphsvc_core.models.llm.reply_cache import ReplyCache, ReplyScope
from graphsvc_core.text.keys import digest

MOST_CHAINS = 6  # each costs a round of sampling


class Chain(NamedTuple):
    """What is read at once: a passage, after those that lead to it. It scores as its weakest member."""

    hits: list[Hit]
    conformity: float


def chains_of(ranking: SearchResult, floor: float = FAILED) -> list[Chain]:
    """The best first, and none below `floor`."""
    hits = ranking.results
    scores = {hit.passage_id: score for hit, score in zip(hits, conformities(ranking), strict=True)}
    chains = [Chain(own := chain_of(hit, hits), min(scores[member.passage_id] for member in own)) for hit in hits]
    return [chain for chain in sorted(chains, key=lambda c: -c.conformity)[:MOST_CHAINS] if chain.conformity >= floor]


class Sampler:
    """Samples are cached by the reader and the very text that it is shown, so a run that is stopped resumes."""

    def __init__(self, reader: Reader, count: int, alike: Likeness, replies: ReplyScope) -> None:
        self._calls: list[int] = []
        self.has_cut = False
        self._reader = reader
        self._count = count
        self._alike = alike
        self._cache = ReplyCache(replies)

    @property
    def llm_calls(self) -> int:
        return sum(self._calls)

    def read(self, question: str, chain: Chain) -> tuple[Chain, list[Cluster]]:
        """The chain as far as the reader was shown it, and its answers."""
        context = fit_context(self._reader, question, chain.hits)
        task = context.task
        self.has_cut |= bool(context.truncated or context.omitted)
        key = digest(
            "samples", self._reader.signature, self._count, question, [(s.title, s.text) for s in task.sources]
        )
        if (text := self._cache.get(key)) is None:
            samples = self._reader.sample(task, self._count, int(key[:8], 16), self._calls.append)
            self._cache.put(key, self._reader.name, 0, Reply(text := json.dumps([own.answer for own in samples]), 0, 0))
        else:
            self._cache.note_use(key)
        return chain._replace(hits=context.shown), cluster(question, json.loads(text), self._alike)

    def close(self) -> None:
        self._cache.close()


def worth_reading(chains: Iterable[Chain], rule: Rule) -> list[Chain]:
    return [chain for chain in chains if rule.keeps(chain.conformity, 1)]


def answer_set(read: Iterable[tuple[Chain, Sequence[Cluster]]], rule: Rule) -> list[Candidate]:
    """Answers of different chains merge only if their words are equal: a looser merge could hide the right one."""
    merged: dict[tuple[str, ...], list[tuple[Cluster, Chain]]] = {}
    for chain, clusters in read:
        for kept in (own for own in clusters if rule.keeps(chain.conformity, own.confidence)):
            merged.setdefault(tuple(normal_words(kept.answer)), []).append((kept, chain))
    candidates = [
        Candidate(
            answer=same[0][0].answer,
            confidence=round(max(kept.confidence for kept, _ in same), 4),
            citations=list(dict.fromkeys(hit.passage_id for _, chain in same for hit in chain.hits)),
        )
        for same in merged.values()
    ]
    return sorted(candidates, key=lambda candidate: -candidate.confidence)
