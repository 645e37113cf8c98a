"""Putting one passage's mentions and facts together."""

from collections.abc import Callable, Iterable, Mapping

from graphsvc_core.records import Extraction, Fact, Mention, Reference
from graphsvc_core.text.keys import entity_id, spelling_rank
from graphsvc_ingest.extractors.protocol import Name
from graphsvc_ingest.resolution.layout import Claim
from graphsvc_ingest.resolution.names.clusters import Thing
from graphsvc_ingest.resolution.names.forms import key_of

_KIND_RANK = {"name": 0, "value": 1, "phrase": 2}


class Assembly:
    """One mention for each entity, the ends of every fact among them; no fact twice, and none from a thing to itself.

    `document` is what a field is about when it belongs to no row or section.
    """

    def __init__(
        self, thing_of: Callable[[Name], Thing | None], document: Thing | None, misread: Mapping[str, str]
    ) -> None:
        self._thing_of = thing_of
        self._document = document
        self._misread = misread
        self._things: dict[str, Thing] = {}
        self._written: dict[str, dict[str, str]] = {}
        self._about: set[str] = set()
        self._facts: dict[tuple[str, str, str], Fact] = {}
        self._aliases: set[tuple[str, str]] = set()

    def add(self, thing: Thing, written: str = "") -> None:
        known = self._things.get(thing.id, thing)
        self._things[thing.id] = min(known, thing, key=lambda own: (_KIND_RANK[own.kind], spelling_rank(own.name)))
        if written := self._misread.get(key_of(written), written):
            self._written.setdefault(thing.id, {}).setdefault(key_of(written), " ".join(written.split()))

    def add_subjects(self, things: Iterable[Thing | None]) -> None:
        for thing in filter(None, things):
            self.add(thing)
            self._about.add(thing.id)

    def add_names(self, names: Iterable[Name]) -> None:
        """A word that only looked like a name, and a value, count only as the end of a fact."""
        for name in names:
            if (thing := self._thing_of(name)) and (thing.kind == "name" or (name.kind != "name" and _is_key(name))):
                self.add(thing, name.text)

    def add_claims(self, claims: Iterable[Claim], referents: Mapping[int, Thing]) -> None:
        """`referents` are those of the pronouns, by offset."""
        for claim in claims:
            names = claim.subject, claim.object
            subject, object = (
                self._document
                if not name
                else referents.get(name.start)
                if name.kind == "pronoun"
                else self._thing_of(name)
                for name in names
            )
            if subject and object and subject.id != object.id and claim.predicate:
                for thing, name in zip((subject, object), names, strict=True):
                    self.add(thing, name.text if name and name.kind != "pronoun" else "")
                fact = Fact(subject.id, claim.predicate, object.id, *claim.span, claim.origin)
                self._facts.setdefault((subject.id, claim.predicate, object.id), fact)

    def add_aliases(self, names: Iterable[Name]) -> None:
        """Other documents may know the entity only by one of these."""
        for name in names:
            if (thing := self._thing_of(name)) and thing.id in self._things and thing.id != entity_id(name.text):
                self._aliases.add((thing.id, entity_id(name.text)))

    def extraction(self, failure: str | None, references: Iterable[Reference]) -> Extraction:
        mentions = []
        for id, thing in self._things.items():
            forms = self._written.get(id, {})
            written = tuple(forms.values()) if forms.keys() - {key_of(thing.name)} else ()
            mentions.append(
                Mention(id, " ".join(thing.name.split()), thing.kind, id in self._about, "", thing.type, written)
            )
        facts = tuple(sorted(self._facts.values()))
        aliases = tuple(sorted(self._aliases))
        return Extraction(tuple(sorted(mentions)), facts, failure, aliases, tuple(sorted(set(references))))


def _is_key(name: Name) -> bool:
    return name.kind == "phrase" and (" " in name.text or not name.text.isascii())
