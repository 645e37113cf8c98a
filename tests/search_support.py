"""The graph's weights in plain Python, to check the compiled loops against."""

import math
from collections import Counter

from graphsvc.kernels.layouts import ABOUT, DERIVED, PHRASE, VALUE


class Plain:
    """A snapshot as dictionaries, and the weights of docs/method.md."""

    def __init__(self, snapshot):
        self.snapshot, self.count = snapshot, snapshot.passage_count
        self.terms = [
            {t: (n, at) for t, n, at in snapshot.segment.passages.terms[p].tolist()} for p in range(self.count)
        ]
        self.links = [(p, e, kind, repeat, at) for e, p, kind, repeat, at in snapshot.links.values.tolist()]
        self.holders, self.totals = Counter(link[1] for link in self.links), Counter()
        for link in self.links:
            self.totals[link[1]] += self.pull(link) * (not link[3])
        self.facts = [(s, o, p, set(cues.tolist())) for s, o, p, cues in snapshot.facts.values.tolist()]

    def trust(self, link):
        return {PHRASE: 0.3, VALUE: 0, DERIVED: self.snapshot.nameness[link[1]] ** 0.5}.get(link[2], 1)

    def pull(self, link):
        return self.trust(link) * (21 if link[2] == ABOUT else 1)

    def strength(self, link):
        return self.pull(link) * (0.5 if link[3] else 1) / max(self.totals[link[1]], 1)

    def synonyms(self, entity):
        total = max(self.totals[entity], 1)
        return {
            other: ((score - 0.75) / 0.25) ** 1.3 * max(self.totals[other], 1) / (max(self.totals[other], 1) + total)
            for other, score, _ in self.snapshot.synonyms[entity].tolist()
        }

    def exit(self, link):
        onward = min(self.holders[link[1]] - 1 + sum(self.synonyms(link[1]).values()), 1)
        return self.trust(link) * onward / self.holders[link[1]] ** 0.5

    def is_cued(self, link, cues):
        return any(p == link[0] and link[1] in (s, o) and any(cues[c] for c in own) for s, o, p, own in self.facts)

    def idf(self, term):
        holding = sum(term in own for own in self.terms)
        return math.log(1 + (self.count - holding + 0.5) / (holding + 0.5))

    def bm25(self, passage, term):
        count, lengths = self.terms[passage].get(term, (0,))[0], self.snapshot.lengths
        return self.idf(term) * count / (count + 1.2 * (0.25 + 0.75 * lengths[passage] / lengths.mean()))
