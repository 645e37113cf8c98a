"""Writing into a follow-up what it leans on, so that it can be searched and answered as any other question.

A pronoun may stand for a name of the earlier question, or for its answer. That answer is described as the question
described it, so the search takes both hops, and is named as well where a fact gives it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex

from graphsvc.search.follow_ups import wording
from graphsvc.search.follow_ups.wording import Pointer
from graphsvc.search.graph.linking import Linked, link_question
from graphsvc.search.question import Question
from graphsvc.snapshot.rows import type_code
from graphsvc.snapshot.view import View
from graphsvc_core.text.tokens import STOP_WORDS, words

_SURE = 0.5  # the confidence above which a link is a name
_MOST_NAMES, _MOST_ANSWERS = 3, 2
_SHORT = 4  # words of content, up to which a question with no name may go on with the earlier subject
_LOOKED_AT = 200  # passages or facts of a name
_CAPITALISED = regex.compile(r"(?<=[\w,] [\"'“‘]?)(?!I\b)\p{Lu}")
_YEAR = regex.compile(r"\s*(?:\b(?:in|for|of|during) )?\b[12]\d{3}\b")
_TYPES = {  # that a pointer cannot stand for
    "person": ("organization", "place", "product", "work", "event", "document", "concept", "value"),
    "thing": ("person", "value"),
    "place": ("person", "product", "work", "document", "concept", "value"),
    "any": ("value",),
}


class FollowUp(NamedTuple):
    """`text` is what was `typed`, with what was `carried` written into it."""

    typed: str
    text: str
    carried: list[str]


class _Turn(NamedTuple):
    """A question, and its names by entity, in its order."""

    text: str
    names: dict[int, str]
    linked: Linked


def follow_up(view: View, text: str, previous: Sequence[str]) -> FollowUp:
    """`previous` has the oldest first. Each of them may be a follow-up too, or a short answer."""
    turns: list[_Turn] = []
    if previous and len(view.snapshot.searched):
        for earlier in previous:
            turn = _read(view, earlier)
            turns.append(_read(view, found[0]) if (found := _resolved(view, turn, turns)) else turn)
    found = _resolved(view, _read(view, text), turns) if turns else None
    return FollowUp(text, *found) if found else FollowUp(text, text, [])


def _read(view: View, text: str) -> _Turn:
    linked, folded = link_question(view.snapshot, Question.of(view, text)), " ".join(words(text))
    names = {entity: view.snapshot.name(entity) for entity in linked.entities[linked.confidences > _SURE].tolist()}
    ordered = sorted(names.items(), key=lambda pair: folded.find(" ".join(words(pair[1]))))
    return _Turn(text, dict(ordered[:_MOST_NAMES]), linked)


def _resolved(view: View, turn: _Turn, turns: list[_Turn]) -> tuple[str, list[str]] | None:
    """Its text and what that carries; `None` if it stands alone."""
    questions = [own for own in turns if wording.content_words(own.text)]
    if not questions:
        return None
    if pointer := wording.pointer_in(turn.text, _first_name(turn)):
        found = next(filter(None, (_meant(view, pointer, turn, own) for own in questions[:-4:-1])), None)
        return found and (pointer.replaced(turn.text, found[0]), found[1])
    earlier = next((own for own in reversed(questions) if not _is_answer(own)), questions[-1])
    if (fragment := wording.fragment_of(turn.text)) is not None:
        return _asked_again(view, earlier, turn, fragment)
    content, subject = wording.content_words(turn.text), wording.subject_of(earlier.text)
    if not content:
        return f"{wording.without_opening(turn.text)}: {earlier.text}", list(earlier.names.values()) or [subject]
    if _first_name(turn) < len(turn.text) or len(content) > _SHORT:
        return None
    names = [
        name
        for entity, name in earlier.names.items()
        if wording.is_continued(turn.text) or _is_said_of(view, entity, turn.text)
    ]
    carried = names or [subject] * wording.is_continued(turn.text)
    return (f"{turn.text} ({', '.join(carried)})", carried) if carried else None


def _meant(view: View, pointer: Pointer, turn: _Turn, earlier: _Turn) -> tuple[str, list[str]] | None:
    """The phrase that `pointer` stands for in `earlier`, and its names."""
    barred = list(map(type_code, _TYPES[pointer.kind]))
    named = {entity: name for entity, name in earlier.names.items() if view.snapshot.types[entity] not in barred}
    names, sought = list(earlier.names.values()), wording.sought_in(earlier.text)
    is_of_name = pointer.kind in ("thing", "any") and any(_is_said_of(view, entity, turn.text) for entity in named)
    says_more = sought and set(wording.content_words(sought.phrase)).difference(*map(words, names))
    if sought and says_more and sought.suits(pointer, names) and not is_of_name:
        answers = [view.snapshot.name(own) for own in _answers(view, earlier) if view.snapshot.types[own] not in barred]
        phrase = f"{' or '.join(answers)} ({sought.phrase})" if answers else sought.phrase
        return phrase, [*answers, *names] or [sought.phrase]
    if named:
        return " and ".join(named.values()), list(named.values())
    if names or _is_answer(earlier):
        return None
    return (subject := wording.subject_of(earlier.text)), [subject]


def _answers(view: View, turn: _Turn) -> list[int]:
    """The names at the other end of the facts that it asks for; none if there are many."""
    snapshot, found = view.snapshot, dict[int, None]()
    for entity in turn.names:
        facts = snapshot.facts.values[snapshot.entity_facts[entity][:_LOOKED_AT]]
        facts = facts[snapshot.allowed[facts["passage"]] & turn.linked.cues[facts["cues"]].any(axis=1)]
        others = np.where(facts["subject"] == entity, facts["object"], facts["subject"])
        found |= dict.fromkeys(
            own for own in others[snapshot.nameness[others] > _SURE].tolist() if own not in turn.names
        )
    return sorted(found, key=snapshot.name) if len(found) <= _MOST_ANSWERS else []


def _asked_again(view: View, earlier: _Turn, turn: _Turn, fragment: str) -> tuple[str, list[str]]:
    """The earlier question, with the fragment's name or year in place of its own."""
    text, types = wording.without_opening(earlier.text), view.snapshot.types
    text = _YEAR.sub("", text) if _YEAR.search(fragment) else text
    kept = dict(earlier.names)
    for entity, name in turn.names.items():
        alike = [own for own in kept if types[own] == types[entity]] or list(kept)[:1] * (
            words(fragment) == words(name)
        )
        if alike:
            text, count = regex.subn(regex.escape(kept.pop(alike[0])), name.replace("\\", "\\\\"), text, flags=regex.I)
            fragment = "" if count and words(fragment) == words(name) else fragment
    subject = " ".join(wording.content_words(text)) if fragment else wording.subject_of(earlier.text)
    return f"{text} {fragment}".strip() + "?", list(kept.values()) or [subject]


def _is_said_of(view: View, entity: int, text: str) -> bool:
    """Whether a passage that mentions the entity has all the words that matter in `text`."""
    bm25 = Question.of(view, " ".join(wording.content_words(text))).bm25
    passages = view.graph.links_to(np.array([entity]), _LOOKED_AT)[1]["passage"]
    return bool(len(bm25.hashes) and bm25.held(passages).all(axis=1).any())


def _first_name(turn: _Turn) -> int:
    """Where its first name begins, known or not; else its length."""
    firsts = (next((word for word in words(name) if word not in STOP_WORDS), name) for name in turn.names.values())
    found = [regex.search(rf"(?i)\b{regex.escape(word)}\b", turn.text) for word in firsts]
    found += [] if turn.text.isupper() else [_CAPITALISED.search(turn.text)]
    return min((match.start() for match in found if match), default=len(turn.text))


def _is_answer(turn: _Turn) -> bool:
    return not turn.text.rstrip().endswith("?") and not wording.asks(turn.text)
