"""The ways in which one document writes its names, and what the words around each of them suggest."""

from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache

import regex

from graphsvc_core.text.keys import name_key, spelling_rank
from graphsvc_core.text.tokens import STOP_WORDS
from graphsvc_ingest.extractors.capitals import opens_sentence
from graphsvc_ingest.extractors.protocol import Name

key_of = lru_cache(maxsize=1 << 14)(name_key)

_DETERMINER = regex.compile(
    r"(?r)\b(?:(?P<article>[Tt]he)|(?P<common>[Aa]n?|[Aa]ny|[Ee]ach|[Ee]very|[Aa]ll|[Ss]uch|other))\s$"
)
_PRONOUN_AFTER = regex.compile(
    r"""(?:[\s,]+\p{Ll}+){1,5}?\s(?:(?P<he>his|himself)|(?P<she>herself|her(?=\s\p{Ll}{3})))\b"""
)
_PHRASE_ENDS = regex.compile(
    rf"\s*(?:[^\w\s]|$|\d|\p{{Lu}}|(?:{'|'.join(sorted(STOP_WORDS))}|must|may|shall|under|\w+(?:ed|ing|ly))\b)"
)
_CONTEXT = 7  # characters before a name


@dataclass(slots=True)
class Form:
    """One name, in all its spellings. `signs` counts its determiners, the pronouns after it, and its `inner` uses.

    `tags` are the tagger's verdicts on its type. `stated` is a type that the text or its layout leaves no doubt of.
    """

    key: str
    text: str
    number: int = 0  # in the order of first use
    uses: int = 0
    signs: Counter[str] = field(default_factory=Counter)
    tags: Counter[str] = field(default_factory=Counter)
    stated: str = ""

    def note(self, name: Name, text: str) -> None:
        self.uses += 1
        if name.text != self.text:
            self.text = min(self.text, name.text, key=spelling_rank)
        if name.type:
            self.tags[name.type] += 1
        if name.start < 0 or not opens_sentence(text, name.start):
            self.signs["inner"] += 1
        if name.start >= 0:
            self.signs["placed"] += 1
            determiner = _DETERMINER.search(text, max(name.start - _CONTEXT, 0), name.start)
            # It may belong to a noun after the name: "a DMV office".
            if determiner and (determiner["article"] or _PHRASE_ENDS.match(text, name.end)):
                self.signs[str(determiner.lastgroup)] += 1
            if pronoun := _PRONOUN_AFTER.match(text, name.end):
                self.signs[str(pronoun.lastgroup)] += 1

    def often(self, sign: str, share: float) -> bool:
        return self.signs[sign] >= max(share * self.uses, 1)

    @property
    def gender(self) -> str:
        """By the pronouns that follow it."""
        he = self.signs["he"]
        she = self.signs["she"]
        return "he" if he > 2 * she + 1 else "she" if she > 2 * he + 1 else ""

    @property
    def tag(self) -> str:
        """The type that the tagger gives to at least half of its mentions in the text, if any."""
        leading = min(self.tags, key=lambda tag: (-self.tags[tag], tag), default="")
        return leading if 2 * self.tags[leading] >= self.signs["placed"] else ""
