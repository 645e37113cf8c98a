"""The passages that the rounds of one question have found (IRCoT)."""

from collections.abc import Sequence

from graphsvc.results import Hit, Round


class Gathering:
    """A passage keeps its best score. Scores of different searches do not compare, so each is a share of its best."""

    def __init__(self, k: int) -> None:
        self.rounds: list[Round] = []
        self._k = k
        self._best: dict[str, tuple[float, int, Hit]] = {}

    def add(self, query: str, hits: Sequence[Hit]) -> Round:
        ids = [hit.passage_id for hit in hits]
        added = Round(query=query, passages=ids, new=[id for id in ids if id not in self._best])
        for hit in hits:
            share = hit.score / hits[0].score if hits[0].score > 0 else 0
            if share > self._best.get(hit.passage_id, (-float("inf"),))[0]:
                self._best[hit.passage_id] = share, len(self.rounds), hit
        self.rounds.append(added)
        return added

    def hits(self) -> list[Hit]:
        """The best `k`. Of equals, the later round's is kept, being nearer the answer, but the earlier's leads."""
        kept = sorted(self._best.values(), key=lambda found: (-found[0], -found[1]))[: self._k]
        return [hit for _, _, hit in sorted(kept, key=lambda found: (-found[0], found[1]))]
