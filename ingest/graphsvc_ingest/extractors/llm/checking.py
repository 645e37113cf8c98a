"""Checking each fact that a model wrote against the sentence that it names."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Any

from graphsvc_core.text.keys import name_key
from graphsvc_core.text.tokens import NEGATIONS, STOP_WORDS, terms, words
from graphsvc_ingest.extractors.protocol import Name, Triple
from graphsvc_ingest.extractors.statements import Support, as_triple, kind_of

_END_WORDS = 8  # a longer end is a list or a clause
_PREDICATE_WORDS = 6
_MISSPELT = 0.85  # the likeness from which a name that the text lacks is taken for one that it has
_NEAR = 3  # words that may stand between a predicate and either end
_GOVERNING = re.compile(r"\b(?:of|in|on|at|to|by|for|from|with|near|across|into|about|after|before|against)(?: the)?$")
_PRONOUN = re.compile(r"(?i)\b(?:he|she|it|they|i|his|her|its|their)\b")
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905


class Checker:
    """For the `sentences` of one request. `names` were found in them, and `title` is their document's."""

    def __init__(self, sentences: Sequence[str], names: Sequence[Name], title: str) -> None:
        self._sentences = sentences
        self._names = {name_key(name.text): name._replace(start=-1, end=-1, role="") for name in names}
        self._subjects = {name_key(name.text) for name in names if name.role == "subject"}
        self._title = title

    def checked(self, fact: Any) -> Triple | None:
        """Return the fact in the text's own spelling, or `None`. A model that miscounts the sentences is forgiven."""
        if (triple := as_triple(fact)) is None:
            return None
        named = str(fact.get("sentence")) if isinstance(fact, dict) else ""
        order = sorted(range(len(self._sentences)), key=lambda at: str(at + 1) != named)
        return next(filter(None, (self._in_sentence(triple, at, str(at + 1) == named) for at in order)), None)

    def _in_sentence(self, triple: tuple[str, str, str], at: int, is_named: bool) -> Triple | None:
        sentence = self._sentences[at]
        subject = self._end(triple[0], sentence) or (self._antecedent(triple[0], at) if is_named else None)
        object = self._end(triple[2], sentence)
        if not subject or not object or "name" not in (subject.kind, object.kind):
            return None
        first, second = (f" {name_key(end.text)} " for end in (subject, object))
        if first in second or second in first:
            return None
        predicate = " ".join(_without(_without(triple[1].replace("_", " "), subject.text), object.text).split())
        return Triple(subject, predicate, object) if self._is_said(predicate, sentence, subject, object) else None

    def _end(self, written: str, sentence: str) -> Name | None:
        written = re.sub(r"^(?:[Tt]he|an?) ", "", written)
        key = name_key(written)
        held = f" {name_key(sentence)} "
        if len(key.split()) > _END_WORDS or STOP_WORDS.issuperset(key.split()):
            return None
        spelt = " ".join(_NUMBERS[int(w)] if w in map(str, range(len(_NUMBERS))) else w for w in key.split())
        if f" {key} " not in held and f" {spelt} " in held:
            return Name(spelt, "value")
        if f" {key} " in held:
            found = re.search(re.escape(written), sentence, re.I)
            text = found[0] if found else written
            return self._names.get(key) or Name(text, kind_of(text, listed=False))
        present = [own for own in self._names if f" {own} " in held and not re.search(r"\d", own + key)]
        if near := [own for own in present if SequenceMatcher(None, own, key).ratio() >= _MISSPELT]:
            return self._names[near[0]]
        is_inflected = not written.isascii() and Support(sentence).holds(written)
        return Name(written, kind_of(written, listed=False)) if is_inflected else None

    def _antecedent(self, written: str, at: int) -> Name | None:
        """Return a subject that the sentence has only as a pronoun: a name of the one before, or the title."""
        if not _PRONOUN.search(self._sentences[at]):
            return None
        if name_key(written) == name_key(self._title):
            return Name(self._title)
        name = self._end(written, self._sentences[at - 1]) if at else None
        return name if name and name.kind == "name" else None

    def _is_said(self, predicate: str, sentence: str, subject: Name, object: Name) -> bool:
        """Whether the sentence has the subject, then the predicate, and soon after that the object.

        Two names that stand side by side, as in "Una Reed (Kelmouth)", may have a predicate in the model's own words.
        """
        said = words(predicate)
        proper = [key for key, name in self._names.items() if name.kind == "name"]
        if not 0 < len(said) <= _PREDICATE_WORDS or any(_place(key.split(), said) >= 0 for key in proper):
            return False
        text = words(sentence)
        first, second = (words(end.text) for end in (subject, object))
        if any(_place(first, key.split()) >= 0 and _place(second, key.split()) >= 0 for key in proper):
            return False  # they are parts of one name
        start, end = _place(first, text), _place(second, text)
        if end < 0:  # it has another ending there, so only the words can be checked
            return Support(sentence).holds(predicate)
        between = text[start + len(first) if start >= 0 else 0 : end]
        if end < start or NEGATIONS.isdisjoint(said) != NEGATIONS.isdisjoint(between):
            return False
        if start >= 0 and between in ([], ["of"], ["in"], ["at"], ["from"]):
            is_listed = re.search(rf"{re.escape(subject.text)}, {re.escape(object.text)}(?:,| and | or )", sentence)
            sets_scene = not between and _GOVERNING.fullmatch(" ".join(text[:start]))  # "On 8 May, Una Reed left"
            return object.kind == "name" and not is_listed and not sets_scene
        stems = [(terms([word]) or [word])[0] for word in between]
        places = [stems.index(stem) if stem in stems else -1 for stem in terms(said) or said]
        if min(places) < 0 or len(between) - max(places) > _NEAR + 1:
            return False
        # "Near Mosul, the strikes destroyed ..." says nothing that Mosul did.
        is_subject = start < 0 or name_key(subject.text) in self._subjects
        return is_subject or (min(places) <= _NEAR and not _GOVERNING.search(" ".join(text[:start])))


def _place(part: list[str], text: list[str]) -> int:
    return next((at for at in range(len(text)) if text[at : at + len(part)] == part), -1)


def _without(predicate: str, name: str) -> str:
    return re.sub(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", " ", predicate)
