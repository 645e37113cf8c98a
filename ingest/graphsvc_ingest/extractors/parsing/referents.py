"""Which name or phrase a word of a parsed passage stands for."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

import regex
from spacy.tokens import Doc, Token

from graphsvc_ingest.extractors.protocol import Name, NameKind, Triple

SUBJECTS = frozenset({"nsubj", "nsubjpass"})
_MODIFIERS = frozenset({"compound", "amod", "nmod", "nummod"})
_MAX_PHRASE_TOKENS = 6
_RELATIVE = frozenset({"who", "whom", "which", "that"})
# Alone, these nouns say nothing: they belong to idioms, as in "of course", or stand for another noun.
_EMPTY = frozenset(
    """account addition advance basis bit body case cases contrary course end example extent fact general hand instance
    kind least lot lots matter mind minute moment moments nature number one ones opinion order other others part
    particular place point purpose purposes regard relation respect rest result sake sense sort terms thing things time
    times turn type view way ways whole""".split()  # noqa: SIM905
)
_BROKEN = regex.compile(r"--|—|^[Gg]ood (?:morning|afternoon|evening)$|\b(?:uh|um)\b")
_PRONOUNS = frozenset("he him his she her it its they them their i me my".split())  # noqa: SIM905


class Referents:
    def __init__(self, doc: Doc, names: Sequence[Name]) -> None:
        self._doc = doc
        self._named = {
            token.i: name
            for name in names
            for token in doc.char_span(name.start, name.end, alignment_mode="expand") or ()
        }
        self._openers = [
            token.idx
            for token in doc[1:]
            if token.is_title and token.is_stop and token.text != "I" and token.i not in self._named
            if token.nbor(-1).is_lower or token.nbor(-1).text in (":", "]")
        ]
        # After "Mirror is a 1975 film", "the film" is Mirror.
        self._categories = {
            noun.lower_: name
            for token in [token for token in doc if token.dep_ in SUBJECTS][:1]
            if (name := self.name_at(token)) and name.kind == "name"
            for noun in token.head.children
            if noun.dep_ == "attr"
        }

    def name_at(self, token: Token) -> Name | None:
        return self._named.get(token.i)

    def same_name(self, first: Token, second: Token) -> bool:
        return first.i in self._named and self._named[first.i] == self.name_at(second)

    def of(self, token: Token, *, apposed: bool = True) -> Name | None:
        """For the head of a noun phrase. A pronoun is left for the pass over the whole document."""
        if name := self.name_at(token):
            return name
        if (teller := _teller(token)) is not None and (name := self.proper_name_at(teller)) and name.type != "person":
            return name._replace(start=token.idx, end=token.idx + len(token), role="")
        if token.lower_ in _PRONOUNS:
            return None if _is_dummy(token) else _placed(token, "pronoun")
        if token.lower_ in _RELATIVE:
            clause = next((head for head in token.ancestors if head.dep_ == "relcl"), None)
            return self.described_by(clause.head) if clause is not None else None
        if token.pos_ == "NUM" and not (token.lower_ == "one" and token.dep_ in SUBJECTS):
            return _placed(token, "value")
        if token.pos_ not in ("NOUN", "PROPN"):
            return None
        if apposed and (named := self.apposed_name(token)):
            return self.of(named)
        if token.lower_ in self._categories and [left.lower_ for left in token.lefts] in (["the"], ["this"]):
            return self._categories[token.lower_]._replace(start=token.idx, end=token.idx + len(token), role="")
        phrase = self.phrase(token)
        return (
            None
            if phrase.text.lower() in _EMPTY
            or _BROKEN.search(phrase.text)
            or not (phrase.text[0].isalnum() or phrase.text[0] in "$£€")
            else phrase
        )

    def subject(self, token: Token) -> Name | None:
        """A bare noun keeps its "of": the "use of a cache" is slow, and not just any "use"."""
        name = self.of(token)
        inner = [noun for of in token.rights if of.lower_ == "of" for noun in of.rights if noun.dep_ == "pobj"]
        if (
            self.name_at(token)
            or token.pos_ != "NOUN"
            or not inner
            or (name and (name.kind != "phrase" or " " in name.text))
        ):
            return name
        ends = [self.of(noun) for noun in (inner[0], *inner[0].conjuncts)]
        if len(ends) > 3 or not all(end and end.kind != "pronoun" for end in ends):
            return None
        texts = (end.text for end in ends if end)
        last = max(end.end for end in ends if end)
        joint = next((word.lower_ for word in inner[0].subtree if word.dep_ == "cc"), "and")
        return Name(
            f"{token.text} of {f' {joint} '.join(texts)}", "phrase", token.idx, max(last, token.idx + 1), role="subject"
        )

    def quality(self, adjective: Token) -> Name | None:
        """The "very old" of "is very old", unless more must follow, as after "able"."""
        if adjective.pos_ != "ADJ" or any(child.dep_ not in ("cc", "conj", "punct") for child in adjective.rights):
            return None
        span = self._doc[adjective.left_edge.i : adjective.i + 1]
        if _is_hyphen(self._doc, span.start - 1) or _is_hyphen(self._doc, span.end):
            return None  # half of a word: what is "non-existent" is not "existent"
        return (
            Name(span.text, "value", span.start_char, span.end_char)
            if len(span) <= 3 and span[0].tag_ != "WRB"
            else None
        )

    def proper_name_at(self, token: Token) -> Name | None:
        return name if (name := self.name_at(token)) and name.kind == "name" else None

    def runs_on(self, triple: Triple) -> bool:
        """Whether a new sentence begins between its ends, in a text that lacks full stops."""
        first, last = sorted((triple.subject.start, triple.object.start))
        at = bisect_right(self._openers, first)
        return at < len(self._openers) and self._openers[at] <= last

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
        span = self._doc[start : noun.i + 1]
        return Name(span.text, "phrase", span.start_char, span.end_char, role="subject" * (noun.dep_ in SUBJECTS))


def _placed(token: Token, kind: NameKind) -> Name:
    return Name(token.text, kind, token.idx, token.idx + len(token), role="subject" * (token.dep_ in SUBJECTS))


def _teller(token: Token) -> Token | None:
    """For the "it" of "Acme said it would pay", Acme."""
    verb = token.head.head
    if token.lower_ != "it" or token.dep_ != "nsubj" or token.head.dep_ != "ccomp" or token.head.pos_ != "VERB":
        return None
    return next((child for child in verb.lefts if child.dep_ == "nsubj"), None) if 0 < token.i - verb.i < 3 else None


def _is_dummy(token: Token) -> bool:
    """The "it" of "it is thought that ..." and of "it is useful to ..."."""
    clauses = ("ccomp", "xcomp", "advcl") if token.head.pos_ == "AUX" else ("ccomp",)
    later = (child for child in token.head.rights if child.dep_ in clauses)
    return token.lower_ == "it" and any(child.dep_ == "ccomp" or child.nbor(-1).tag_ == "TO" for child in later)


def _is_hyphen(doc: Doc, at: int) -> bool:
    """Whether the token at this place joins two parts of a word."""
    return 0 < at < len(doc) and doc[at].text == "-" and not doc[at].whitespace_
