"""Marking the terms of a vocabulary in passages, on top of what any extractor found."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from graphsvc_core.models.encoders.encoder import passage_input
from graphsvc_core.records import Extraction, Mention
from graphsvc_core.text.keys import entity_id, name_key
from graphsvc_core.text.layout import rejoined
from graphsvc_core.text.tokens import words
from graphsvc_core.vocabulary import Term, is_symbol


class Glossary:
    def __init__(self, terms: Sequence[Term]) -> None:
        self._forms: dict[str, list[tuple[str, Term]]] = {}
        self._longest: dict[str, int] = {}  # by first word
        for term in terms:
            for form in (term.name, *term.aliases):
                key = name_key(form)
                self._forms.setdefault(key, []).append((form, term))
                first = key.partition(" ")[0]
                self._longest[first] = max(self._longest.get(first, 0), key.count(" ") + 1)

    def mark(self, title: str, text: str, extraction: Extraction) -> Extraction:
        if not self._forms:
            return extraction
        mentions = {mention.entity: mention for mention in extraction.mentions}
        subjects = {id for id, mention in mentions.items() if mention.about}
        for form, term in self._find(passage_input(title, rejoined(text))):
            id = entity_id(term.name)
            about = entity_id(form) in subjects
            known = mentions.get(id, Mention(id, term.name, "term", about, type="other"))
            mentions[id] = replace(known, label=term.type, about=known.about or (about and known.kind == "term"))
        return replace(extraction, mentions=tuple(sorted(mentions.values())))

    def _find(self, text: str) -> Iterator[tuple[str, Term]]:
        """The longest form at each place."""
        tokens = words(text)
        at = 0
        while at < len(tokens):
            for length in range(min(self._longest.get(tokens[at], 0), len(tokens) - at), 0, -1):
                listed = self._forms.get(" ".join(tokens[at : at + length]), ())
                if found := [(form, term) for form, term in listed if _is_written(form, text)]:
                    yield from found
                    at += length - 1
                    break
            at += 1


def _is_written(form: str, text: str) -> bool:
    return not is_symbol(form) or bool(re.search(rf"(?<![A-Za-z]){form}(?![A-Za-z])", text))
