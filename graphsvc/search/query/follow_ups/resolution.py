"""What a question takes from earlier ones: what it leans on is written in, or else related ones count with a weight.

A pronoun may stand for a name of the earlier question, or for its answer. That answer is named where a fact gives it.
Otherwise it is described as the question described it, and the search takes both hops.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex

from graphsvc.search.flat.matcher import Matcher
from graphsvc.search.query.follow_ups import pointers
from graphsvc.search.query.follow_ups.pointers import Pointer
from graphsvc.search.query.kinds import LIKELY, kinds_model, question_vector
from graphsvc.search.query.linking import SURE, Linked, link_question
from graphsvc.snapshot.arrays import Array
from graphsvc.snapshot.rows import type_code
from graphsvc.snapshot.view import View
from graphsvc_core.text.keys import name_key
from graphsvc_core.text.tokens import STOP_WORDS, words
from graphsvc_router.frequency import zipf

_BEST = 10  # passages
_SHARED = 0.3  # of an earlier question's best score
_WEIGHTS = (0.35, 0.2, 0.2)  # of the earlier questions, the latest first
_RELATED = 0.4  # the cosine of two questions on one subject
_MOST_NAMES = 3  # that are taken from one question
_MOST_TURNS_BACK = 3  # in which a pronoun's meaning is sought
_PHRASE_WORDS = 7  # the most that may stand in a pronoun's place
_SHORT = 4  # words of content, up to which a question with no name may go on with the earlier subject
_EVERYDAY = 5.3  # the Zipf frequency from which a word in a fragment is taken for padding
_LOOKED_AT = 200  # passages of a name
_CAPITALISED = regex.compile(r"(?<=[\w,] [\"'“‘]?)(?!I\b)\p{Lu}")
_ACRONYM = regex.compile(r"\b\p{Lu}{2,}\b")
_YEAR = regex.compile(r"\s*(?:\b(?:in|for|of|during) )?\b[12]\d{3}\b")
_BARRED_TYPES = {  # by the kind of pointer: the types of entity that it cannot stand for
    "person": ("organization", "place", "product", "work", "event", "document", "concept", "value"),
    "thing": ("person", "value"),
    "place": ("person", "product", "work", "document", "concept", "value"),
    "any": ("value",),
}


class FollowUp(NamedTuple):
    """`text` is what was `typed`, with what was `carried` written into it. `source` is the passage that gave a name."""

    typed: str
    text: str
    carried: list[str]
    source: int | None = None
    weighted: tuple[tuple[str, float], ...] = ()  # the earlier questions whose scores count, and how much


class _Rewriting(NamedTuple):
    """The second to fourth field of a `FollowUp`."""

    text: str
    carried: list[str]
    source: int | None = None


class _Turn(NamedTuple):
    """A question or an answer of the conversation."""

    text: str
    names: dict[int, str]  # by entity, in the order of the text
    matcher: Matcher
    linked: Linked
    vector: Array  # by the default encoder

    @property
    def leans(self) -> bool:
        text = self.text if self.text.isupper() else _ACRONYM.sub("name", self.text)  # "IT" is no pronoun
        return kinds_model().kinds_of(text, self.vector).leaning >= LIKELY


def resolve_follow_up(view: View, text: str, earlier: Sequence[str]) -> FollowUp:
    """`earlier` has the conversation so far, the oldest first. Each turn may be a follow-up too, or a short answer."""
    if not earlier or not len(view.snapshot.searched):
        return FollowUp(text, text, [])
    turns: list[_Turn] = []
    for earlier_text in earlier:
        turn = _read_turn(view, earlier_text)
        is_answer = _is_answer(turn) and not pointers.is_continued(turn.text)
        rewriting = None if is_answer else _rewritten(view, turn, turns)
        turns.append(_read_turn(view, rewriting.text) if rewriting else turn)
    turn = _read_turn(view, text)
    if rewriting := _rewritten(view, turn, turns):
        return FollowUp(text, *rewriting)
    latest_first = turns[::-1][: len(_WEIGHTS)]
    subject = pointers.subject_of(latest_first[0].text)
    matches_nothing = not turn.matcher.bm25.document_frequency.any()
    is_related = any(_are_related(turn, earlier) for earlier in latest_first)
    if not subject or not (is_related or (matches_nothing and turn.leans)):
        return FollowUp(text, text, [])
    weighted = zip((earlier.text for earlier in latest_first), _WEIGHTS, strict=False)
    return FollowUp(text, text, [subject], None, tuple(weighted))


def _are_related(turn: _Turn, earlier: _Turn) -> bool:
    """Whether two questions are alike, or one of the best passages for `turn` also matches `earlier` well."""
    if turn.vector @ earlier.vector >= _RELATED:
        return True
    passages, scores = turn.matcher.bm25.shortlist.best(_BEST)
    other = earlier.matcher.bm25
    return bool((other.of(passages[scores > scores[0] / 2]) >= _SHARED * other.best).any())


def _read_turn(view: View, text: str) -> _Turn:
    matcher = Matcher.of(view.snapshot, text)
    linked = link_question(view, matcher)
    spaced = " ".join(matcher.words)
    names = {entity: view.snapshot.name(entity) for entity in linked.entities[linked.confidences > SURE].tolist()}
    in_order = sorted(names, key=lambda entity: spaced.find(" ".join(words(names[entity]))))
    vector = question_vector(view.default_encoder(), text)
    return _Turn(text, {entity: names[entity] for entity in in_order[:_MOST_NAMES]}, matcher, linked, vector)


def _rewritten(view: View, turn: _Turn, turns: list[_Turn]) -> _Rewriting | None:
    """Write into `turn` what it needs of the earlier `turns`. Return `None` if it stands alone."""
    latest_first = [earlier for earlier in reversed(turns) if pointers.content_words(earlier.text)]
    if not latest_first:
        return None
    question = next((earlier for earlier in latest_first if not _is_answer(earlier)), latest_first[0])
    if not turn.leans:
        return _narrowed(view, question, turn)
    if pointer := pointers.pointer_in(turn.text, _first_name_at(turn)):
        for earlier in latest_first[:_MOST_TURNS_BACK]:
            if meaning := _meaning_of(view, pointer, turn, earlier):
                return meaning._replace(text=pointer.replaced(turn.text, meaning.text))
        return None
    fragment = pointers.fragment_of(turn.text)
    if fragment is not None:
        return _asked_again(view, question, turn, fragment)
    return _continued(view, question, turn)


def _continued(view: View, question: _Turn, turn: _Turn) -> _Rewriting | None:
    """Add the earlier question, or its names, to a turn such as "Why?" or "And the price?"."""
    content = pointers.content_words(turn.text)
    subject = pointers.subject_of(question.text)
    if not content:
        carried = list(question.names.values()) or [subject]
        return _Rewriting(f"{pointers.without_opening(turn.text)}: {question.text}", carried)
    if not pointers.is_continued(turn.text) or not _is_short_and_nameless(turn):
        return _narrowed(view, question, turn)
    carried = list(question.names.values()) or [subject]
    return _Rewriting(f"{turn.text} ({', '.join(carried)})", carried)


def _narrowed(view: View, question: _Turn, turn: _Turn) -> _Rewriting | None:
    """Add to a turn such as "Who is the captain?" each earlier name of which a passage says those words."""
    if not _is_short_and_nameless(turn):
        return None
    carried = [name for entity, name in question.names.items() if _is_said_of(view, entity, turn.text)]
    return _Rewriting(f"{turn.text} ({', '.join(carried)})", carried) if carried else None


def _is_short_and_nameless(turn: _Turn) -> bool:
    return _first_name_at(turn) == len(turn.text) and len(pointers.content_words(turn.text)) <= _SHORT


def _meaning_of(view: View, pointer: Pointer, turn: _Turn, earlier: _Turn) -> _Rewriting | None:
    """Return the phrase that a pointer of `turn` stands for in `earlier`, with its names, if there is one."""
    types = view.snapshot.types
    barred = list(map(type_code, _BARRED_TYPES[pointer.kind]))
    names = list(earlier.names.values())
    fitting = {entity: name for entity, name in earlier.names.items() if types[entity] not in barred}
    means_a_name = pointer.kind in ("thing", "any") and any(_is_said_of(view, entity, turn.text) for entity in fitting)

    sought = pointers.sought_in(earlier.text)
    is_more_than_a_name = sought and set(pointers.content_words(sought.phrase)).difference(*map(words, names))
    if sought and is_more_than_a_name and sought.suits(pointer, names) and not means_a_name:
        if answer := _answer_to(view, earlier):
            entity, passage = answer
            if types[entity] not in barred:
                name = view.snapshot.name(entity)
                return _Rewriting(name, [name], passage)
        return _Rewriting(sought.phrase, names or [sought.phrase])
    if fitting:
        return _Rewriting(" and ".join(fitting.values()), list(fitting.values()))
    if names or _is_answer(earlier):
        return None
    subject = pointers.subject_of(earlier.text)
    return _Rewriting(subject, [subject]) if len(subject.split()) <= _PHRASE_WORDS else None


def _answer_to(view: View, question: _Turn) -> tuple[int, int] | None:
    """Return the one entity that the question's best passage gives in an asked-for fact, and that passage."""
    snapshot = view.snapshot
    named = list(question.names)
    best = question.matcher.bm25.shortlist.best(1).rows.tolist()
    if not best:
        return None
    [passage] = best
    facts = snapshot.facts[passage]
    facts = facts[question.linked.cues[facts["cues"]].any(axis=1)]
    objects = facts["object"][np.isin(facts["subject"], named)].tolist()
    subjects = facts["subject"][np.isin(facts["object"], named)].tolist()
    others = {*objects, *subjects}.difference(named)
    if len(others) != 1:
        return None
    [entity] = others
    return (entity, passage) if snapshot.nameness[entity] > SURE else None


def _asked_again(view: View, question: _Turn, turn: _Turn, fragment: str) -> _Rewriting:
    """Return the earlier question with the name or the year of a fragment, such as "What about Oslo?", for its own."""
    types = view.snapshot.types
    text = pointers.without_opening(question.text)
    if _YEAR.search(fragment):
        text = _YEAR.sub("", text)
    kept = dict(question.names)
    for entity, name in turn.names.items():
        rest = " ".join(word for word in fragment.split() if set(words(word)).isdisjoint(words(name)))
        is_whole_fragment = name_key(fragment) == name_key(name)
        if not is_whole_fragment and not _is_telling(view, rest):
            fragment = name
            is_whole_fragment = True
        replaceable = [old for old in kept if types[old] == types[entity]]
        if not replaceable and is_whole_fragment:
            replaceable = list(kept)
        if replaceable and (written := regex.search(rf"(?i)(?:\bthe )?{regex.escape(kept[replaceable[0]])}", text)):
            text = text[: written.start()] + (fragment if is_whole_fragment else name) + text[written.end() :]
            del kept[replaceable[0]]
            fragment = "" if is_whole_fragment else rest
    subject = " ".join(pointers.content_words(text)) if fragment else pointers.subject_of(question.text)
    return _Rewriting(f"{text} {fragment}".strip() + "?", list(kept.values()) or [subject])


def _is_telling(view: View, rest: str) -> bool:
    """Whether what is left of a fragment says something, as "in 2021" does and "same for" does not."""
    known = Matcher.of(view.snapshot, rest).bm25.document_frequency.any()
    return bool(known) and any(zipf(word) < _EVERYDAY or word.isdigit() for word in words(rest))


def _is_said_of(view: View, entity: int, text: str) -> bool:
    """Whether a passage that mentions the entity has all the words that matter in `text`."""
    bm25 = Matcher.of(view.snapshot, " ".join(pointers.content_words(text))).bm25
    _, links = view.graph.links_to(np.array([entity]), _LOOKED_AT)
    return bool(len(bm25.hashes) and bm25.held(links["passage"]).all(axis=1).any())


def _first_name_at(turn: _Turn) -> int:
    """Return where the turn's first name begins, known or not; or else the length of its text."""
    matches = [] if turn.text.isupper() else [_CAPITALISED.search(turn.text)]
    for name in turn.names.values():
        first_word = next((word for word in words(name) if word not in STOP_WORDS), name)
        matches.append(regex.search(rf"(?i)\b{regex.escape(first_word)}\b", turn.text))
    return min((match.start() for match in matches if match), default=len(turn.text))


def _is_answer(turn: _Turn) -> bool:
    return not turn.text.rstrip().endswith("?") and not pointers.asks(turn.text)
