"""The `parser` extractor: a trained English pipeline finds entities, key phrases and triples."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

from spacy.language import Language
from spacy.tokens import Doc, Span, Token

from graphsvc_ingest.extractors.capitals import MAX_NAME_WORDS, find_names, opens_sentence
from graphsvc_ingest.extractors.markup import placed_in, prose
from graphsvc_ingest.extractors.parsing.clauses import find_triples
from graphsvc_ingest.extractors.parsing.quickening import parse_all
from graphsvc_ingest.extractors.parsing.referents import SUBJECTS, Referents
from graphsvc_ingest.extractors.phrasing import find_aliases, title_in_text
from graphsvc_ingest.extractors.protocol import Findings, Name, Triple, longest
from graphsvc_ingest.extractors.tagging.tagger import Tagger
from graphsvc_ingest.extractors.terms import rare_terms
from graphsvc_ingest.passages import cut_passages

# The parser's memory grows with its input, so a passage that was kept whole is read in pieces.
PIECE_WORDS = 600
_SPACE = re.compile(r"[\s\0]")  # the pipeline takes any but a plain space for a word
_CLAUSE_LABEL = re.compile(r"[\w.]*\d\.\w+\.\w+\.? (?:An?|The|Each|Every|Any) (?=\w)")
VALUE_LABELS = frozenset({"DATE", "TIME", "MONEY", "PERCENT", "QUANTITY", "CARDINAL", "ORDINAL", "DT", "TI", "QT"})
# A span in lower case with one of these labels is an error. Pipelines of other languages have the last five.
TYPES_OF_LABELS = {
    **{"PERSON": "person", "ORG": "organization", "GPE": "place", "LOC": "place", "FAC": "place", "EVENT": "event"},
    **{"PRODUCT": "product", "WORK_OF_ART": "work", "LAW": "document", "NORP": "concept", "LANGUAGE": "concept"},
    **{"PER": "person", "PS": "person", "OG": "organization", "LC": "place", "persName": "person"},
}
_OPENING_PARTS = frozenset({"ADP", "ADV", "AUX", "CCONJ", "INTJ", "PART", "SCONJ"})  # of speech
_EDGE_TAGS = frozenset({"POS", "CC", "IN"})


class ParserExtractor:
    def __init__(self, nlp: Language, tagger: Tagger) -> None:
        self._nlp = nlp
        self._tagger = tagger

    def extract(self, title: str, text: str) -> Findings:
        findings = in_pieces(text, lambda piece: self._read(title, piece, parse(self._nlp, piece)))
        return self._tagger.tagged(text, findings)

    def extract_all(self, passages: Sequence[tuple[str, str]]) -> list[Findings]:
        """The same for each title and text, and sooner."""
        plain = (prose(text) for _, text in passages)
        texts = [own[start:end] for own in plain for start, end in islice(cut_passages(own, PIECE_WORDS), 1)]
        docs = dict(zip(texts, parse_all(self._nlp, [_SPACE.sub(" ", text) for text in texts]), strict=True))

        def read(title: str, piece: str) -> tuple[list[Name], list[Triple]]:
            return self._read(title, piece, docs.get(piece) or parse(self._nlp, piece))

        return [self._tagger.tagged(text, in_pieces(text, partial(read, title))) for title, text in passages]

    def _read(self, title: str, text: str, doc: Doc) -> tuple[list[Name], list[Triple]]:
        tagged = list(_tagged(doc))
        spans = longest([*title_in_text(title, doc.text), *_by_rule(doc, text), *tagged])
        spans = [_described(doc, _without_opener(doc, _without_label(name), title)) for name in spans]
        proper = [name for name in spans if name.kind == "name"]
        referents = Referents(doc, spans)
        whole = {(name.start, name.end) for name in spans}
        inner = [name for name in tagged if name.kind == "name" and (name.start, name.end) not in whole]
        names = [*proper, *inner, *referents.key_phrases(), *rare_terms(doc.text, proper)]
        return names, [*find_aliases(doc.text, proper), *find_triples(doc, referents)]


def in_pieces(text: str, read: Callable[[str], tuple[list[Name], list[Triple]]]) -> Findings:
    plain = prose(text)
    names = list[Name]()
    triples = list[Triple]()
    for start, end in cut_passages(plain, PIECE_WORDS):
        found, stated = read(plain[start:end])
        names += [_shifted(name, start) for name in found]
        triples += [Triple(_shifted(subject, start), said, _shifted(object, start)) for subject, said, object in stated]
    return placed_in(text, plain, names, triples)


def _shifted(name: Name, by: int) -> Name:
    return name._replace(start=name.start + by, end=name.end + by) if by else name


def _without_label(name: Name) -> Name:
    """The Insurer of "A8.7.2 An Insurer must ..."."""
    label = _CLAUSE_LABEL.match(name.text) if name.kind == "name" else None
    return name._replace(text=name.text[label.end() :], start=name.start + label.end()) if label else name


def _without_opener(doc: Doc, name: Name, title: str) -> Name:
    """The Hale of "Otherwise Hale", whose first word has its capital from the sentence's start."""
    span = doc.char_span(name.start, name.end)
    if (
        name.kind != "name"
        or not span
        or len(span) < 2
        or name.text in title
        or not opens_sentence(doc.text, name.start)
    ):
        return name
    if span[0].pos_ not in _OPENING_PARTS or any(token.pos_ != "PROPN" for token in span[1:]):
        return name
    return name._replace(text=span[1:].text, start=span[1].idx)


def _described(doc: Doc, name: Name) -> Name:
    """With the type that the pipeline gives to most of its words, and its role."""
    if name.kind != "name" or not (span := doc.char_span(name.start, name.end, alignment_mode="expand")):
        return name
    [(label, count)] = Counter(token.ent_type_ for token in span).most_common(1)
    label = span[-1].ent_type_ if 2 * count <= len(span) else label
    is_subject = span.root.dep_ in SUBJECTS and not span.root.conjuncts
    return name._replace(type=TYPES_OF_LABELS.get(label, ""), role="subject" * is_subject)


def parse(nlp: Language, text: str) -> Doc:
    return nlp(_SPACE.sub(" ", text))


def _tagged(doc: Doc) -> Iterator[Name]:
    """The pipeline's entities, without the articles, quotes and possessives that it leaves on them."""
    for entity in doc.ents:
        start = entity.start
        end = entity.end
        while start < end and (doc[start].is_punct or doc[start].is_space or doc[start].text in ("the", "a", "an")):
            start += 1
        while start < end and _is_tail(doc[end - 1], entity.label_):
            end -= 1
        span = doc[start:end]
        if not 0 < len(span) <= MAX_NAME_WORDS or any(mark in span.text for mark in '()"'):
            continue
        if entity.label_ in VALUE_LABELS:
            yield Name(span.text, "value", span.start_char, span.end_char)
        elif not (span.text.islower() and entity.label_ in TYPES_OF_LABELS) and not _is_half_of_a_word(span):
            text = span.text[:-1] if span.text.endswith(".") and span.text.count(".") == 1 else span.text
            yield Name(
                text, "name", span.start_char, span.start_char + len(text), TYPES_OF_LABELS.get(entity.label_, "")
            )


def _is_tail(token: Token, label: str) -> bool:
    stray_word = label not in VALUE_LABELS and token.is_lower and token.pos_ in ("ADV", "VERB", "AUX")
    return token.is_punct or token.is_space or token.tag_ in _EDGE_TAGS or stray_word


def _is_half_of_a_word(span: Span) -> bool:
    """Such as "Taylor" in "Coleridge-Taylor", but not "London" in "London-based"."""
    doc = span.doc
    before = doc[max(span.start - 2, 0) : span.start]
    after = doc[span.end : span.end + 2]
    return (before.text.endswith("-") and before.text.istitle()) or (
        after.text.startswith("-") and after.text.istitle()
    )


def _by_rule(doc: Doc, text: str) -> Iterator[Name]:
    """Names that the pipeline may have missed, except words which it knows to be capitalised by position only."""
    for name in find_names(text):
        span = doc.char_span(name.start, name.end, alignment_mode="expand")
        plain_word = name.text.isascii() and name.text.isalpha() and name.text.istitle()
        if span and not (plain_word and span[0].pos_ not in ("PROPN", "X") and opens_sentence(text, name.start)):
            yield name
