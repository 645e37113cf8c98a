"""The `parser` extractor: a trained English pipeline finds entities, key phrases and triples."""

import re
from collections.abc import Iterator

from spacy.language import Language
from spacy.tokens import Doc, Span, Token

from graphsvc_core.records import Extraction
from graphsvc_ingest.extractors.capitals import MAX_NAME_WORDS, find_names, opens_sentence
from graphsvc_ingest.extractors.markup import prose
from graphsvc_ingest.extractors.parsing.clauses import find_triples
from graphsvc_ingest.extractors.parsing.referents import Referents
from graphsvc_ingest.extractors.protocol import Name, Triple, assemble, longest
from graphsvc_ingest.extractors.subjects import find_aliases, find_subjects, title_in_text
from graphsvc_ingest.extractors.terms import rare_terms
from graphsvc_ingest.passages import cut_passages

# The parser's memory grows with its input, so a passage that was kept whole is read in pieces.
PIECE_WORDS = 600
_SPACE = re.compile(r"[\s\0]")  # the pipeline takes any but a plain space for a word
VALUE_LABELS = frozenset({"DATE", "TIME", "MONEY", "PERCENT", "QUANTITY", "CARDINAL", "ORDINAL", "DT", "TI", "QT"})
# The other labels of spaCy's own English pipelines. With these, a span in lower case is an error.
_PROPER_LABELS = frozenset("PERSON NORP FAC ORG GPE LOC PRODUCT EVENT WORK_OF_ART LAW LANGUAGE".split())  # noqa: SIM905
_EDGE_TAGS = frozenset({"POS", "CC", "IN"})


class ParserExtractor:
    def __init__(self, nlp: Language) -> None:
        self._nlp = nlp

    def extract(self, title: str, text: str) -> Extraction:
        text = prose(text)
        subjects: list[Name] | None = None
        names: list[Name] = []
        triples: list[Triple] = []
        for start, end in cut_passages(text, PIECE_WORDS):
            doc = parse(self._nlp, text[start:end])
            tagged = list(_tagged(doc))
            spans = longest([*title_in_text(title, doc.text), *_by_rule(doc, text[start:end]), *tagged])
            proper = [name for name in spans if name.kind == "name"]
            if subjects is None:
                subjects = find_subjects(title, text[start:end], proper)
            aliases = list(find_aliases(doc.text, subjects, proper))
            full_names = {alias.object for alias in aliases if alias.subject == subjects[0]} if subjects else set()
            referents = Referents(doc, spans, subjects[0] if subjects else None, full_names)
            triples += [*aliases, *find_triples(doc, referents)]
            names += [
                name for name in [*proper, *tagged] if name.kind == "name" and not referents.shortens_subject(name)
            ]
            names += [*referents.key_phrases(), *rare_terms(doc.text, proper)]
        return assemble(find_subjects(title, "", []) if subjects is None else subjects, names, triples)


def parse(nlp: Language, text: str) -> Doc:
    """One text per call: within a batch, a parse can shift with the texts around it."""
    return nlp(_SPACE.sub(" ", text))


def _tagged(doc: Doc) -> Iterator[Name]:
    """The pipeline's entities, without the articles, quotes and possessives that it leaves on them."""
    for entity in doc.ents:
        start, end = entity.start, entity.end
        while start < end and (doc[start].is_punct or doc[start].is_space or doc[start].text in ("the", "a", "an")):
            start += 1
        while start < end and _is_tail(doc[end - 1], entity.label_):
            end -= 1
        span = doc[start:end]
        if not 0 < len(span) <= MAX_NAME_WORDS or any(mark in span.text for mark in '()"'):
            continue
        if entity.label_ in VALUE_LABELS:
            yield Name(span.text, "value", span.start_char, span.end_char)
        elif not (span.text.islower() and entity.label_ in _PROPER_LABELS) and not _is_half_of_a_word(span):
            text = span.text[:-1] if span.text.endswith(".") and span.text.count(".") == 1 else span.text
            yield Name(text, "name", span.start_char, span.start_char + len(text))


def _is_tail(token: Token, label: str) -> bool:
    stray_word = label not in VALUE_LABELS and token.is_lower and token.pos_ in ("ADV", "VERB", "AUX")
    return token.is_punct or token.is_space or token.tag_ in _EDGE_TAGS or stray_word


def _is_half_of_a_word(span: Span) -> bool:
    """Such as "Taylor" in "Coleridge-Taylor", but not "London" in "London-based"."""
    doc = span.doc
    before, after = doc[max(span.start - 2, 0) : span.start], doc[span.end : span.end + 2]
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
