"""A question's scope and its subject.

In "Under the Acme NDA, may we keep copies?", Acme says which document, and the rest says which passage. Matching "Acme"
again inside that document would only find its signature block. A question with several such names has as many parts.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, groupby
from typing import NamedTuple

import numpy as np
import regex

from graphsvc.kernels.layouts import HEAD
from graphsvc.search.flat.bm25 import idf_of
from graphsvc.search.flat.matcher import Matcher
from graphsvc.search.query.linking import Linked
from graphsvc.snapshot.arrays import Array, distinct, locate, top
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.phrases import END_OF_TITLE
from graphsvc_core.text.tokens import STOP_WORDS, placed_words, terms
from graphsvc_router.frequency import zipf

_LONG = 3  # passages, from which a document has parts to choose among
_LOOKED_AT = 10  # the best matches, whose documents' lengths and titles are looked at
_TITLE_WORDS = 4  # in a row, from which the question quotes a title
_MOST_NAMES = 8
_MOST_HOLDERS = 3000  # passages with a name's rarest word, beyond which it is not looked up
_MOST_DOCUMENTS = 15  # that a name may stand for
_SHARE_OF_DOCUMENTS = 0.25  # nor may it stand for more of all
_FEW_DOCUMENTS = 2  # so few are meant by a name wherever they have it
_IN_BODY = 0.5  # how far a document is meant that has the name less prominently than in its title or first passage
_EXCLUSIVE = 0.5
_WEAK = 0.2  # the strength of a scope whose names may as well be the subject
# Zipf frequencies.
_UNCOMMON = 3.1
_EVERYDAY = 4.3
_BREAK = regex.compile(r"[,;:?!()\"“”]")
_OPENS_SENTENCE = regex.compile(r"(?r)(?:^|\w{3}[.?!:]\s+)$")
# What is left beside a name that was taken out.
_LOOSE_MARKS = regex.compile(r"(?<=\s)(?:['’]s?(?=\s)|[,.](?=\s+\p{Ll}|\s+[,.])|,(?=\s))|\s+(?=\?)")


class _Name(NamedTuple):
    """Some words of the question that stand for a few documents, and how surely for each."""

    start: int
    end: int
    documents: Array
    sureness: Array
    is_label: bool  # whether it only says which documents are meant, and so is no part of the subject
    exclusiveness: float  # the share of the passages with it that lie in those documents


@dataclass(frozen=True, slots=True)
class Scope:
    """The documents that a question's names stand for. A document is known by its first passage."""

    documents: Array  # sorted
    held: Array  # by [document, name]: how surely the name stands for it
    weights: Array  # by name, adding up to 1. One that stands for fewer documents weighs more
    strength: float  # up to 1: how surely the names only say which documents are meant
    subject: str  # the question without the names that only say which documents are meant

    def table(self, documents: Array) -> Array:
        """Return `held` for any documents. Those outside the scope hold nothing."""
        positions = locate(self.documents, documents)
        return np.asarray(self.held[positions] * (positions >= 0)[:, None])

    def parts(self) -> list[Array]:
        """Return, for each name, those of its documents that have most of the other names too. None comes twice."""
        fit = self.held @ self.weights
        parts = {}
        for held in self.held.T:
            documents = self.documents[held * fit >= (held * fit).max() - 1e-6]
            parts[documents.tobytes()] = documents
        return list(parts.values())


def find_scope(snapshot: Snapshot, matcher: Matcher, linked: Linked) -> Scope | None:
    """Return the question's scope, or `None` if it has none or would have no subject left."""
    leading = distinct(snapshot.openings[matcher.bm25.shortlist.best(_LOOKED_AT).rows])
    if _lengths(snapshot, leading).max(initial=0) < _LONG:
        return None
    placed = list(placed_words(matcher.text))
    if len(placed) != len(matcher.words):
        return None
    quoted = _quoted_title(snapshot, matcher, leading)
    spans = [quoted] if quoted else []
    spans += [span for span in _name_spans(matcher, placed, linked) if not quoted or not _overlap(span, quoted)]
    names = [name for span in spans[:_MOST_NAMES] if (name := _name_at(snapshot, matcher, *span))]
    if not names:
        return None
    subject = matcher.text
    for name in sorted((name for name in names if name.is_label), key=lambda name: -name.start):
        subject = f"{subject[: placed[name.start][1]]} {subject[placed[name.end - 1][2] :]}"
    if subject != matcher.text:
        subject = " ".join(_LOOSE_MARKS.sub("", subject).split()).lstrip(",;: ")
    if not terms([word for word, _, _ in placed_words(subject)]):
        return None
    documents = distinct(np.concatenate([name.documents for name in names]))
    held = np.zeros((len(documents), len(names)))
    for column, name in enumerate(names):
        held[documents.searchsorted(name.documents), column] = name.sureness
    weights = idf_of(np.count_nonzero(held, axis=0), 4 * _MOST_DOCUMENTS)
    # Among many other names, as in a question on the news, one that is in some titles is seldom a scope.
    labels = [name.exclusiveness for name in names if name.is_label]
    strength = max(max(labels, default=0) * min(2 * len(labels) / (len(spans) + 1), 1), _WEAK)
    return Scope(documents, held, weights / weights.sum(), strength, subject)


def _lengths(snapshot: Snapshot, documents: Array) -> Array:
    offsets = snapshot.siblings.offsets
    return np.asarray(offsets[documents + 1] - offsets[documents])


def _overlap(first: tuple[int, int], second: tuple[int, int]) -> bool:
    return first[0] < second[1] and second[0] < first[1]


def _quoted_title(snapshot: Snapshot, matcher: Matcher, documents: Array) -> tuple[int, int] | None:
    """Return the longest run of the question's words that a title has too, if it is long enough."""
    asked = matcher.word_hashes.tolist()
    best = (0, 0)
    for document in documents.tolist():
        words = snapshot.segment.passages.words[document]
        title = words[: (words == END_OF_TITLE).argmax()].tolist()
        if sum(word in asked for word in title) < _TITLE_WORDS:
            continue
        runs: dict[int, int] = {}  # by the title's word at which each ends: its length
        for end, word in enumerate(asked, 1):
            runs = {at: runs.get(at - 1, 0) + 1 for at, own in enumerate(title) if own == word} if word in title else {}
            if (length := max(runs.values(), default=0)) > best[1] - best[0]:
                best = (end - length, end)
    content = [word for word in matcher.words[best[0] : best[1]] if word not in STOP_WORDS]
    return best if len(content) >= _TITLE_WORDS else None


def _name_spans(matcher: Matcher, placed: list[tuple[str, int, int]], linked: Linked) -> Iterator[tuple[int, int]]:
    """Yield each run of words with capitals. In a question with none, uncommon words and known names count."""
    text = matcher.text
    has_capitals = [len(word) > 1 and text[start].isupper() for word, start, _ in placed]
    are_inner = [not _OPENS_SENTENCE.search(text, max(start - 10, 0), start) for _, start, _ in placed]
    goes_by_capitals = any(compress(has_capitals, are_inner)) and not text.isupper()
    in_names = {term for term, flag in zip(matcher.terms, linked.in_name.tolist(), strict=True) if flag}
    runs = []
    run = 0
    for at, (word, (_, start, _)) in enumerate(zip(matcher.words, placed, strict=True)):
        if goes_by_capitals and are_inner[at]:
            is_name = has_capitals[at] and word not in STOP_WORDS
        else:
            commonest = _EVERYDAY if in_names.intersection(terms([word])) else _UNCOMMON
            is_name = word.isalpha() and word not in STOP_WORDS and zipf(word) < commonest
        run += not is_name or bool(at and _BREAK.search(text, placed[at - 1][2], start))
        runs.append(run if is_name else -1)
    for number, group in groupby(range(len(runs)), runs.__getitem__):
        positions = list(group)
        if number >= 0:
            yield positions[0], positions[-1] + 1


def _name_at(snapshot: Snapshot, matcher: Matcher, start: int, end: int) -> _Name | None:
    """Return these words as a name of documents. A last word may be left out, as the "NDA" of "Acme NDA"."""
    for last in (end, end - 1):
        stems = list(dict.fromkeys(terms(matcher.words[start:last])))
        passages, places = matcher.bm25.written_together(stems, _MOST_HOLDERS)
        if len(passages):
            is_everyday = last - start == 1 and zipf(matcher.words[start]) >= _EVERYDAY
            return _name_in(snapshot, start, last, passages, places, is_everyday=is_everyday)
    return None


def _name_in(
    snapshot: Snapshot, start: int, end: int, passages: Array, places: Array, *, is_everyday: bool
) -> _Name | None:
    """`passages` are those that have the words, at these `places`."""
    documents = distinct(snapshot.openings[passages])
    are_few = len(documents) <= _FEW_DOCUMENTS
    is_at_head = np.isin(documents, passages)
    is_in_title = np.isin(documents, passages[places & HEAD > 0])
    if is_in_title.any():
        sureness = np.where(is_in_title, 1, _IN_BODY * is_at_head)
    else:
        sureness = np.where(is_at_head, 1, _IN_BODY * are_few)
    documents = documents[sureness > 0]
    most = min(_MOST_DOCUMENTS, max(_SHARE_OF_DOCUMENTS * snapshot.document_count, 1))
    if not 0 < len(documents) <= most or _lengths(snapshot, documents).mean() < _LONG:
        return None
    is_label = bool(is_in_title.any()) or (0 < int(is_at_head.sum()) <= _FEW_DOCUMENTS and not is_everyday)
    exclusiveness = float(np.isin(snapshot.openings[passages], documents[sureness[sureness > 0] == 1]).mean())
    return _Name(start, end, documents, sureness[sureness > 0], is_label and exclusiveness >= _EXCLUSIVE, exclusiveness)


def best_in_scope(snapshot: Snapshot, scope: Scope, subject: Matcher, k: int) -> Array:
    """Return about `k` passages that match the subject best, with as many from each part of the scope."""
    parts = scope.parts()
    found = []
    for documents in parts:
        passages = np.sort(snapshot.siblings.take(documents).values).astype(np.intp)
        found.append(passages[top(subject.scores(passages, cosine_weight=1), -(-k // len(parts)))])
    return np.concatenate(found)
