"""Which stored document each new text comes from, where that decides its metadata.

A text that is exactly a stored one takes that one's overlay, and so does an edit in place. Where a text only may be a
labelled document's, and would lose the label, it is in doubt. docs/indexing.md lists the cases.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from graphsvc_core.metadata import Metadata, changed_keys, folded, laid_over, without_keys
from graphsvc_core.stores.protocol import Store
from graphsvc_ingest.plan.changes import Inheritance
from graphsvc_ingest.plan.departures import departed_documents
from graphsvc_ingest.plan.doubts import SAME_TEXT, Doubt, scoped_doubts
from graphsvc_ingest.plan.identity import Seen, record_id
from graphsvc_ingest.plan.labelled import Predecessor, find_predecessors
from graphsvc_ingest.plan.origins.labels import Label, deciding_labels, is_within, labels_at
from graphsvc_ingest.plan.origins.stored import Origin
from graphsvc_ingest.plan.survey import Survey
from graphsvc_ingest.plan.suspicion import Neighbourhood, Suspicion
from graphsvc_ingest.readers.files import is_known_by_place
from graphsvc_ingest.readers.folders import File
from graphsvc_ingest.readers.kinds import holds_records


@dataclass
class Succession:
    """Where the documents of a run come from.

    `sources` has the stored documents whose very text each has. `ended` are the ids whose overlay must not stay with
    them, because another document takes that id. `heirless` are the labelled documents that nothing continues.
    """

    inheritances: dict[Seen, Inheritance] = field(default_factory=dict)
    sources: dict[Seen, list[str]] = field(default_factory=dict)
    ended: set[str] = field(default_factory=set)
    doubts: list[Doubt] = field(default_factory=list)
    heirless: list[Predecessor] = field(default_factory=list)


def handle_of(seen: Seen) -> str:
    """What `update` knows a document in doubt by. Its id alone may still be a stored document's."""
    return f"{seen.id}@{seen.entry.text[:8]}"


def trace_succession(survey: Survey) -> Succession:
    missed = survey.held.keys() - {seen.id for seen in survey.seen}
    if not survey.store or not (survey.wanted or missed):
        return Succession()
    return _Tracing(survey.store, survey).traced()


class _Tracing:
    """Works out one run's `Succession`. A `seen` is a document in a file, and an `old` a stored one."""

    def __init__(self, store: Store, survey: Survey) -> None:
        self._survey = survey
        self._result = Succession()
        self._olds = {old.id: old for old in find_predecessors(store, survey)}
        self._seen_by_id = {seen.id: seen for seen in survey.seen if not seen.twin}
        self._by_place = {
            (old.origin.key, old.document.file): old
            for old in self._olds.values()
            if not holds_records(old.document.file) and old.id not in self._seen_by_id
        }
        self._moves: list[tuple[Seen, Predecessor]] = []
        self._shifted: set[File] = set()
        self._answers: dict[Seen, Metadata] = {}
        self._first_doubts: dict[tuple[Neighbourhood, str, tuple[str, ...]], list[Doubt]] = {}

    def traced(self) -> Succession:
        news = [seen for seen in self._survey.wanted if self._is_open(seen)]
        for seen in self._survey.wanted:
            _, answer = self._origin(seen).questions.get(handle_of(seen), ("", None))
            if answer is not None:
                self._result.inheritances[seen] = Inheritance(answer=answer)
                self._answers[seen] = answer
        answered = set(self._answers)
        explained = self._follow_equal_texts(news)
        edited = [seen for seen in news if seen not in self._result.sources]
        self._follow_edits(edited, explained)
        self._result.doubts = scoped_doubts(self._survey, self._result.doubts, self._moves, news, answered)
        return self._result

    def _follow_equal_texts(self, news: Sequence[Seen]) -> set[str]:
        """Pair each new text with the stored ones that equal it. Return the ids of those that are so accounted for."""
        by_text = defaultdict(list)
        for old in self._olds.values():
            if old.text_hash:
                by_text[old.text_hash].append(old)
        groups = defaultdict[tuple[Predecessor, ...], list[Seen]](list)
        departed = departed_documents(self._survey)
        for seen in news:
            equal = [old for old in by_text[seen.entry.text] if self._could_be(old, seen)]
            if not holds_records(seen.file.name):  # it is a move rather than a copy, if it can be
                equal = list(filter(self._is_displaced, equal)) or equal
            if equal := equal or departed.get(seen.entry.text, []):
                groups[tuple(_likeliest(seen, equal))].append(seen)
        explained = set[str]()
        for candidates, heirs in groups.items():
            for seen in heirs:
                self._inherit(seen, candidates)
            if len(heirs) >= sum(map(self._is_displaced, candidates)):
                explained.update(old.id for old in candidates if old.is_stored and self._is_displaced(old))
        return explained

    def _inherit(self, seen: Seen, candidates: Sequence[Predecessor]) -> None:
        """Give a new text the overlay of the stored ones that equal it, or raise a doubt if it would lose some."""
        origin = self._origin(seen)
        self._result.sources[seen] = [old.id for old in candidates if old.is_stored]
        self._moves += [(seen, old) for old in candidates if old.gone_paths]
        if any(old.document.file == seen.file.name for old in candidates):
            self._shifted.add(seen.file)
        for old in candidates:
            labels = old.lost_labels(seen, origin)
            if not self._is_displaced(old):  # a copy under a label that this very run gives was put there on purpose
                labels = [label for label in labels if folded(label.key) not in self._just_labelled(seen)]
            if labels:
                self._result.doubts.append(Doubt(seen, old, labels, {}, SAME_TEXT, seen.file.options.metadata))
        if seen in self._result.inheritances:
            return
        first = max(candidates, key=lambda old: bool(old.document.overlay))
        overlay = first.document.overlay
        # Another source's file may only have been made from the same template.
        is_foreign = bool(overlay) and first.origin.source != origin.source
        are_unlike = any(old.document.overlay != overlay for old in candidates)
        if is_foreign or are_unlike or (overlay and self._meets_other_label(seen, first)):
            self._result.doubts.append(Doubt(seen, first, [], overlay, SAME_TEXT, seen.file.options.metadata))
        elif overlay:
            self._result.inheritances[seen] = self._inheritance(seen, first)

    def _follow_edits(self, edited: Sequence[Seen], explained: set[str]) -> None:
        """Settle each labelled document that has lost its place or its text: edited there, gone, or in doubt."""
        heirs = {old.id: seen for seen in edited if (old := self._in_place_of(seen))}
        olds = [
            old
            for old in self._olds.values()
            if old.is_labelled and self._is_displaced(old) and not self._keeps_its_id(old)
        ]
        # A file that is edited after a copy was made of it looks as if it had moved, and a new one had its name.
        unexplained = [
            old for old in olds if old.id not in explained or (old.id in heirs and not is_known_by_place(old.id))
        ]
        suspicion = Suspicion(self._survey, self._olds, unexplained, edited)
        continued = set()
        for old in unexplained:
            heir = heirs.get(old.id) if old.id not in explained else None
            if heir and not self._is_contested(old, heir, suspicion):
                continued.add(old.id)
                if old.document.overlay and heir.id != old.id:
                    self._result.inheritances.setdefault(heir, self._inheritance(heir, old))
            else:
                self._result.doubts += self._doubts_about(old, heirs.get(old.id), old.id in explained, suspicion)
        self._result.heirless = [old for old in olds if old.id not in continued and old.id not in explained]
        self._result.ended = {
            old.id for old in olds if old.document.overlay and old.id not in continued and old.id in self._seen_by_id
        }

    def _is_contested(self, old: Predecessor, heir: Seen, suspicion: Suspicion) -> bool:
        """Whether another text than the one in its place may be the edited document."""
        if is_known_by_place(old.id):
            is_anchored = heir.file not in self._shifted and suspicion.is_anchored(heir)
            is_replaced = not suspicion.likeness(old, heir) and self._doubt(old, heir, suspicion, is_likely=False)
            return bool(old.document.overlay and (is_replaced or not is_anchored or suspicion.has_rival_row(old, heir)))
        to_heir = suspicion.likeness(old, heir)
        return any(suspicion.likeness(old, seen) > to_heir for seen in suspicion.resembling(old))

    def _doubts_about(self, old: Predecessor, heir: Seen | None, is_copied: bool, suspicion: Suspicion) -> list[Doubt]:
        """Return a doubt for each edited text that may be `old`. `heir` is the one in its place.

        If `old` `is_copied`, its very text is elsewhere, and only the heir may be an edit of it.
        """
        if self._claim_answer(old, suspicion):
            return []
        likely = [seen for seen in suspicion.resembling(old) if seen is heir or not is_copied]
        near = [*filter(None, [heir]), *([] if is_copied else suspicion.namesakes(old))]
        doubts = [self._doubt(old, seen, suspicion, is_likely=True) for seen in likely]
        doubts += [self._doubt(old, seen, suspicion, is_likely=bool(old.record_id)) for seen in near]
        if is_copied:
            return list(filter(None, doubts))
        # Documents that lay together, with the same metadata, raise the same doubts. Those are worked out once.
        group = suspicion.neighbourhood(old), repr(old.document.overlay), old.label_paths
        if group not in self._first_doubts:
            neighbours = suspicion.neighbours(group[0])
            possible = (self._doubt(old, seen, suspicion, is_likely=bool(group[0].file)) for seen in neighbours)
            raised = list(filter(None, possible))
            doubts += raised
            self._first_doubts[group] = raised[:1]
        doubts += (first._replace(old=old, likeness=0) for first in self._first_doubts[group])
        return list(filter(None, doubts))

    def _claim_answer(self, old: Predecessor, suspicion: Suspicion) -> bool:
        """Whether the user has given its metadata to a document in doubt, which then stands for no other."""
        for seen, answer in self._answers.items():
            if seen in suspicion.documents and old.document.overlay and self._could_be(old, seen):
                metadata = laid_over(suspicion.documents[seen].metadata, answer)
                if not _not_in(metadata, old.document.overlay) and suspicion.is_suspect(old, seen):
                    del self._answers[seen]
                    return not old.lost_labels(seen, self._origin(seen))
        return False

    def _doubt(self, old: Predecessor, seen: Seen, suspicion: Suspicion, *, is_likely: bool) -> Doubt | None:
        """Return the doubt whether `seen` is `old`, or `None` if no metadata is at stake.

        Metadata is at stake if `seen` would get another value for a key, which passes another filter. To lack the key
        exposes a document much less, and counts only if the two `is_likely` the same.
        """
        if not self._could_be(old, seen):
            return None
        origin = self._origin(seen)
        as_read = suspicion.documents[seen].metadata
        replaced = self._in_place_of(seen)
        keeps_overlay = replaced and replaced is not old and not is_known_by_place(replaced.id)
        metadata = laid_over(as_read, replaced.document.overlay) if replaced and keeps_overlay else as_read
        inheritance = self._result.inheritances.get(seen)
        is_answered = inheritance and inheritance.answer is not None
        overlay = {} if is_answered else _not_in(metadata, old.document.overlay)
        labels = old.lost_labels(seen, origin)
        differing = [*overlay, *_not_in(as_read, {label.key: label.value for label in labels})]
        is_contradicted = bool(changed_keys(metadata, without_keys(metadata, differing)))
        if (labels or overlay) and (is_contradicted or (is_likely and origin is old.origin)):
            return Doubt(seen, old, labels, overlay, suspicion.likeness(old, seen), metadata)
        return None

    def _meets_other_label(self, seen: Seen, old: Predecessor) -> bool:
        """Whether an updated text was put under a path whose own label contradicts the update."""
        by_place = self._inheritance(seen, old).by_place
        entered = {
            label.key: label.value
            for key, label in deciding_labels(self._origin(seen).labels, seen.file.name).items()
            if key in by_place and not is_within(old.document.file, label.path)
        }
        updated_keys = set(map(folded, old.document.overlay))
        contradicted = _not_in(old.document.overlay, entered)
        return not updated_keys.isdisjoint(map(folded, contradicted))

    def _just_labelled(self, seen: Seen) -> dict[str, Label]:
        """Return the labels of its file that this very run has given, by their folded keys."""
        origin = self._origin(seen)
        labels = deciding_labels(origin.labels, seen.file.name)
        return {key: label for key, label in labels.items() if (origin, label.path) in self._survey.found.relabelled}

    def _inheritance(self, seen: Seen, old: Predecessor) -> Inheritance:
        by_place = changed_keys(labels_at(old.origin.labels, old.document.file), seen.file.options.metadata)
        by_place -= set(self._just_labelled(seen))  # such a label is the later word
        return Inheritance(old.id, old.document.overlay, old.document.metadata, frozenset(by_place))

    def _is_open(self, seen: Seen) -> bool:
        """Whether it has a text that its id does not vouch for."""
        old = self._olds.get(seen.id)
        if not old or old.document.file != seen.file.name:
            return True
        return old.text_hash != seen.entry.text and not self._keeps_its_id(old)

    def _is_displaced(self, old: Predecessor) -> bool:
        """Whether its id is now no document's, or another text's."""
        seen = self._seen_by_id.get(old.id)
        return seen is None or seen.entry.text != old.text_hash

    def _keeps_its_id(self, old: Predecessor) -> bool:
        """Whether it is a record that its file still has, by its own id."""
        seen = self._seen_by_id.get(old.id)
        return bool(old.record_id and seen and seen.file.name == old.document.file)

    def _in_place_of(self, seen: Seen) -> Predecessor | None:
        """Return the stored document that had this one's place: its file and, in a table, its id."""
        old = self._olds.get(seen.id) or self._by_place.get((seen.file.origin, seen.file.name))
        return old if old and old.document.file == seen.file.name else None

    def _could_be(self, old: Predecessor, seen: Seen) -> bool:
        """Whether the two may be one document. Records with different ids of their own are not."""
        id = record_id(seen.entry.id, seen.file.name)
        return not (id and old.record_id) or id == old.record_id or self._origin(seen).renumbered

    def _origin(self, seen: Seen) -> Origin:
        return self._survey.found.claims[seen.file.origin].origin


def _likeliest(seen: Seen, equal: list[Predecessor]) -> list[Predecessor]:
    """Return those of the `equal` documents that also have its fields, or its file's name; or else all of them."""
    if is_known_by_place(seen.entry.id):
        return [old for old in equal if old.mark == seen.entry.mark] or equal
    name = PurePosixPath(seen.file.name).name
    return [old for old in equal if PurePosixPath(old.document.file).name == name] or equal


def _not_in(metadata: Metadata, overlay: Metadata) -> Metadata:
    """Return the part of `overlay` that would change `metadata`."""
    return {key: value for key, value in overlay.items() if changed_keys(metadata, laid_over(metadata, {key: value}))}
