"""Writing into a follow-up what it leans on, so that it can be searched and answered as any other question.

A pronoun may stand for a name of the earlier question, or for its answer. That answer is named where a fact gives it.
Otherwise it is described as the question described it, and the search takes both hops.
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
from graphsvc_core.text.keys import name_key
from graphsvc_core.text.tokens import STOP_WORDS, words

_SURE = 0.5  # the confidence above which a link is a name
_MOST_NAMES = 3
_SHORT = 4  # words of content, up to which a question with no name may go on with the earlier subject
_LOOKED_AT = 200  # passages of a name
_CAPITALISED = regex.compile(r"(?<=[\w,] [\"'“‘]?)(?!I\b)\p{Lu}")
_YEAR = regex.compile(r"\s*(?:\b(?:in|for|of|during) )?\b[12]\d{3}\b")
_TYPES = {  # that a pointer cannot stand for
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


class _Written(NamedTuple):
    text: str
    carried: list[str]
    source: int | None = None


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
            turns.append(_read(view, found.text) if (found := _resolved(view, turn, turns)) else turn)
    found = _resolved(view, _read(view, text), turns) if turns else None
    return FollowUp(text, *found) if found else FollowUp(text, text, [])


def _read(view: View, text: str) -> _Turn:
    linked, folded = link_question(view.snapshot, Question.of(view, text)), " ".join(words(text))
    names = {entity: view.snapshot.name(entity) for entity in linked.entities[linked.confidences > _SURE].tolist()}
    ordered = sorted(names.items(), key=lambda pair: folded.find(" ".join(words(pair[1]))))
    return _Turn(text, dict(ordered[:_MOST_NAMES]), linked)


def _resolved(view: View, turn: _Turn, turns: list[_Turn]) -> _Written | None:
    """`None` if it stands alone."""
    questions = [own for own in turns if wording.content_words(own.text)]
    if not questions:
        return None
    if pointer := wording.pointer_in(turn.text, _first_name(turn)):
        found = next(filter(None, (_meant(view, pointer, turn, own) for own in questions[:-4:-1])), None)
        return found and found._replace(text=pointer.replaced(turn.text, found.text))
    earlier = next((own for own in reversed(questions) if not _is_answer(own)), questions[-1])
    if (fragment := wording.fragment_of(turn.text)) is not None:
        return _asked_again(view, earlier, turn, fragment)
    content, subject = wording.content_words(turn.text), wording.subject_of(earlier.text)
    if not content:
        carried = list(earlier.names.values()) or [subject]
        return _Written(f"{wording.without_opening(turn.text)}: {earlier.text}", carried)
    if _first_name(turn) < len(turn.text) or len(content) > _SHORT:
        return None
    names = [
        name
        for entity, name in earlier.names.items()
        if wording.is_continued(turn.text) or _is_said_of(view, entity, turn.text)
    ]
    carried = names or [subject] * wording.is_continued(turn.text)
    return _Written(f"{turn.text} ({', '.join(carried)})", carried) if carried else None


def _meant(view: View, pointer: Pointer, turn: _Turn, earlier: _Turn) -> _Written | None:
    """The phrase that `pointer` stands for in `earlier`, and its names."""
    barred = list(map(type_code, _TYPES[pointer.kind]))
    named = {entity: name for entity, name in earlier.names.items() if view.snapshot.types[entity] not in barred}
    names, sought = list(earlier.names.values()), wording.sought_in(earlier.text)
    is_of_name = pointer.kind in ("thing", "any") and any(_is_said_of(view, entity, turn.text) for entity in named)
    says_more = sought and set(wording.content_words(sought.phrase)).difference(*map(words, names))
    if sought and says_more and sought.suits(pointer, names) and not is_of_name:
        if (answer := _answer(view, earlier)) and view.snapshot.types[answer[0]] not in barred:
            return _Written(name := view.snapshot.name(answer[0]), [name], answer[1])
        return _Written(sought.phrase, names or [sought.phrase])
    if named:
        return _Written(" and ".join(named.values()), list(named.values()))
    if names or _is_answer(earlier):
        return None
    return _Written(subject := wording.subject_of(earlier.text), [subject])


def _answer(view: View, turn: _Turn) -> tuple[int, int] | None:
    """The one name that its best passage gives in a fact of the kind asked for, and that passage."""
    snapshot, names = view.snapshot, list(turn.names)
    if not (best := Question.of(view, turn.text).bm25.shortlist.best(1).rows.tolist()):
        return None
    [passage] = best
    facts = snapshot.facts[passage]
    facts = facts[turn.linked.cues[facts["cues"]].any(axis=1)]
    ends = facts["object"][np.isin(facts["subject"], names)], facts["subject"][np.isin(facts["object"], names)]
    others = set(np.concatenate(ends).tolist()).difference(names)
    return (min(others), passage) if len(others) == 1 and snapshot.nameness[min(others)] > _SURE else None


def _asked_again(view: View, earlier: _Turn, turn: _Turn, fragment: str) -> _Written:
    """The earlier question, with the fragment's name or year in place of its own."""
    text, types = wording.without_opening(earlier.text), view.snapshot.types
    text = _YEAR.sub("", text) if _YEAR.search(fragment) else text
    kept = dict(earlier.names)
    for entity, name in turn.names.items():
        is_all = name_key(fragment) == name_key(name)
        alike = [own for own in kept if types[own] == types[entity]] or list(kept)[:1] * is_all
        if alike and (old := regex.search(rf"(?i)(?:\bthe )?{regex.escape(kept[alike[0]])}", text)):
            text = text[: old.start()] + (fragment if is_all else name) + text[old.end() :]
            fragment = "" if is_all else fragment
            del kept[alike[0]]
    subject = " ".join(wording.content_words(text)) if fragment else wording.subject_of(earlier.text)
    return _Written(f"{text} {fragment}".strip() + "?", list(kept.values()) or [subject])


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
