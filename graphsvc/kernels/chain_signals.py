"""The signals of a candidate as the next passage of a chain. signal_names.py says what each means.

In the helpers, `members` are the chain's candidates, and `signals` is by [candidate, column of `AFTER`].
"""

import numpy as np

from graphsvc.kernels import signal_names as names
from graphsvc.kernels.common import TERM_COVERED, raise_to
from graphsvc.kernels.compiling import allocating_helper, helper, kernel
from graphsvc.kernels.layouts import FIRST_SENTENCE, HEAD, PLACES, Array, ChainInputs, RowTable

_COLUMNS = len(names.AFTER)
_LEAST_OPEN = 0.05  # of the question's weight: a smaller rest is not scaled up to a whole


@allocating_helper
def _open_terms(inputs: ChainInputs, members: Array, signals: Array) -> None:
    """Write the signals of the terms that the chain leaves open."""
    terms = inputs.terms
    covered = np.zeros(len(terms))  # the best score of a member
    open_in_documents = np.empty(len(terms))  # the term's weight, unless a member's document has it
    open_in_subjects = np.empty(len(terms))  # the same for the members' subjects
    open_weight = rarest_open = 0.0
    for at, term in enumerate(terms):
        open_in_documents[at] = open_in_subjects[at] = term["weight"]
        for member in members:
            covered[at] = max(covered[at], inputs.scores[member, at])
            open_in_documents[at] *= 1 - inputs.in_document[member, at]
            open_in_subjects[at] *= not inputs.places[member, at] & HEAD
        if not covered[at]:
            open_weight += term["weight"]
            rarest_open = max(rarest_open, term["uniqueness"])

    by_sentence = np.zeros(PLACES)
    for candidate in range(len(signals)):
        fresh = fresh_plain = better = held = in_sentence = in_document = in_subject = rarest_held = 0.0
        for at, term in enumerate(terms):
            in_document += open_in_documents[at] * inputs.in_document[candidate, at]
            score = inputs.scores[candidate, at]
            if not score:
                continue
            places = inputs.places[candidate, at]
            gain = max(score - TERM_COVERED * covered[at], 0.0)
            fresh += gain
            fresh_plain += gain * term["plain"]
            better += max(score - covered[at], 0.0)
            in_subject += open_in_subjects[at] * (places & HEAD)
            if not covered[at]:
                share = term["weight"] / max(open_weight, _LEAST_OPEN)
                held += share
                rarest_held = max(rarest_held, term["uniqueness"])
                for place in range(1, PLACES):
                    by_sentence[place] += share * (places >> place & 1)
        if held:
            for place in range(1, PLACES):
                in_sentence = max(in_sentence, by_sentence[place])
                by_sentence[place] = 0.0
        signals[candidate, names.FRESH_BM25] = fresh
        signals[candidate, names.FRESH_BM25_OUTSIDE_NAMES] = fresh_plain
        signals[candidate, names.BETTER_BM25] = better
        signals[candidate, names.OPEN_TERMS] = held
        signals[candidate, names.OPEN_TERMS_IN_SENTENCE] = in_sentence
        signals[candidate, names.OPEN_TERMS_IN_DOCUMENT] = in_document
        signals[candidate, names.OPEN_TERMS_IN_SUBJECT] = in_subject
        signals[candidate, names.ITS_RAREST_OPEN_TERM] = rarest_held
        signals[candidate, names.THE_RAREST_OPEN_TERM] = rarest_open
        signals[candidate, names.SHARE_STILL_OPEN] = open_weight


@helper
def _open_word_pairs(inputs: ChainInputs, members: Array, signals: Array) -> None:
    """Write the signal of the question's pairs of words that no member has."""
    pairs = inputs.word_pairs
    for pair in range(pairs.shape[1]):
        is_open = True
        for member in members:
            is_open &= not pairs[member, pair]
        if is_open:
            for candidate in range(len(signals)):
                signals[candidate, names.OPEN_WORD_PAIRS] += pairs[candidate, pair]


@helper
def _unused_entities(inputs: ChainInputs, members: Array, signals: Array) -> None:
    """Write how much more strongly an entity of the question leads to each candidate than to any member."""
    for entity in range(inputs.entries.shape[1]):
        strength = about = named = np.float32(0)
        for member in members:
            entry = inputs.entries[member, entity]
            strength = max(strength, entry["strength"])
            about = max(about, entry["about"])
            named = max(named, entry["named"])
        for candidate in range(len(signals)):
            entry = inputs.entries[candidate, entity]
            raise_to(signals, candidate, names.LINK_FROM_UNUSED_ENTITY, entry["strength"] - strength)
            raise_to(signals, candidate, names.ABOUT_UNUSED_ENTITY, entry["about"] - about)
            raise_to(signals, candidate, names.NAMES_UNUSED_ENTITY, entry["named"] - named)


@helper
def _place_in_chain(members: Array, signals: Array) -> None:
    """Write the signals of how many passages come before the candidate."""
    for candidate in range(len(signals)):
        signals[candidate, names.SECOND_OR_LATER] = len(members) >= 1
        signals[candidate, names.THIRD_OR_LATER] = len(members) >= 2
        signals[candidate, names.FOURTH_OR_LATER] = len(members) >= 3


@helper
def _bridges_from(inputs: ChainInputs, member: int, signals: Array) -> None:
    """Raise the signals of bridges to what the hops from one member give."""
    for hop in inputs.hops[inputs.hop_starts[member] : inputs.hop_starts[member + 1]]:
        leaves = inputs.links[hop["leaves"]]
        enters = inputs.links[hop["enters"]]
        candidate = enters["candidate"]
        if inputs.spots[candidate]["document"] == inputs.spots[member]["document"]:
            continue
        # How well the best of the member's sentences that have the bridge matches the question.
        match = relation = np.float32(0)
        for place in range(1, PLACES):
            if leaves["places"] >> place & 1:
                match = max(match, inputs.sentences[member, place]["match"])
                relation = max(relation, inputs.sentences[member, place]["relation"])
        strength = hop["strength"]
        trust = leaves["exit"] * hop["weight"] * enters["trust"]
        rare = trust * min(leaves["rarity"], enters["rarity"]) ** 2
        is_in_first_sentence = leaves["places"] & FIRST_SENTENCE > 0 and not leaves["about"]
        meeting = min(leaves["apart"], enters["apart"]) / inputs.best_apart
        raise_to(signals, candidate, names.BRIDGE, strength)
        raise_to(signals, candidate, names.BRIDGE_TO_SUBJECT, trust * (enters["about"] > leaves["about"]))
        raise_to(signals, candidate, names.BRIDGE_BY_ASKED_FACT, strength * leaves["cued"])
        raise_to(signals, candidate, names.BRIDGE_IN_MATCHING_SENTENCE, strength * match)
        raise_to(signals, candidate, names.BRIDGE_IN_RELATION_SENTENCE, strength * relation)
        raise_to(signals, candidate, names.RARE_BRIDGE, rare)
        raise_to(signals, candidate, names.RARE_BRIDGE_BY_ASKED_FACT, rare * leaves["cued"])
        raise_to(signals, candidate, names.RARE_BRIDGE_IN_MATCHING_SENTENCE, rare * match)
        raise_to(signals, candidate, names.RARE_BRIDGE_IN_FIRST_SENTENCE, rare * is_in_first_sentence)
        raise_to(signals, candidate, names.BRIDGE_AT_MEETING, trust * meeting**2)


@helper
def _neighbours_of(inputs: ChainInputs, member: int, signals: Array) -> None:
    """Raise the signals of the candidates that share a member's document, or whose subject its words spell."""
    member_spot = inputs.spots[member]
    for candidate, spot in enumerate(inputs.spots):
        named = inputs.subjects_named[member, candidate]
        if spot["document"] == member_spot["document"]:
            signals[candidate, names.SAME_DOCUMENT] = 1
            if abs(spot["position"] - member_spot["position"]) == 1:
                signals[candidate, names.NEXT_TO_IT] = 1
        elif named:
            subject = inputs.subjects[candidate]
            share = np.float64(named / subject["weight"])
            raise_to(signals, candidate, names.SUBJECT_NAMED, share)
            raise_to(signals, candidate, names.WHOLE_SUBJECT_NAMED, (share + subject["asked"]) ** 4)
            raise_to(signals, candidate, names.RARE_SUBJECT_NAMED, min(named, 1.5))


@kernel
def after(inputs: ChainInputs, chains: RowTable) -> Array:
    """Return the signals by [chain, candidate, column of `AFTER`]. Each row of `chains` has one chain's members."""
    signals = np.zeros((len(chains), len(inputs.scores), _COLUMNS), np.float32)
    for chain, members in enumerate(chains):
        _open_terms(inputs, members, signals[chain])
        _open_word_pairs(inputs, members, signals[chain])
        _unused_entities(inputs, members, signals[chain])
        _place_in_chain(members, signals[chain])
        for member in members:
            _bridges_from(inputs, member, signals[chain])
            _neighbours_of(inputs, member, signals[chain])
    return signals
