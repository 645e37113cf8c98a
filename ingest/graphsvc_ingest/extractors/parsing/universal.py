"""The `parser` extractor for any other pipeline: its entities and, if it parses, triples by Universal Dependencies."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from spacy.language import Language
from spacy.tokens import Doc, Token

from graphsvc_ingest.extractors.capitals import MAX_NAME_WORDS, find_names
from graphsvc_ingest.extractors.names import neighbour_triples
from graphsvc_ingest.extractors.parsing.parser import TYPES_OF_LABELS, VALUE_LABELS, in_pieces, parse
from graphsvc_ingest.extractors.phrasing import find_aliases, title_in_text
from graphsvc_ingest.extractors.protocol import Findings, Name, NameKind, Triple, longest
from graphsvc_ingest.extractors.terms import east_asian_names, without_particle

# German's pipelines have labels of their own, which come last in each of these.
_SUBJECTS = ("nsubj", "sb")
_SHARING = ("conj", "oc")  # such a verb has the subject of the one that it depends on
_MARKERS = ("case", "neg", "ng")
_NEGATIONS = frozenset("не 不 没 没有 未 안 못 not no pas non não niet nicht nie".split())  # noqa: SIM905


class UniversalExtractor:
    def __init__(self, nlp: Language) -> None:
        self._nlp = nlp
        self._lock = threading.Lock()  # the segmenters of Chinese, Japanese and Korean are not safe to share

    def extract(self, title: str, text: str) -> Findings:
        return in_pieces(text, partial(self._read, title))

    def _read(self, title: str, text: str) -> tuple[list[Name], list[Triple]]:
        with self._lock:
            doc = parse(self._nlp, text)
        tagged = [*_tagged(doc), *east_asian_names(text)]
        by_rule = [] if self._nlp.lang == "de" else find_names(text)  # German capitalises every noun
        spans = longest([*tagged, *title_in_text(title, text), *by_rule])
        proper = [name for name in spans if name.kind == "name"]
        triples = _clauses(doc, spans) if doc.has_annotation("DEP") else neighbour_triples(text, proper)
        return [name for name in [*spans, *tagged] if name.kind != "value"], [*find_aliases(text, proper), *triples]


def _tagged(doc: Doc) -> Iterator[Name]:
    for entity in doc.ents:
        text = without_particle(entity.text.rstrip(" .,;:。，"))
        if len(text) > 1 and len(entity) <= MAX_NAME_WORDS:
            kind: NameKind = "value" if entity.label_ in VALUE_LABELS else "name"
            yield Name(
                text, kind, entity.start_char, entity.start_char + len(text), TYPES_OF_LABELS.get(entity.label_, "")
            )


def _clauses(doc: Doc, names: Sequence[Name]) -> Iterator[Triple]:
    """Each name that is a verb's subject, with each name among the verb's other dependants."""
    under: dict[Token, list[tuple[Name, Token, bool]]] = defaultdict(list)
    for name in names:
        if span := doc.char_span(name.start, name.end, alignment_mode="expand"):
            branch = span.root
            while not _is_predicate(branch.head):
                branch = branch.head
            if not span.start <= branch.head.i < span.end:
                is_subject = branch.dep_.startswith(_SUBJECTS) and (branch == span.root or span.root.dep_ == "appos")
                under[branch.head].append((name, branch, is_subject))
    for verb, members in under.items():
        has_own = any(child.dep_.startswith(_SUBJECTS) for child in verb.children)
        clause = members if has_own or verb.dep_ not in _SHARING else under.get(verb.head, [])
        subjects = [name for name, _, is_subject in clause if is_subject]
        for name, branch, _ in members:
            if not branch.dep_.startswith(_SUBJECTS):
                said = [verb, *(t for t in verb.children if t.lower_ in _NEGATIONS or t.dep_ in _MARKERS[1:])]
                said += [branch] if branch.pos_ == "ADP" else [t for t in branch.children if t.dep_ in _MARKERS]
                predicate = " ".join(token.text for token in sorted(said, key=lambda token: token.i))
                yield from (Triple(subject, predicate, name) for subject in subjects)


def _is_predicate(token: Token) -> bool:
    return token.pos_ in ("VERB", "AUX") or token.head == token
