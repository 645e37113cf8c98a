"""An oracle for each signal of the ranker: a plain statement of what it means."""

import math
from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np

from graphsvc.kernels.layouts import ABOUT, FIRST_SENTENCE, HEAD
from graphsvc.search.graph.meetings import starts_of
from graphsvc.snapshot.phrases import word_hash
from graphsvc_core.text.exact import FIELD, VALUE
from graphsvc_core.text.tokens import STOP_WORDS, terms, words
from graphsvc_router.frequency import LEAST_ZIPF, zipf
from search_support import Plain

SENTENCES = range(1, 16)


class Oracle:
    """The signals of one question. A passage is a row, a term a position, and a link as `Plain` has it."""

    def __init__(self, view, query, candidates):
        self.snapshot = snapshot = view.snapshot
        self.plain = plain = Plain(snapshot)
        self.query = query
        self.matcher = matcher = query.mended
        self.rows = candidates.passages.tolist()
        self.mass = dict(zip(self.rows, candidates.masses.tolist(), strict=True))  # test_pagerank.py checks the walk
        self.sure = dict(zip(query.linked.entities.tolist(), query.linked.confidences.tolist(), strict=True))
        self.hashes = [word_hash(term) for term in matcher.terms]
        self.terms = range(len(self.hashes))
        self.holders = [sum(term in held for held in plain.terms) for term in self.hashes]
        idf = [plain.idf(term) * (count > 0) for term, count in zip(self.hashes, self.holders, strict=True)]
        self.weight = [each / sum(idf) for each in idf]
        self.is_plain = [not in_name for in_name in query.linked.in_name]
        bm25 = np.array([[plain.bm25(row, term) for term in self.hashes] for row in range(plain.count)])
        self.score = bm25 / bm25.sum(axis=1).max()
        self.cosine = snapshot.segment.passages.vector / 32767 @ matcher.vector
        self.links = defaultdict(list)
        for link in plain.links:
            self.links[link[0]].append(link)
        self.meeting, self.apart = self._meetings()

    def alone(self):
        """By name: the value for each candidate."""
        rows = self.rows
        terms_ = self.matcher.terms
        in_english = {term: zipf(word) for word in self.matcher.words for term in terms([word])}
        uncommon = [max(7 - in_english.get(term, LEAST_ZIPF), 0.3) for term in terms_]
        covers = np.array([self.held(row, self.weight) for row in rows])
        pairs = {row: self.successive_terms(row) for row in rows}
        pair_holders = Counter(pair for row in rows for pair in pairs[row])

        def each(signal):
            return np.array([signal(row) for row in rows], float)

        def shares(signal):
            values = each(signal)
            return values / max(values.max(), 1e-9)

        def rare_pairs(row):
            rarities = (math.log(max(len(rows), 30) / pair_holders[pair]) for pair in pairs[row])
            return sum(rarities) / (4 * sum(map(bool, self.holders)) + 1)

        opening = shares(self.opening)
        documents = each(lambda row: self.snapshot.openings[row])
        sizes = each(lambda row: len(self.document(row)))
        lead = self.cosine.max() - self.cosine.mean()
        spread = max(lead, 0.35 * (1 - self.cosine.mean()))
        closeness = np.clip(1 - (self.cosine.max() - self.cosine[rows]) / spread, -0.5, 1)
        mass = each(self.mass.get)
        subject = each(self.subject_weight)
        asked = each(self.subject_asked)
        entries = {row: [self.entry(row, entity) for entity in self.sure] for row in rows}
        link, about, named = (each(lambda row, at=at: max((e[at] for e in entries[row]), default=0)) for at in range(3))
        meeting = each(lambda row: max((self.meeting[link] for link in self.links[row]), default=0))
        apart = each(lambda row: max((self.apart[link] for link in self.links[row]), default=0))
        near_best_apart = (apart / max(apart.max(), 1e-9)) ** 2
        return {
            "bm25": self.score[rows].sum(axis=1),
            "bm25 of names": self.score[rows] @ self.query.linked.in_name,
            "bm25 of uncommon words": shares(lambda row: self.score[row] @ uncommon),
            "values": each(lambda row: self.held(row, self.weight, (VALUE, FIELD + VALUE))),
            "fields": each(lambda row: self.held(row, self.weight, FIELD)),
            "cover": covers,
            "best cover": covers.max(),
            "best sentence": shares(lambda row: self.best_sentence(row, self.weight)),
            "neighbouring terms in a sentence": shares(self.neighbouring_terms),
            "terms": math.log(1 + np.clip(len(terms_), 2, 40)) - 2,
            "pairs": each(lambda row: sum(min(self.weight[a], self.weight[b]) for a, b in pairs[row])),
            "rare pairs": each(rare_pairs),
            "early terms": shares(self.early_terms),
            "bm25 with its neighbours": shares(self.bm25_with_neighbours),
            "matches around it": shares(self.matches_around),
            "best of its document": [opening[documents == document].max() for document in documents],
            "early in its document": (sizes > 1) / (1 + each(lambda row: self.document(row).index(row))),
            "documents are long": min(np.average(np.log(sizes), weights=opening**2) / 3, 1),
            "subject asked": asked,
            "whole subject asked": asked**4 * np.minimum(subject, 1),
            "cosine": closeness,
            "cosine near the best": closeness.clip(0) ** 4,
            "best cosine": lead / (1 - self.cosine.mean()),
            "opening": opening,
            "opening near the best": opening**4,
            "walk": mass**0.5,
            "walk's order of magnitude": np.log(mass + 1e-4) / 5 + 1,
            "link from the question": link,
            "about an entity of the question": about,
            "share of the question's entities": each(lambda row: sum(e[2] for e in entries[row]))
            / max(sum(self.sure.values()), 1),
            "any is about one": about.max(),
            "all are hubs": (1 - link.max()) * named.max(),
            "meeting": meeting,
            "near the best meeting": (meeting / max(meeting.max(), 1e-9)) ** 2,
            "meeting of what no passage joins": apart,
            "near the best such meeting": near_best_apart,
            "such a meeting from a hub": named * near_best_apart * (1 - link) ** 4,
            "leads on": each(self.leads_on),
            "length": np.log(1 + self.snapshot.lengths[rows].clip(8, 300)) / 2 - 2,
        }

    def after(self, chain, row):
        """By name: the value for one candidate after the passages `chain`."""
        covered = self.score[chain].max(axis=0)
        is_open = covered == 0
        open_weights = np.array(self.weight) * is_open
        open_share = open_weights / max(open_weights.sum(), 0.05)
        uniqueness = np.array([count**-0.25 if count else 0 for count in self.holders])
        fresh = (self.score[row] - 2 * covered).clip(0)

        def in_document(row, term):
            return self.score[self.document(row), term].any()

        def in_subject(row, term):
            return self.places(row, term) & HEAD

        def weight_only_in(holds):
            return sum(self.weight[t] for t in self.terms if holds(row, t) and not any(holds(m, t) for m in chain))

        def unused(at):
            gains = (self.entry(row, e)[at] - max(self.entry(member, e)[at] for member in chain) for e in self.sure)
            return max([0, *gains])

        pairs = self.word_pairs()
        ways = [way for member in chain for way in self.ways_from(member, row)]
        signals = {
            "fresh bm25": fresh.sum(),
            "fresh bm25 outside names": fresh @ self.is_plain,
            "better bm25": (self.score[row] - covered).clip(0).sum(),
            "open terms": self.held(row, open_share),
            "open terms in one sentence": self.best_sentence(row, open_share),
            "open terms in its document": weight_only_in(in_document),
            "open terms in its subject": weight_only_in(in_subject),
            "open word pairs": sum(w for pair, w in pairs[row].items() if not any(pair in pairs[m] for m in chain)),
            "its rarest open term": (uniqueness * is_open * (self.score[row] > 0)).max(),
            "the rarest open term": (uniqueness * is_open).max(),
            "share still open": open_weights.sum(),
            "link from an unused entity": unused(0),
            "about an unused entity": unused(1),
            "names an unused entity": unused(2),
            "second or later": len(chain) >= 1,
            "third or later": len(chain) >= 2,
            "fourth or later": len(chain) >= 3,
        }
        return signals | {name: max(way.get(name, 0) for way in ways) for name in set().union(*ways)}

    def ways_from(self, member, row):
        """The signals of each way in which one member of a chain leads to a candidate."""
        document = self.document(row)
        if member in document:
            yield {"same document": 1, "next to it": abs(document.index(row) - document.index(member)) == 1}
            return
        unasked = [term for term in self.subject(row) if term not in self.hashes]
        named = sum(self.rarity_of_word(term) for term in unasked if term in self.plain.terms[member])
        share = named / max(self.subject_weight(row), 1e-9)
        yield {
            "subject named": share,
            "whole subject named": (share + self.subject_asked(row)) ** 4 * (named > 0),
            "rare subject named": min(named, 1.5),
        }
        best_sentence = max(self.best_sentence(other, self.weight) for other in self.rows)
        relation_weights = np.array(self.weight) * self.is_plain
        best_apart = max([1e-9, *(self.apart[link] for other in self.rows for link in self.links[other])])
        for left, entered, offer, weight, strength in self.hops(member, row):
            where = [place for place in SENTENCES if left[4] >> place & 1]
            match = self.best_sentence(member, self.weight, where) / best_sentence
            relation = self.best_sentence(member, relation_weights, where) / max(relation_weights.sum(), 1e-9)
            is_cued = self.plain.is_cued(left, self.query.linked.cues)
            trust = offer * weight * self.plain.trust(entered) ** 0.5
            rare = trust * min(self.rarity_of_entity(left[1]), self.rarity_of_entity(entered[1])) ** 2
            yield {
                "bridge": strength,
                "bridge to its subject": trust * (left[2] != ABOUT == entered[2]),
                "bridge by an asked fact": strength * is_cued,
                "bridge in a matching sentence": strength * match,
                "bridge in a sentence of the relation": strength * relation,
                "rare bridge": rare,
                "rare bridge by an asked fact": rare * is_cued,
                "rare bridge in a matching sentence": rare * match,
                "rare bridge in the first sentence": rare * (1 in where and left[2] != ABOUT),
                "bridge at a meeting": trust * (min(self.apart[left], self.apart[entered]) / best_apart) ** 2,
            }

    def places(self, row, term):
        return self.plain.terms[row].get(self.hashes[term], (0, 0))[1]

    def held(self, row, weights, prefix=""):
        return sum(weights[t] for t in self.terms if self.score[row, t] and self.matcher.terms[t].startswith(prefix))

    def best_sentence(self, row, weights, among=SENTENCES):
        return max((sum(weights[t] for t in self.terms if self.places(row, t) >> at & 1) for at in among), default=0)

    def neighbouring_terms(self, row):
        both = {(a, b): self.places(row, a) & self.places(row, b) for a, b in pairwise(self.terms)}
        return max(
            sum(min(self.weight[a], self.weight[b]) for (a, b), places in both.items() if places >> at & 1)
            for at in SENTENCES
        )

    def stems(self, row):
        passage = self.snapshot.passage(row)
        return short_hashes(terms(words(passage["title"])) + terms(words(passage["text"])))

    def successive_terms(self, row):
        written = set(pairwise(self.stems(row)))
        asked = short_hashes(self.matcher.terms)
        return {(a, b) for a, b in pairwise(self.terms) if (asked[a], asked[b]) in written}

    def early_terms(self, row):
        stems = self.stems(row)
        weights = zip(short_hashes(self.matcher.terms), self.weight, strict=True)
        return sum(weight * math.exp(-stems.index(term) / 30) for term, weight in weights if term in stems)

    def word_pairs(self):
        """By candidate: the weight of each pair of the question's words that it has."""
        asked = set(pairwise(self.matcher.words))
        passages = {row: self.snapshot.passage(row) for row in self.rows}
        held = {
            row: asked & {*pairwise(words(passage["title"])), *pairwise(words(passage["text"]))}
            for row, passage in passages.items()
        }
        holders = Counter(pair for pairs in held.values() for pair in pairs)
        weight = {pair: sum(word not in STOP_WORDS for word in pair) / holders[pair] ** 0.5 for pair in holders}
        best = max(1e-9, *(sum(weight[pair] for pair in pairs) for pairs in held.values()))
        return {row: {pair: weight[pair] / best for pair in pairs} for row, pairs in held.items()}

    def document(self, row):
        return self.snapshot.siblings[self.snapshot.openings[row]].tolist()

    def neighbours(self, row, most):
        """Each with its distance. The passage itself is among them."""
        document = self.document(row)
        distances = {other: abs(at - document.index(row)) for at, other in enumerate(document)}
        return {other: distance for other, distance in distances.items() if distance <= most}

    def match(self, row):
        return self.score[row].sum() + 0.5 * max(self.cosine[row], 0) / self.cosine.max()

    def opening(self, row):
        return self.match(row) + 0.3 * max((self.entry(row, entity)[0] for entity in self.sure), default=0)

    def matches_around(self, row):
        around = self.neighbours(row, 6).items()
        return sum(0.75 ** (distance - 1) * (self.match(other) / 1.5) ** 3 for other, distance in around if distance)

    def bm25_with_neighbours(self, row):
        def lent(row):
            return {other: (1, 0.5, 0.375)[distance] for other, distance in self.neighbours(row, 2).items()}

        usual_size = np.mean([sum(lent(other).values()) for other in self.rows])
        lengths = self.snapshot.lengths
        length = sum(share * lengths[other] for other, share in lent(row).items()) / usual_size / lengths.mean()
        score = 0
        for term in self.hashes:
            count = sum(share * self.plain.terms[other].get(term, (0,))[0] for other, share in lent(row).items())
            score += self.plain.idf(term) * count / (count + 1.2 * (0.25 + 0.75 * length))
        return score

    def subject(self, row):
        return [term for term, (_, places) in self.plain.terms[row].items() if places & HEAD]

    def rarity_of_word(self, term):
        return self.plain.idf(term) / math.log(1 + self.plain.count)

    def rarity_of_entity(self, entity):
        return max(1 - math.log(self.plain.holders[entity]) / math.log(self.plain.count + 2), 0)

    def subject_weight(self, row):
        return sum(map(self.rarity_of_word, self.subject(row)))

    def subject_asked(self, row):
        asked = sum(self.rarity_of_word(term) for term in self.subject(row) if term in self.hashes)
        return asked / max(self.subject_weight(row), 1e-9)

    def reach(self, entity):
        return {other: weight for other, weight in {entity: 1, **self.plain.synonyms(entity)}.items() if weight}

    def into(self, row, entity):
        """Each link by which an entity or its synonym enters a passage, with that way's weight and strength."""
        reach = self.reach(entity)
        usable = (link for link in self.links[row] if link[1] in reach and self.plain.strength(link))
        return [(link, reach[link[1]] ** 0.5, (reach[link[1]] * self.plain.strength(link)) ** 0.5) for link in usable]

    def entry(self, row, entity):
        """How an entity of the question leads to a passage: how strongly, as its subject, and at all."""
        ways = [(strength, weight * (link[2] == ABOUT), weight) for link, weight, strength in self.into(row, entity)]
        return self.sure[entity] * np.max([(0, 0, 0), *ways], axis=0)

    def hops(self, member, row):
        for left in self.links[member]:
            offer = self.plain.trust(left) ** 0.5 * (1 - self.sure.get(left[1], 0))
            if offer and self.plain.exit(left):
                for entered, weight, strength in self.into(row, left[1]):
                    yield left, entered, offer, weight, offer * strength

    def leads_on(self, row):
        others = (other for other in self.rows if other not in self.document(row))
        gains = (
            strength * (self.score[other] - 2 * self.score[row]).clip(0).sum()
            for other in others
            for *_, strength in self.hops(row, other)
        )
        return max(gains, default=0)

    def _meetings(self):
        """By link: the strength of its best meeting, and of the best one whose two starts share no passage."""
        starts = starts_of(self.snapshot, self.matcher, self.query.linked)
        ways = [way for start in starts for way in self._ways_of(start, starts[start])] if len(starts) > 1 else []
        named = defaultdict(set)
        reached = defaultdict(set)
        for start, row, _, _ in ways:
            named[row].add(start)
            for link in self.links[row]:
                reached[link[1]].add(start)
        barred = {*self.sure, *(other for start in starts for other in self.reach(start))}
        steps = [
            (start, link, weight * self.plain.exit(link) * tie(places, link))
            for start, row, weight, places in ways
            for link in self.links[row]
            if link[1] not in barred and reached[link[1]] - named[row]
        ]
        meeting = Counter()
        apart = Counter()
        for start, link, strength in steps:
            partners = [(s, other) for other, to, s in steps if to[1] == link[1] and other not in named[link[0]]]
            partner_strength, partner = max(partners, default=(0, None))
            together = (strength * partner_strength) ** 0.5
            meeting[link] = max(meeting[link], together)
            if not any({start, partner} <= both for both in named.values()):
                apart[link] = max(apart[link], together)
        return meeting, apart

    def _ways_of(self, start, confidence):
        """The passages that name a start, by a link or by its words, each with a weight and the places."""
        reach = self.reach(start)
        stems = [word_hash(stem) for stem in terms(words(self.snapshot.name(start)))]
        for row in range(self.plain.count):
            is_linked = False
            for _, entity, kind, _, places in self.links[row]:
                if entity in reach:
                    places |= HEAD * (kind == ABOUT)
                    is_linked |= entity == start and places > 0
                    yield start, row, confidence * reach[entity], places
            places = np.bitwise_and.reduce([self.plain.terms[row].get(stem, (0, 0))[1] for stem in stems])
            if places and not is_linked:
                yield start, row, 0.8 * confidence, places & ~HEAD


def short_hashes(stems):
    """A snapshot keeps the order of a passage's stems in 16 bits each, so a few of them pass for another."""
    return [word_hash(stem) % 2**16 for stem in stems]


def tie(entered, link):
    """How far a link's entity is tied to another of its passage, which stands at the places `entered`."""
    _, _, kind, _, places = link
    if (places if kind == ABOUT else places & entered) > HEAD:
        return 1
    return 0.4 if kind == ABOUT or places & FIRST_SENTENCE or entered & HEAD else 0.1
