"""The keys that a document answers to, and those by which its links, fields and sentences refer to others."""

import posixpath
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

import regex

from graphsvc_core.records import Document, Link, Reference
from graphsvc_core.references import DOCUMENT_NOUNS, IS
from graphsvc_core.text.keys import digest, name_key
from graphsvc_core.text.sentences import Sentences
from graphsvc_ingest.resolution.structure.short_names import CODE, ShortName, short_name_at

_REPLACES = "replac|super[sc]ed|obsolet|revok|repeal"
_AMENDS = "amend"
_REQUIRES = "requir|depend|build|extend"
_VERB = rf"(?:(?P<replaces>{_REPLACES})|(?P<amends>{_AMENDS})|(?P<requires>{_REQUIRES}))"
_FIELD = regex.compile(rf"(?i){_VERB}(?:e?s|ed(?P<by>[-_ ]?by))(?:[-_ ]?(?:up)?on)?|see[-_ ]also|related|references?")
_STATES = regex.compile(rf"(?i)\b{_VERB}(?:e?s(?:\s(?:up)?on)?|ed(?P<by>[-\s]by))\b\**:?\**\s")
_ADVERBS = r"(?:(?:is|was|has\sbeen|hereby|also|now|therefore|thus|since|\w+ly|\w+s\sand|\w+ed\sand)\s+){0,3}"
# "... replaces A and requires B"
_EARLIER = rf"(?:{_ADVERBS}(?:{_REPLACES}|{_AMENDS}|{_REQUIRES})\w*\s[^.;\n]{{1,120}}?\sand\s)?"
_LINK = regex.compile(
    r"\[[^\[\]\n]{0,200}\]\(<?(?P<path>[^()<>\n#?]{1,300})[^()\n]{0,200}\)|\[\[(?P<title>[^\[\]|#\n]{1,200})"
)
_TITLE = regex.compile(
    r"""(?:the\s)?["“*\[]*(?P<title>[\p{Lu}\d][\w'’\-]*(?:\s(?:(?:of|and|for|on|to|the)\s){0,2}[\p{Lu}\d][\w'’\-]*){0,11})"""
)
_DATE_IN_NAME = regex.compile(r"^(?:19|20)\d\d\s|\s(?:of\s(?:\p{Lu}\w+\s)?\d|(?:19|20)\d\d\b).*")
# "Second amendment to the Harbour Lease", as a title; and "Clause 4 of the Harbour Lease is deleted".
_AMENDMENT_OF = regex.compile(r"(?i)\b(?:amendment|addendum|variation|rider)\b[^\n]{0,30}?\s(?:to|of)\s")
_PART_OF = regex.compile(r"(?i)(?:\b(?:clause|section|article|paragraph|rule)s?\s|§\s?)\d[\d.()a-z]{0,12}\sof\s")
_CHANGES = regex.compile(
    rf"(?i)\b(?:is|are|be|this\s\w+)\s(?:\w+\s)?(?:{_REPLACES}|{_AMENDS}|delet|var[iy]|chang|modifi|substitut)"
    r"|\b(?:now\sreads|shall\sread)"
)
_LISTED = regex.compile(r"""(?:[\s,;*"“”\[\]]|\([^()\n]*\)|\b(?:and|the|both|earlier|previous|old|former)\b)*""")
_ITEM = regex.compile(r"[^,;]+")
_EXTENSION = regex.compile(r"\.[A-Za-z]{2,5}$")
# These number the parts of one thing, so "Chapter 3" leads only to a file in the same folder.
_PARTS = frozenset("appendix chapter day figure image img item lesson page part scan section slide step table".split())  # noqa: SIM905


class Referrer:
    def __init__(self, document: Document, own: ShortName | None) -> None:
        self._document = document
        self._own = own
        self._folder = posixpath.dirname(document.id)
        nouns = "|".join([*sorted(DOCUMENT_NOUNS), *([own.series] if own else [])])
        names = [document.heading, *([own.text] if own else [])]
        spelt = "|".join(r"\W*0*".join(map(regex.escape, regex.findall(r"\w+", name))) for name in names if name)
        itself = rf"\b(?:th(?:is|ese)\s(?:\w+\s){{0,2}}(?:{nouns})s?|this|{spelt or 'this'})\W{{0,3}}\s"
        self._patterns = itself, rf"(?:^\W*(?:status\W+)?|(?:^|[,;:(]\s*)it\s|{itself}){_EARLIER}{_ADVERBS}$"

    def claims(self) -> list[Reference]:
        """The keys that the document answers to, and what its title says that it amends."""
        keys = [_id_key(self._document.id), _title_key(self._document.heading)]
        keys += [self._short_key(self._own)] if self._own else []
        claimed = [Reference(key, IS) for key in keys if key]
        title = self._document.heading
        if amendment := _AMENDMENT_OF.search(title):
            claimed += self._amended(title, amendment.end(), len(title), sorted(self._targets(title, ())))
        return claimed

    def in_field(self, key: str, value: str, links: Sequence[Link] = ()) -> list[Reference]:
        """`replaces: 386` means the 386 of this document's own series. `links` are those in the value."""
        if not (field := _FIELD.fullmatch(key.strip())):
            return self.in_text(value, Sentences(value), links)
        keys = [target for _, _, target in self._targets(value, links)]
        for item in (match[0].strip(" \"'[]") for match in _ITEM.finditer(value)) if not keys else ():
            keys += [_title_key(item), _id_key(posixpath.join(self._folder, item))]
            if self._own and regex.fullmatch(r"#?[0-9]{1,7}", item):
                keys.append(self._short_key(self._own._replace(number=int(item.lstrip("#")))))
        return [Reference(key, _relation(field), bool(field["by"])) for key in keys if key]

    def in_text(self, text: str, sentences: Sentences, links: Sequence[Link]) -> list[Reference]:
        targets = sorted(self._targets(text, links))
        found = dict[str, Reference]()
        for verb in _STATES.finditer(text):
            start, end = sentences.span(*verb.span())
            if text[start:end].endswith("?") or regex.search(
                r"(?i)\b(?:if|whether|unless)\b", text[start : verb.start()]
            ):
                continue
            relation = _relation(verb)
            is_passive = bool(verb["by"])
            if regex.search(self._patterns[1], text[max(start, verb.start() - 300) : verb.start()], regex.I):
                keys = list(_listed_from(text, verb.end(), [each for each in targets if verb.end() <= each[0] < end]))
                title = _TITLE.match(text, verb.end(), end)
                keys = keys or _title_keys(title["title"] if title else text[verb.end() : min(end, verb.end() + 200)])
                found |= {key: Reference(key, relation, is_passive) for key in keys if key}
            elif is_passive and regex.match(self._patterns[0], f"{text[verb.end() : verb.end() + 300]} ", regex.I):
                before = [key for at, _, key in targets if start <= at < verb.start()]  # "X is replaced by this one"
                if not regex.search(r"\b(?:not|never|would|could|may|might)\b", text[start : verb.start()]):
                    found |= {key: Reference(key, relation) for key in before}
        for part in _PART_OF.finditer(text):
            start, end = sentences.span(*part.span())
            if _CHANGES.search(text, start, end):
                found |= {each.key: each for each in self._amended(text, part.end(), end, targets)}
        return [*found.values(), *(Reference(key, "cites") for _, _, key in targets if key not in found)]

    def _amended(self, text: str, start: int, end: int, targets: list[tuple[int, int, str]]) -> list[Reference]:
        """Return the references to the document whose name begins at `start`."""
        keys = list(_listed_from(text, start, [each for each in targets if start <= each[0] < end]))
        if not keys and (title := _TITLE.match(text, start, end)):
            keys = _title_keys(title["title"])
        return [Reference(key, "amends") for key in dict.fromkeys(keys) if key]

    def _targets(self, text: str, links: Sequence[Link]) -> Iterator[tuple[int, int, str]]:
        """Each link and short name, after its span. The links are those given, and any that the text spells out."""
        for start, end, target in links:
            path = target.partition("#")[0].partition("?")[0]
            if path and ":" not in path:
                yield start, end, _id_key(posixpath.join(self._folder, path))
        for link in _LINK.finditer(text) if "](" in text or "[[" in text else ():
            if link["title"]:
                yield *link.span(), _title_key(link["title"])
            elif ":" not in (path := unquote(link["path"].partition(' "')[0].strip())):
                yield *link.span(), _id_key(posixpath.join(self._folder, path))
        for match in CODE.finditer(text):
            if (match["gap"] == "-" or not match["series"].islower()) and (name := short_name_at(match)):
                yield *match.span(), self._short_key(name)

    def _short_key(self, name: ShortName) -> str:
        return digest("short name", name.series, name.number, self._folder * (name.series in _PARTS))


def _listed_from(text: str, start: int, targets: list[tuple[int, int, str]]) -> Iterator[str]:
    """The targets that follow at once, as in "replaces ADR 2 and ADR 3"."""
    for at, end, key in targets:
        if at > start and not _LISTED.fullmatch(text, start, at):
            return
        start = max(start, end)
        yield key


def _relation(match: regex.Match[str]) -> str:
    return next((relation for relation in ("replaces", "amends", "requires") if match[relation]), "cites")


def _id_key(id: str) -> str:
    """Without an extension, for a site's links say .html where its files are .md."""
    return digest("id", _EXTENSION.sub("", posixpath.normpath(id)))


def _title_keys(name: str) -> list[str]:
    """Return the keys of a name with and without its date, as in "Harbour Lease of 2 May" or "2021 Harbour Lease"."""
    return [_title_key(name), _title_key(_DATE_IN_NAME.sub("", name))]


def _title_key(title: str) -> str:
    return digest("title", key) if (key := name_key(title)) else ""
