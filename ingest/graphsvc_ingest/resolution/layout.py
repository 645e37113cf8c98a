"""The names and facts that a document's layout gives to each of its passages, whatever the extractor found."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import regex

from graphsvc_core.metadata import folded
from graphsvc_core.records import Document, FactOrigin, Link, Passage
from graphsvc_core.references import DOCUMENT_NOUNS
from graphsvc_core.text.tokens import words
from graphsvc_ingest.english import is_common
from graphsvc_ingest.extractors.protocol import Name
from graphsvc_ingest.resolution.names.forms import key_of
from graphsvc_ingest.resolution.names.words import is_ordinary
from graphsvc_ingest.resolution.structure.clauses import find_clauses
from graphsvc_ingest.resolution.structure.fields import field_values, metadata_fields, predicate_of
from graphsvc_ingest.resolution.structure.joined_names import find_joined_names
from graphsvc_ingest.resolution.structure.lines import Cell, Line, find_lines
from graphsvc_ingest.resolution.structure.rosters import Listed, find_listed
from graphsvc_ingest.resolution.structure.short_names import CODE, own_short_name, short_name_at
from graphsvc_ingest.resolution.structure.speakers import Turn, find_turns, is_remark, is_role

_NUMBERING = regex.compile(r"^(?:\d[\d.]*[.)]?|[IVX]+\.)\s+")
_CAPITALISED = regex.compile(r"\p{Lu}[\p{L}\d\-]+(?:\s\p{Lu}[\p{L}\d\-]+){0,3}")
_MOST_HEADING_WORDS = 8

_Row = TypeVar("_Row", bound=tuple)  # type: ignore[type-arg]


class Claim(NamedTuple):
    """A triple, and the span of its sentence. `subject` is `None` if it is the document."""

    subject: Name | None
    predicate: str
    object: Name
    span: tuple[int, int]
    origin: FactOrigin = "text"


@dataclass(slots=True)
class LaidOut:
    """Offsets are the passage's own. `labels` are the keys of fields and the openings of turns, which name nothing."""

    names: list[Name] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    labels: list[tuple[int, int]] = field(default_factory=list)
    fields: list[tuple[int, int]] = field(default_factory=list)
    speakers: list[tuple[int, int]] = field(default_factory=list)  # the labels that open turns
    listed: list[tuple[int, int]] = field(default_factory=list)  # the entries of lists of people
    handles: list[tuple[Name, Name]] = field(default_factory=list)  # each with the name of its bearer

    def add_listed(self, person: Listed, passage_start: int) -> None:
        name = Name(person.name, "name", person.start - passage_start, person.end - passage_start, "person")
        self.names.append(name)
        self.listed.append((name.start, person.last - passage_start))
        self.labels.append((name.end, person.last - passage_start))  # a role or an employer is no part of the name
        if person.handle:
            start = person.handle_start - passage_start
            handle = Name(person.handle, "name", start, start + len(person.handle))
            self.names.append(handle)
            self.handles.append((handle, name))

    def runs_through_speaker(self, subject: Name, object: Name) -> bool:
        """Whether a parser has taken a speaker's label for a part of the sentence that has these two."""
        first, last = sorted((subject.start, object.start))
        at = bisect_right(self.speakers, last, key=lambda span: span[0]) - 1
        return first >= 0 and at >= 0 and first < self.speakers[at][1]

    def is_label(self, name: Name) -> bool:
        return _covers(self.labels, name.start)

    def is_listed(self, name: Name) -> bool:
        return _covers(self.listed, name.start)

    def is_field(self, span: tuple[int, int]) -> bool:
        return _covers(self.fields, span[0])


class Layout:
    """`stated` has the types that the layout leaves no doubt of, and `local` the names that hold only here."""

    def __init__(self, document: Document) -> None:
        self._document = document
        text = document.text
        self._keys = set(map(folded, document.metadata))
        # The text still has the fields that `update` has changed or unset, but they no longer hold.
        self._withdrawn = self._keys.intersection(map(folded, document.overlay))
        self.short_name = own_short_name(document)
        self.listed = find_listed(text)
        self.turns = find_turns(document, self.listed)
        spoken = [(turn.start, turn.opens) for turn in self.turns if turn.opens]
        self.lines = [line for line in find_lines(text) if not _covers(spoken, line.start)]
        clauses = list(find_clauses(text))
        self._clauses = sorted((clause.start, clause.name) for clause in clauses)
        self._cited = sorted((*span, clause.name) for clause in clauses for span in clause.cited)
        self._joined = find_joined_names(document)
        self.stated = {key_of(turn.speaker): "person" for turn in self.turns}
        self.stated |= {key_of(person.name): "person" for person in self.listed}
        self.stated |= {key_of(clause.name): "document" for clause in clauses}
        self.local = {key_of(who) for who in {turn.speaker for turn in self.turns} if is_role(who)}
        self.local |= {key_of(clause.name) for clause in clauses}

    def within(self, passage: Passage) -> LaidOut:
        found = LaidOut()
        at = passage.start
        if passage.summary:
            return found
        for turn in _between(self.turns, passage):
            if turn.opens:
                found.names.append(Name(turn.speaker, "name", turn.label[0] - at, turn.label[1] - at))
                found.labels.append((turn.start - at, turn.opens - at))
                found.speakers.append((turn.start - at, turn.opens - at))
        for person in _between(self.listed, passage):
            if person.last <= passage.end:
                found.add_listed(person, at)
        for line in _between(self.lines, passage):
            if not line.cells:
                found.labels.append((line.start - at, line.end - at))
            elif line.end <= passage.end and (claims := list(self._claims(line, at))):
                found.claims += claims
                found.names += [end for c in claims for end in (c.subject, c.object) if end and end.start >= 0]
                found.fields += [(line.start - at, line.end - at)] * (len(claims) >= len(line.cells) - 1)
                starts = [line.start, *(cell.end for cell in line.cells)]
                found.labels += [(start - at, cell.start - at) for start, cell in zip(starts, line.cells, strict=False)]
        found.names += [Name(name, "name", start - at, end - at) for start, end, name in _between(self._cited, passage)]
        joined = (row for row in _between(self._joined, passage) if row[1] <= passage.end)
        found.names += [Name(name, "name", start - at, end - at) for start, end, name in joined]
        found.names += self._codes(passage.text)
        found.names += self._linked_names(passage)
        found.labels.sort()
        return found

    def links_in(self, start: int, end: int) -> list[Link]:
        """Return the links that begin in a span of the document, with offsets that count from its start."""
        links = self._document.links
        first, last = (bisect_left(links, at, key=lambda link: link.start) for at in (start, end))
        return [Link(link.start - start, min(link.end, end) - start, link.target) for link in links[first:last]]

    def clauses_in(self, passage: Passage) -> list[str]:
        return [name for _, name in _between(self._clauses, passage)]

    def fields_in(self, passage: Passage) -> list[Cell]:
        """Those of the document itself, and not of a table's row."""
        return self._holding([line.cells[0] for line in _between(self.lines, passage) if len(line.cells) == 1])

    def is_itself(self, name: Name, text: str) -> bool:
        """As "this decision" is in ADR 3."""
        short = self.short_name
        noun = name.text.lower()
        is_pointed_at = name.start >= 5 and text[name.start - 5 : name.start].lower() == "this "
        return bool(short and short.is_written and is_pointed_at and (noun == short.series or noun in DOCUMENT_NOUNS))

    def speaker_at(self, offset: int) -> Turn | None:
        at = bisect_right(self.turns, offset, key=lambda turn: turn.start) - 1
        return self.turns[at] if at >= 0 and offset < self.turns[at].end else None

    def metadata_claims(self) -> Iterator[Claim]:
        """Of the fields that the text does not repeat."""
        written = {predicate_of(cell.key) for line in self.lines[:8] for cell in line.cells}
        for key, value in metadata_fields(self._document.fields):
            if (predicate := predicate_of(key)) and predicate not in written:
                yield from (Claim(None, predicate, name, (0, 0), "field") for name in field_values(key, value))

    def _claims(self, line: Line, at: int) -> Iterator[Claim]:
        cells = line.cells
        document = self._document
        if len(cells) == 1 and is_remark(cells[0].key, document.text[cells[0].start : cells[0].end]):
            return
        # A record's other cells follow its text as one line. They are about the record, if that has a name.
        is_record = folded(cells[0].key) in self._keys and bool(document.title or self.short_name)
        if len(cells) == 1 or is_record or (self.short_name and self._is_own(cells[0])):
            subject = None if is_record else self._section(line.heading)
            cells = self._holding(cells)
        else:
            first = next((cell for cell in cells if not document.text[cell.start : cell.end].isdigit()), cells[0])
            if len(subjects := self._values(first._replace(key=""), at)) != 1:
                return
            subject = subjects[0]
            # In a record with no name, the first cell stands for the record.
            others = [cell for cell in cells if cell != first]
            cells = self._holding(others) if self._holding([first]) else []
            subject = subject._replace(kind="phrase") if subject.kind == "value" and subject.text.isalpha() else subject
        for cell in cells:
            for value in self._values(cell, at) if cell.key else ():
                yield Claim(subject, predicate_of(cell.key), value, (line.start - at, line.end - at), "field")

    def _holding(self, cells: list[Cell]) -> list[Cell]:
        return [cell for cell in cells if folded(cell.key) not in self._withdrawn]

    def _values(self, cell: Cell, at: int) -> list[Name]:
        first, last = (bisect_left(self.listed, end, key=lambda person: person.start) for end in (cell.start, cell.end))
        listed = self.listed[first:last]
        if any(person.handle for person in listed):
            return [Name(person.name, "name", person.start - at, person.end - at, "person") for person in listed]
        return field_values(cell.key, self._document.text[cell.start : cell.end], cell.start - at)

    def _is_own(self, cell: Cell) -> bool:
        match = CODE.fullmatch(self._document.text, cell.start, cell.end)
        return bool(match and (name := short_name_at(match)) and self.short_name and name[:2] == self.short_name[:2])

    def _section(self, heading: str) -> Name | None:
        """`None` for the title, and for a heading such as "Details" that names nothing."""
        heading = _NUMBERING.sub("", heading).strip()
        if (match := CODE.match(heading)) and match["series"].isupper() and (code := short_name_at(match)):
            return Name(code.text)
        parts = words(heading)
        if key_of(heading) == key_of(self._document.heading) or not 0 < len(parts) <= _MOST_HEADING_WORDS:
            return None
        if all(map(is_ordinary, parts)):
            if len(parts) == 1:
                return None
            self.local.add(key_of(heading))
        return Name(heading)

    def _linked_names(self, passage: Passage) -> Iterator[Name]:
        """The labels of links that are written as names, unless they are everyday words such as "Read More"."""
        for start, end, _ in self.links_in(passage.start, passage.end):
            label = passage.text[start:end]
            if _CAPITALISED.fullmatch(label) and not all(is_common(word) or is_ordinary(word) for word in words(label)):
                yield Name(" ".join(label.split()), "name", start, end)

    def _codes(self, text: str) -> Iterator[Name]:
        for match in CODE.finditer(text):
            is_sibling = (
                self.short_name and self.short_name.is_written and match["series"].lower() == self.short_name.series
            )
            if (is_sibling or (match["series"].isupper() and match["gap"])) and (code := short_name_at(match)):
                if is_sibling:
                    self.stated[key_of(code.text)] = "document"
                yield Name(code.text, "name", *match.span())


def _between(rows: Sequence[_Row], passage: Passage) -> Sequence[_Row]:
    """Of rows that are sorted by their first field, an offset."""
    first, last = (bisect_left(rows, at, key=lambda row: row[0]) for at in (passage.start, passage.end))
    return rows[first:last] if not passage.summary else []


def _covers(spans: list[tuple[int, int]], offset: int) -> bool:
    at = bisect_right(spans, offset, key=lambda span: span[0]) - 1
    return at >= 0 and offset < spans[at][1]
