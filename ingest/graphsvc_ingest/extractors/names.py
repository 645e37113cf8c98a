"""The `names` extractor: rules find the names, so it needs no spaCy pipeline."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

import regex

from graphsvc_core.text.sentences import sentence_starts
from graphsvc_ingest.extractors.capitals import find_names
from graphsvc_ingest.extractors.markup import placed_in, prose
from graphsvc_ingest.extractors.phrasing import find_aliases, title_in_text
from graphsvc_ingest.extractors.protocol import Findings, Name, Triple, longest
from graphsvc_ingest.extractors.tagging.tagger import Tagger
from graphsvc_ingest.extractors.terms import east_asian_names, rare_terms

# Up to six words, and no punctuation, between two names are taken to say how they relate.
_RELATION = regex.compile(r"(?:,(?=\s(?:the|an?|who|which)\s))?\s((?:\p{Ll}+\s){1,6})")
_PRONOUN = regex.compile(r"\b(?:[Hh]e|[Ss]he|It|They|I)(?=\s\p{Ll})")
_VERB_FOLLOWS = regex.compile(r" (?!and |or )\p{Ll}")
# Words between two names that only join them, or that open a clause about the second.
_NO_RELATION = regex.compile(
    r"""(?:and|or|but|to|with|from|for|at|on|by|as|than)\b.*
      | .*\b(?:that|said|says|thinks?|thought|believe[sd]?|hope[sd]?|wish(?:e[sd])?
             |if|whether|when|because|and|but)\s""",
    regex.X | regex.S,
)
_FILLERS = frozenset({"the", "a", "an", "who", "which"})


class NamesExtractor:
    """Capitalised runs and rare terms are entities; the few words between two of them are a fact's predicate."""

    def __init__(self, tagger: Tagger) -> None:
        self._tagger = tagger

    def extract(self, title: str, text: str) -> Findings:
        plain = prose(text)
        found = longest([*title_in_text(title, plain), *find_names(plain), *east_asian_names(plain)])
        opening = {0, *sentence_starts(plain)}
        found = [_with_role(name, plain) if name.start in opening else name for name in found]
        names = [name for name in found if name.kind == "name"]
        terms = list(rare_terms(plain, names))
        triples = [*find_aliases(plain, names), *neighbour_triples(plain, longest([*names, *terms]))]
        return self._tagger.tagged(text, placed_in(text, plain, [*found, *terms], triples))


def _with_role(opening: Name, text: str) -> Name:
    return opening._replace(role="subject") if _VERB_FOLLOWS.match(text, opening.end) else opening


def neighbour_triples(text: str, names: list[Name]) -> Iterator[Triple]:
    starts = sentence_starts(text)
    pronouns = [Name(match[0], "pronoun", *match.span()) for match in _PRONOUN.finditer(text)]
    for first, second in pairwise(longest([*names, *pronouns])):
        between = _RELATION.fullmatch(text, first.end, second.start)
        same_sentence = bisect_right(starts, first.start) == bisect_right(starts, second.start)
        if between and same_sentence and second.kind != "pronoun" and not _NO_RELATION.fullmatch(between[1]):
            predicate = [word for word in between[1].split() if word not in _FILLERS]
            if predicate:
                yield Triple(first, " ".join(predicate), second)
