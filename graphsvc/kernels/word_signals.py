"""The signals of how a candidate's own words match the question. signal_names.py says what each means."""

import numpy as np

from graphsvc.kernels import signal_names as names
from graphsvc.kernels.common import column_max, find, frequency, hashed, raise_to, scale_to_best
from graphsvc.kernels.compiling import kernel
from graphsvc.kernels.layouts import (
    HEAD,
    PLACES,
    SENTENCE,
    SUBJECT,
    Array,
    Floats,
    Hashes,
    Index,
    PlaceTable,
    QuestionTerms,
    Rows,
    Shorts,
    SignalTable,
    Table,
    wide,
)

_FADING_TERMS = 30  # so far into a passage, a term counts for about a third
_FEWEST_PASSAGES = 30  # a pair's rarity is reckoned among at least so many, or none could be rare in a small collection
_MOST_RARITY = 4  # about that of a pair which one of 70 candidates has


@kernel
def of_terms(signals: SignalTable, terms: QuestionTerms, scores: Table, places: PlaceTable) -> Array:
    """Write the signals of which terms each candidate holds, and return `ChainInputs.sentences`.

    `scores` and `places` are by [candidate, term].
    """
    sentences = np.zeros((len(signals), PLACES), SENTENCE)
    neighbouring = np.empty(PLACES)
    plain_weight = 0.0
    for term in terms:
        plain_weight += term["weight"] * term["plain"]
    for candidate in range(len(signals)):
        for place in range(PLACES):
            neighbouring[place] = 0.0
        for at, term in enumerate(terms):
            score = scores[candidate, at]
            if not score:
                continue
            weight = term["weight"]
            signals[candidate, names.BM25] += score
            signals[candidate, names.BM25_OF_NAMES] += score * (1 - term["plain"])
            signals[candidate, names.BM25_OF_UNCOMMON_WORDS] += score * term["uncommon"]
            signals[candidate, names.VALUES] += weight * term["value"]
            signals[candidate, names.FIELDS] += weight * term["field"]
            signals[candidate, names.COVER] += weight
            for place in range(1, PLACES):
                if places[candidate, at] >> place & 1:
                    sentence = sentences[candidate, place]
                    sentence["match"] += weight
                    sentence["relation"] += weight * term["plain"] / max(plain_weight, 1e-9)
                    if at and places[candidate, at - 1] >> place & 1:
                        neighbouring[place] += min(weight, terms[at - 1]["weight"])
                    raise_to(signals, candidate, names.BEST_SENTENCE, sentence["match"])
                    raise_to(signals, candidate, names.NEIGHBOURING_TERMS, neighbouring[place])

    best_cover = column_max(signals, names.COVER)
    best_sentence = max(column_max(signals, names.BEST_SENTENCE), 1e-9)
    for candidate in range(len(signals)):
        signals[candidate, names.BEST_COVER] = best_cover
        signals[candidate, names.TERMS] = np.log1p(min(max(len(terms), 2), 40)) - 2
        for place in range(PLACES):
            sentences[candidate, place]["match"] /= best_sentence
    for column in (names.BM25_OF_UNCOMMON_WORDS, names.BEST_SENTENCE, names.NEIGHBOURING_TERMS):
        scale_to_best(signals, column)
    return sentences


@kernel
def of_order(
    signals: SignalTable, terms: QuestionTerms, hashes: Hashes, passages: Rows, stem_starts: Rows, stems: Shorts
) -> None:
    """Write `EARLY_TERMS`, `PAIRS` and `RARE_PAIRS`: where a candidate has the terms, and which follow each other.

    `hashes` are the terms' hashes. `stems` has the stems of all passages in order, without stop words, each as the low
    16 bits of its hash.
    """
    keys = np.empty(len(terms), np.int64)
    known_terms = 0
    for at in range(len(terms)):
        keys[at] = hashes[at] & np.uint64(0xFFFF)
        known_terms += terms[at]["weight"] > 0
    table = hashed(keys)

    # Pair i is term i followed by term i + 1.
    has_pair = np.zeros((len(passages), len(terms)), np.bool_)
    pair_holders = np.zeros(len(terms), np.int64)
    last_seen_in = np.full(len(terms), -1, np.int64)
    for candidate, passage in enumerate(passages):
        previous = -2
        for offset, stem in enumerate(stems[stem_starts[passage] : stem_starts[passage + 1]]):
            at = find(table, keys, wide(stem))
            if at >= 0 and last_seen_in[at] != candidate:
                last_seen_in[at] = candidate
                signals[candidate, names.EARLY_TERMS] += terms[at]["weight"] * np.exp(-offset / _FADING_TERMS)
            if at > 0 and previous == at - 1 and not has_pair[candidate, previous]:
                has_pair[candidate, previous] = True
                pair_holders[previous] += 1
            previous = at
    scale_to_best(signals, names.EARLY_TERMS)

    for candidate in range(len(passages)):
        for pair in range(len(terms) - 1):
            if has_pair[candidate, pair]:
                rarity = np.log(max(len(passages), _FEWEST_PASSAGES) / pair_holders[pair])
                signals[candidate, names.PAIRS] += min(terms[pair]["weight"], terms[pair + 1]["weight"])
                signals[candidate, names.RARE_PAIRS] += rarity / (_MOST_RARITY * known_terms + 1)


@kernel
def word_pairs(passages: Rows, word_starts: Rows, words: Hashes, asked: Hashes, is_content: Floats) -> Array:
    """Return `ChainInputs.word_pairs`: which pairs of the question's adjacent words, `asked`, each passage has.

    A pair counts less for each stop word in it, and if many candidates have it. The best candidate's add up to 1.
    """
    pair_count = max(len(asked) - 1, 0)
    factor = np.uint64(31)
    keys = np.empty(pair_count, np.uint64)
    for pair in range(pair_count):
        keys[pair] = asked[pair] * factor + asked[pair + 1]
    table = hashed(keys)

    weights = np.zeros((len(passages), pair_count), np.float32)
    holders = np.zeros(pair_count)
    for candidate, passage in enumerate(passages):
        for position in range(word_starts[passage], word_starts[passage + 1] - 1):
            pair = find(table, keys, words[position] * factor + words[position + 1])
            if pair >= 0 and not weights[candidate, pair]:
                weights[candidate, pair] = 1
                holders[pair] += 1

    best = 1e-9
    for candidate in range(len(passages)):
        total = 0.0
        for pair in range(pair_count):
            if weights[candidate, pair]:
                weights[candidate, pair] = (is_content[pair] + is_content[pair + 1]) / np.sqrt(holders[pair])
                total += weights[candidate, pair]
        best = max(best, total)
    for candidate in range(len(passages)):
        for pair in range(pair_count):
            weights[candidate, pair] /= best
    return weights


@kernel
def of_subjects(
    signals: SignalTable, index: Index, searched: int, passages: Rows, asked: Hashes
) -> tuple[Array, Array]:
    """Write the signals of each candidate's subject, and return `ChainInputs.subjects` and `subjects_named`.

    A subject's words join passages where names are spelt too differently to link. `asked` has the question's terms,
    and `searched` is the number of the passages that may be searched.
    """
    room = 0
    for passage in passages:
        room += index.starts[passage + 1] - index.starts[passage]
    # The words of the subjects that the question lacks: each with its candidate and its weight.
    unasked = np.empty(room, np.uint64)
    owners = np.empty(room, np.int64)
    weights = np.empty(room)
    count = 0

    subjects = np.empty(len(passages), SUBJECT)
    asked_table = hashed(asked)
    for candidate, passage in enumerate(passages):
        whole_weight = asked_weight = 0.0
        for term in index.terms[index.starts[passage] : index.starts[passage + 1]]:
            if term["places"] & HEAD:
                holders = min(frequency(index, term["term"]), searched)
                weight = np.log1p((searched - holders + 0.5) / (holders + 0.5)) / np.log1p(searched)
                whole_weight += weight
                if find(asked_table, asked, term["term"]) >= 0:
                    asked_weight += weight
                else:
                    unasked[count] = term["term"]
                    owners[count] = candidate
                    weights[count] = weight
                    count += 1
        whole_weight = max(whole_weight, 1e-9)
        share = asked_weight / whole_weight
        subjects[candidate]["weight"] = whole_weight
        subjects[candidate]["asked"] = share
        signals[candidate, names.SUBJECT_ASKED] = share
        signals[candidate, names.WHOLE_SUBJECT_ASKED] = share**4 * min(whole_weight, 1.0)

    # Equal words form a linked list, which begins at the first of them.
    table = hashed(unasked[:count])
    following = np.full(count, -1, np.int64)
    for at in range(count):
        first = find(table, unasked, unasked[at])
        if first != at:
            following[at] = following[first]
            following[first] = at

    named = np.zeros((len(passages), len(passages)), np.float32)
    for candidate, passage in enumerate(passages):
        for term in index.terms[index.starts[passage] : index.starts[passage + 1]]:
            at = wide(find(table, unasked, term["term"]))
            while at >= 0:
                named[candidate, owners[at]] += weights[at]
                at = following[at]
    return subjects, named
