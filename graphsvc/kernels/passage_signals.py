"""The signals of a candidate's surroundings, vector and links. signal_names.py says what each means."""

import numpy as np

from graphsvc.kernels import signal_names as names
from graphsvc.kernels.common import TERM_COVERED, column_max, raise_to, scale_to_best
from graphsvc.kernels.compiling import kernel
from graphsvc.kernels.layouts import (
    ENTRY,
    SPOT,
    Array,
    CandidateLinks,
    ChainInputs,
    Doubles,
    Floats,
    Hops,
    Ints,
    Rows,
    SignalTable,
    Spots,
)

_LEAST_SPREAD = 0.35  # of the way from the mean cosine to 1


@kernel
def spots_of(passages: Rows, openings: Ints, positions: Ints, sibling_starts: Rows) -> tuple[Array, int]:
    """Return where each passage stands in its document, and the size of the longest of those documents.

    The last three arguments are the snapshot's fields of those names.
    """
    spots = np.empty(len(passages), SPOT)
    longest = 0
    for candidate, passage in enumerate(passages):
        spot = spots[candidate]
        document = openings[passage]
        spot["document"] = document
        spot["position"] = positions[passage] - sibling_starts[document]
        spot["size"] = sibling_starts[document + 1] - sibling_starts[document]
        longest = max(longest, spot["size"])
    return spots, longest


@kernel
def of_context(
    signals: SignalTable, spots: Spots, with_neighbours: Doubles, matches_around: Doubles, openings: Doubles
) -> None:
    """Write the signals of each candidate's document. A long text names its topic once, and goes on about it."""
    log_sizes = weights = 0.0
    for candidate, spot in enumerate(spots):
        log_sizes += openings[candidate] ** 2 * np.log(spot["size"])
        weights += openings[candidate] ** 2
    for candidate, spot in enumerate(spots):
        signals[candidate, names.BM25_WITH_NEIGHBOURS] = with_neighbours[candidate]
        signals[candidate, names.MATCHES_AROUND] = matches_around[candidate]
        signals[candidate, names.BEST_OF_DOCUMENT] = openings[candidate]
        signals[candidate, names.DOCUMENTS_ARE_LONG] = min(log_sizes / (3 * weights + 1e-9), 1.0)
        if spot["size"] > 1:
            signals[candidate, names.EARLY_IN_DOCUMENT] = 1 / (1 + spot["position"])
            for other in range(len(spots)):
                if spots[other]["document"] == spot["document"]:
                    raise_to(signals, candidate, names.BEST_OF_DOCUMENT, openings[other])
    for column in (names.BM25_WITH_NEIGHBOURS, names.MATCHES_AROUND):
        scale_to_best(signals, column)


@kernel
def of_match(
    signals: SignalTable, cosines: Doubles, best: float, mean: float, openings: Doubles, masses: Doubles
) -> None:
    """Write the signals of each candidate's cosine, opening and mass. `best` and `mean` are of all passages' cosines.

    Cosines are taken from their mean, which is near 0 with one encoder and 0.75 with another. Where all passages are
    about as near, as in a few alike notes, their small differences are not blown up.
    """
    lead = max(best - mean, 1e-9)
    spread = max(lead, _LEAST_SPREAD * (1 - mean))
    for candidate in range(len(signals)):
        closeness = min(max(1 - (best - cosines[candidate]) / spread, -0.5), 1.0)
        signals[candidate, names.COSINE] = closeness
        signals[candidate, names.COSINE_NEAR_BEST] = max(closeness, 0.0) ** 4
        signals[candidate, names.BEST_COSINE] = lead / max(1 - mean, 1e-6)
        signals[candidate, names.OPENING] = openings[candidate]
        signals[candidate, names.OPENING_NEAR_BEST] = openings[candidate] ** 4
        signals[candidate, names.WALK] = np.sqrt(masses[candidate])
        signals[candidate, names.WALK_MAGNITUDE] = np.log(masses[candidate] + 1e-4) / 5 + 1


@kernel
def of_links(signals: SignalTable, links: CandidateLinks, hops: Hops, confidences: Doubles) -> tuple[Array, float]:
    """Write the signals of each candidate's links, and return `ChainInputs.entries` and `best_apart`.

    `hops` lead from the question's entities, and `confidences` says how surely the question names each of those.
    """
    entries = np.zeros((len(signals), len(confidences)), ENTRY)
    for hop in hops:
        link = links[hop["enters"]]
        confidence = confidences[hop["leaves"]] * hop["weight"]
        entry = entries[link["candidate"], hop["leaves"]]
        entry["strength"] = max(entry["strength"], hop["strength"])
        entry["about"] = max(entry["about"], confidence * link["about"])
        entry["named"] = max(entry["named"], confidence)
    for link in links:
        raise_to(signals, link["candidate"], names.MEETING, link["meeting"])
        raise_to(signals, link["candidate"], names.MEETING_APART, link["apart"])

    all_confidence = 0.0
    for confidence in confidences:
        all_confidence += confidence
    named = np.zeros(len(signals), np.float32)  # how surely each candidate names any entity of the question
    best_named = 0.0
    for candidate in range(len(signals)):
        for entry in entries[candidate]:
            raise_to(signals, candidate, names.LINK_FROM_QUESTION, entry["strength"])
            raise_to(signals, candidate, names.ABOUT_AN_ENTITY, entry["about"])
            signals[candidate, names.SHARE_OF_ENTITIES] += entry["named"] / max(all_confidence, 1.0)
            named[candidate] = max(named[candidate], entry["named"])
        best_named = max(best_named, named[candidate])

    best_link = column_max(signals, names.LINK_FROM_QUESTION)
    best_about = column_max(signals, names.ABOUT_AN_ENTITY)
    best_meeting = max(column_max(signals, names.MEETING), 1e-9)
    best_apart = max(column_max(signals, names.MEETING_APART), 1e-9)
    for candidate, row in enumerate(signals):
        row[names.ANY_IS_ABOUT_ONE] = best_about
        row[names.ALL_ARE_HUBS] = (1 - best_link) * best_named
        row[names.NEAR_BEST_MEETING] = (row[names.MEETING] / best_meeting) ** 2
        row[names.NEAR_BEST_MEETING_APART] = (row[names.MEETING_APART] / best_apart) ** 2
        from_hub = row[names.NEAR_BEST_MEETING_APART] * (1 - row[names.LINK_FROM_QUESTION]) ** 4
        row[names.MEETING_APART_FROM_HUB] = named[candidate] * from_hub
    return entries, best_apart


@kernel
def of_ways_on(signals: SignalTable, inputs: ChainInputs, lengths: Floats) -> None:
    """Write how well each candidate leads on to another document, and the signal of its length in terms."""
    scores = inputs.scores
    bridges = np.zeros(len(signals), np.float32)  # from the candidate at hand to each other
    for candidate in range(len(signals)):
        for hop in inputs.hops[inputs.hop_starts[candidate] : inputs.hop_starts[candidate + 1]]:
            other = inputs.links[hop["enters"]]["candidate"]
            bridges[other] = max(bridges[other], hop["strength"])
        for other in range(len(signals)):
            if bridges[other] and inputs.spots[other]["document"] != inputs.spots[candidate]["document"]:
                fresh = np.float32(0)
                for term in range(scores.shape[1]):
                    covered = np.float32(TERM_COVERED) * scores[candidate, term]
                    fresh += max(scores[other, term] - covered, np.float32(0))
                raise_to(signals, candidate, names.LEADS_ON, bridges[other] * fresh)
            bridges[other] = 0
        signals[candidate, names.LENGTH] = np.log1p(min(max(lengths[candidate], 8.0), 300.0)) / 2 - 2
