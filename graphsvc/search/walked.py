"""A search along the graph, from its candidates to its hits. The route `deep` has the judge read some in between."""

from dataclasses import dataclass, replace

from graphsvc.results import Hit
from graphsvc.search.explanation import explain
from graphsvc.search.graph.candidates import Candidates, find_candidates
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.query.reading import Query
from graphsvc.search.ranker.chains import Chains, find_chains
from graphsvc.search.ranker.judging import choose_judged, texts_to_judge, with_opinions
from graphsvc.search.ranker.lineage import asks_for_reference
from graphsvc.search.ranker.network import Ranker
from graphsvc.search.ranker.ranking import rank
from graphsvc.search.ranker.short_names import named_documents
from graphsvc.search.ranker.signals import Signals, measure_signals
from graphsvc.search.ranker.timeliness import timely_scores
from graphsvc.search.timing import stage
from graphsvc.snapshot.arrays import Scored
from graphsvc.snapshot.graph import Graph
from graphsvc_core.models.judge import Judge


@dataclass(frozen=True, slots=True)
class Walked:
    """A question's candidates, as a ranker has scored them."""

    graph: Graph
    query: Query
    tuning: Tuning
    candidates: Candidates
    signals: Signals
    chains: Chains

    @classmethod
    def of(cls, graph: Graph, query: Query, tuning: Tuning, ranker: Ranker) -> "Walked":
        candidates = find_candidates(graph, query, tuning)
        with stage("chain"):
            signals = measure_signals(graph.snapshot, query, candidates)
            return cls(graph, query, tuning, candidates, signals, find_chains(signals, ranker, tuning))._in_time()

    def judged(self, judge: Judge, ranker: Ranker) -> "Walked":
        """Return the same candidates, scored by a `ranker` that also has the judge's opinion of the best."""
        with stage("judge"):
            chosen = choose_judged(self.signals, self.chains.scores)
            logits = judge.logits(*texts_to_judge(self.graph.snapshot, self.query, self.candidates.passages[chosen]))
            signals = with_opinions(self.signals, chosen, logits)
            return replace(self, signals=signals, chains=find_chains(signals, ranker, self.tuning))._in_time()

    def hits(self, k: int) -> list[Hit]:
        with stage("explain"):
            ranking = rank(self.graph, self.query, self.candidates, self.signals, self.chains, self.tuning, k)
            return explain(self.graph, self.query, self.candidates, ranking)

    def _in_time(self) -> "Walked":
        if self._follows_reference():  # that leads from the document which the question describes, whatever its date
            return self
        passages = self.candidates.passages
        scores = timely_scores(self.graph.snapshot, self.query, passages, self.signals, self.chains.scores)
        return replace(self, chains=replace(self.chains, scores=scores))

    def _follows_reference(self) -> bool:
        if not self.query.wording.relations:
            return False
        ordered = Scored(self.candidates.passages, self.chains.scores).best(len(self.chains.scores))
        named = named_documents(self.graph, self.query.linked)
        return asks_for_reference(self.graph.snapshot, self.query, ordered, named, self.candidates.openings)
