"""The `names` extractor: rules alone, so it needs no download."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

import regex

from graphsvc_core.records import Extraction
from graphsvc_core.text.sentences import sentence_starts
from graphsvc_ingest.extractors.capitals import find_names
from graphsvc_ingest.extractors.markup import prose
from graphsvc_ingest.extractors.protocol import Name, Triple, assemble, longest
from graphsvc_ingest.extractors.subjects import find_aliases, find_subjects, title_in_text
from graphsvc_ingest.extractors.terms import east_asian_names, rare_terms

# Up to six words, and no punctuation, between two names are taken to say how they relate.
_RELATION = regex.compile(r"(?:,(?=\s(?:the|an?|who|which)\s))?\s((?:\p{Ll}+\s){1,6})")
_PRONOUN = regex.compile(r"(?:He|She|It|They)(?=\s)")
_DOUBT = regex.compile(r"(?r)\b(?:[Ii]f|[Uu]nless|[Ww]hether|den(?:y|ie[ds])|[Rr]umou?r\w*)\b")
_FILLERS = frozenset({"the", "a", "an", "who", "which"})


class NamesExtractor:
    """Capitalised runs and rare terms are entities; the few words between two of them are a fact's predicate."""

    def extract(self, title: str, text: str) -> Extraction:
        text = prose(text)
        found = longest([*title_in_text(title, text), *find_names(text), *east_asian_names(text)])
        names = [name for name in found if name.kind == "name"]
        subjects = find_subjects(title, text, names)
        terms = list(rare_terms(text, names))
        triples = [*find_aliases(text, subjects, names), *neighbour_triples(text, subjects, longest([*names, *terms]))]
        return assemble(subjects, [*found, *terms], triples)


def neighbour_triples(text: str, subjects: list[Name], names: list[Name]) -> Iterator[Triple]:
    starts = [0, *sentence_starts(text)]
    pronouns = [
        subject._replace(start=match.start(), end=match.end())
        for start in starts
        if (match := _PRONOUN.match(text, start))
        for subject in subjects[:1]
    ]
    for first, second in pairwise(sorted([*names, *pronouns], key=lambda name: name.start)):
        between = _RELATION.fullmatch(text, first.end, max(second.start, first.end))
        same_sentence = bisect_right(starts, first.start) == bisect_right(starts, second.start)
        doubted = _DOUBT.search(text, starts[bisect_right(starts, first.start) - 1], second.start) if between else None
        if between and same_sentence and not doubted and (said := between[1].split())[0] not in ("and", "or"):
            predicate = [word for word in said if word not in _FILLERS]
            if predicate:
                yield Triple(first, " ".join(predicate), second)
