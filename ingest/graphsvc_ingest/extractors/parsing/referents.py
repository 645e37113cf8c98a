"""Which entity a word of a parsed passage stands for."""

from collections.abc import Iterator, Sequence

from spacy.tokens import Doc, Token

from graphsvc_core.text.keys import name_key
from graphsvc_ingest.extractors.protocol import Name

SUBJECTS = frozenset({"nsubj", "nsubjpass"})
_MODIFIERS = frozenset({"compound", "amod", "nmod", "nummod"})
_MAX_PHRASE_TOKENS = 6
_RELATIVE = frozenset({"who", "whom", "which", "that"})
_PRONOUN_CLASS = {
    form: forms[0]
    for forms in (("he", "him", "his"), ("she", "her"), ("it", "its"), ("they", "them", "their"))
    for form in forms
}


class Referents:
    def __init__(self, doc: Doc, names: Sequence[Name], subject: Name | None, aliases: set[Name]) -> None:
        self._doc = doc
        self._subject = subject
        self._aliases = aliases
        self._named = {
            token.i: name
            for name in names
            for token in doc.char_span(name.start, name.end, alignment_mode="expand") or ()
        }
        clause_subjects = [token for token in doc if token.dep_ in SUBJECTS]
        # The subject is one of he, she, it and they: the one that the passage first builds a clause on.
        pronouns = [*clause_subjects, *(token for token in doc if token.dep_ == "poss")]
        self._pronoun = next(
            (_PRONOUN_CLASS[t.lower_] for t in pronouns if t.lower_ in _PRONOUN_CLASS and not _is_dummy(t)), None
        )
        # After "Mirror is a 1975 film", "the film" is Mirror.
        self._categories = {
            noun.lower_
            for token in clause_subjects[:1]
            if (name := self.name_at(token))
            and subject
            and (name in aliases or name_key(name.text) == name_key(subject.text))
            for noun in token.head.children
            if noun.dep_ == "attr"
        }

    def name_at(self, token: Token) -> Name | None:
        return self._named.get(token.i)

    def same_name(self, first: Token, second: Token) -> bool:
        return first.i in self._named and self._named[first.i] == self.name_at(second)

    def shortens_subject(self, name: Name) -> bool:
        """Whether `name` is the subject's surname, used as the subject of a clause or as an owner."""
        parts = self._subject.text.split() if self._subject else []
        if not (1 < len(parts) <= 4 and name.text == parts[-1] and all(p[0].isupper() and p[-1] != "," for p in parts)):
            return False
        span = self._doc.char_span(name.start, name.end, alignment_mode="expand")
        return bool(span and span.root.dep_ in (*SUBJECTS, "poss"))

    def of(self, token: Token) -> Name | None:
        """The entity for the head of a noun phrase."""
        if name := self.name_at(token):
            return self._subject if name in self._aliases or self.shortens_subject(name) else name
        if _PRONOUN_CLASS.get(token.lower_) in ("he", "she") and (agent := self._agent_before(token)):
            return agent
        if token.lower_ in _PRONOUN_CLASS:
            return self._subject if _PRONOUN_CLASS[token.lower_] == self._pronoun and not _is_dummy(token) else None
        if token.lower_ in _RELATIVE:
            clause = next((head for head in token.ancestors if head.dep_ == "relcl"), None)
            return self.described_by(clause.head) if clause is not None else None
        if token.pos_ == "NUM":
            return Name(token.text, "value")
        if token.pos_ not in ("NOUN", "PROPN"):
            return None
        if named := self.apposed_name(token):
            return self.of(named)
        if token.lower_ in self._categories and [left.lower_ for left in token.lefts] in (["the"], ["this"]):
            return self._subject
        return self.phrase(token)

    def _agent_before(self, pronoun: Token) -> Name | None:
        """The person in "The team is led by Priya Raman. She ...", where the clause's own subject is no person."""
        if not (start := pronoun.sent.start):
            return None
        before = self._doc[start - 1].sent
        if any(
            t.dep_ in SUBJECTS and (t.ent_type_ == "PERSON" or _PRONOUN_CLASS.get(t.lower_) in ("he", "she"))
            for t in before
        ):
            return None
        agents = [t for t in before if t.head.dep_ == "agent" and t.dep_ == "pobj" and t.ent_type_ == "PERSON"]
        return self.name_at(agents[0]) if len(agents) == 1 else None

    def described_by(self, noun: Token) -> Name | None:
        """What a clause on `noun` speaks of: X, in "X is a film directed by Y" and in "X, a film directed by Y"."""
        while noun.dep_ == "conj" and not self.name_at(noun):
            noun = noun.head
        if not self.name_at(noun):
            if noun.dep_ == "attr":
                subject = next((child for child in noun.head.children if child.dep_ == "nsubj"), None)
                if subject is not None and subject.lower_ not in _RELATIVE:
                    return self.of(subject)
            elif noun.dep_ == "appos" and self.name_at(noun.head):
                return self.of(noun.head)
        return self.of(noun)

    def apposed_name(self, noun: Token) -> Token | None:
        """The name in "his father, John"."""
        for child in noun.rights:
            if child.dep_ == "appos" and (name := self.name_at(child)) and name.kind == "name":
                return child
        return None

    def phrase(self, noun: Token) -> Name:
        """A noun with the modifiers directly before it."""
        start = noun.i
        for left in reversed(list(noun.lefts)):
            if left.dep_ not in _MODIFIERS and left.text != "-":
                break
            if noun.i - left.left_edge.i >= _MAX_PHRASE_TOKENS or any(
                t.is_punct and t.text != "-" for t in left.subtree
            ):
                break
            start = left.left_edge.i
        while start < noun.i and (
            self._doc[start].is_punct or (self._doc[start].is_stop and self._doc[start].whitespace_)
        ):
            start += 1
        return self._phrase_from(start, noun)

    def key_phrases(self) -> Iterator[Name]:
        """Compound nouns, such as "steam engine": they name things more often than other noun phrases do."""
        for token in self._doc:
            if token.pos_ == "NOUN" and token.dep_ != "compound" and not self.name_at(token):
                start = token.i
                while start and self._doc[start - 1].dep_ == "compound" and not self.name_at(self._doc[start - 1]):
                    start -= 1
                if 0 < token.i - start < _MAX_PHRASE_TOKENS:
                    yield self._phrase_from(start, token)

    def _phrase_from(self, start: int, noun: Token) -> Name:
        while start and self._doc[start - 1].is_alpha and not self._doc[start - 1].whitespace_:
            start -= 1  # the tokenizer splits some words, such as "id"
        return Name(self._doc[start : noun.i + 1].text, "phrase")


def _is_dummy(token: Token) -> bool:
    """The "it" of "it is thought that ..."."""
    return token.lower_ == "it" and any(child.dep_ == "ccomp" and child.i > token.i for child in token.head.children)
