"""Which names of one document are one person's. A short name joins a fuller one only if nobody else could be meant."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from graphsvc_ingest.resolution.names.forms import Form
from graphsvc_ingest.resolution.names.given_names import formal_names, gender_of, is_given_name
from graphsvc_ingest.resolution.names.people import (
    PersonalName,
    full_names_agree,
    honorifics_agree,
    personal_name,
)
from graphsvc_ingest.resolution.names.words import is_ordinary

_MOST_NAMESAKES = 50  # past so many, a surname is surely ambiguous, and its bearers are not compared


@dataclass(slots=True, eq=False)
class Person:
    """`members` begin with the fullest. A woman who `has_husbands_name` is Mrs. John Hale, and never John."""

    members: list[tuple[Form, PersonalName]] = field(default_factory=list)
    has_husbands_name: bool = False

    @property
    def name(self) -> str:
        form, name = self.members[0]
        return name.plain if name.is_full and not self.has_husbands_name else form.text

    @property
    def gender(self) -> str:
        name, titled = self.members[0][1], (name.gender for _, name in self.members)
        used = (form.gender for form, _ in self.members)
        return next(filter(None, chain(titled, [gender_of(name.parts[0])], used)), "")

    def admits(self, other: PersonalName) -> bool:
        return all(honorifics_agree(name, other) for _, name in self.members) and (
            {self.gender, other.gender} != {"he", "she"}
        )


Apart = Callable[[Form, Form], bool]
Split = Callable[[str, str], bool]


def find_persons(
    forms: Sequence[Form],
    types: Mapping[str, str],
    apart: Apart,
    is_split: Split,
    subject: str,
) -> list[Person]:
    """`apart` says which two forms the text or the user tells apart, and `is_split` which two keys the user does.

    `subject` is the key of the document's subject.
    """
    named = [(form, name) for form in forms if (name := personal_name(form.text)) and _may_be(form, name, types)]
    named.sort(key=lambda pair: (-len(pair[1].parts), -len(pair[1].parts[0]), -pair[0].uses, pair[0].key))
    cast = _Cast(apart, is_split, subject)
    others = {name.parts: name.gender or form.gender for form, name in named if name.honorific != "mrs"}
    for form, name in named:
        if name.is_full:
            is_wife = (gender_of(name.parts[0]) or others.get(name.parts, "he")) == "he" and name.honorific == "mrs"
            cast.add_full(form, name, has_husbands_name=is_wife)
    cast.add_titled([(form, name) for form, name in named if not name.is_full and name.honorific])
    bare = [(form, name) for form, name in named if not name.is_full and not name.honorific]
    for form, name in sorted(bare, key=lambda pair: (bool(formal_names(pair[1].parts[0])), -len(pair[1].parts[0]))):
        cast.add_bare(form, name, is_person=types[form.key] == "person")
    return [
        person
        for person in cast.persons
        if len(person.members) > 1 or any(types[form.key] == "person" for form, _ in person.members)
    ]


def _may_be(form: Form, name: PersonalName, types: Mapping[str, str]) -> bool:
    """The tagger's verdict on one word is weaker than a bearer in the same document, unless it says a place."""
    if name.is_full and form.uses == 1 and not name.honorific and types.get(name.parts[0]) == "place":
        return False  # "In London Ada met ..."
    if (type := types[form.key]) == "person":
        return True
    if form.stated or name.honorific or form.often("article", 0.4):
        return False
    if name.is_full:
        return type == "other" and not any(map(is_ordinary, name.parts))
    return type != "place" and not form.often("common", 0.3)


class _Cast:
    def __init__(self, apart: Apart, is_split: Split, subject: str) -> None:
        self.persons: list[Person] = []
        self._apart = apart
        self._subject = subject
        self._is_split = is_split
        self._by_surname = defaultdict[str, list[Person]](list)
        self._by_given = defaultdict[str, list[Person]](list)

    def add_full(self, form: Form, name: PersonalName, *, has_husbands_name: bool) -> None:
        fitting = [
            person
            for person in self._free(form, self._by_surname[name.parts[-1]])
            if person.has_husbands_name == has_husbands_name
            and all(full_names_agree(name, other) for _, other in person.members)
        ]
        person = fitting[0] if len(fitting) == 1 else self._new(has_husbands_name=has_husbands_name)
        person.members.append((form, name))
        if len(fitting) < 2:  # "J. Hale", between John and Jane, is no third candidate for "Hale"
            _list(self._by_surname[name.parts[-1]], person)
            if not has_husbands_name:
                _list(self._by_given[name.parts[0]], person)

    def add_titled(self, titled: list[tuple[Form, PersonalName]]) -> None:
        """Mr. and Dr. Hale may each be John Hale, but not both; so then neither is."""
        choices = {form.key: self._for_titled(form, name) for form, name in titled}
        rivals = defaultdict[Person, list[PersonalName]](list)
        for form, name in titled:
            for person in choices[form.key]:
                rivals[person] += [name] * (name.parts[0] == person.members[0][1].parts[-1])
        alone = defaultdict[str, list[Person]](list)
        for form, name in titled:
            fitting = choices[form.key]
            if len(fitting) == 1 and all(honorifics_agree(name, other) for other in rivals[fitting[0]]):
                person = fitting[0]
            elif len(alike := [person for person in alone[name.parts[0]] if person.admits(name)]) == 1:
                person = alike[0]
            else:
                alone[name.parts[0]].append(person := self._new())
                if not fitting:
                    _list(self._by_surname[name.parts[0]], person)
            person.members.append((form, name))

    def add_bare(self, form: Form, name: PersonalName, *, is_person: bool) -> None:
        [word] = name.parts
        as_surname = [] if self._by_given[word] and is_given_name(word) else self._by_surname[word]
        bearers = dict.fromkeys([*self._by_given[word], *as_surname])
        fitting = self._free(form, bearers)
        if any(self._is_split(form.key, other.key) for person in bearers for other, _ in person.members):
            fitting = []  # that it is not the one's name does not make it another's
        fitting = [person for person in fitting if {person.gender, form.gender} != {"he", "she"}]
        fitting = [person for person in fitting if name.generation in ("", person.members[0][1].generation)]
        if own := [person for person in fitting if any(each.key == self._subject for each, _ in person.members)]:
            fitting = own
        elif not fitting and not name.generation:
            fitting = self._by_nickname(form, word)
        if len(fitting) == 1:
            fitting[0].members.append((form, name))
        elif is_person:
            self._new().members.append((form, name))
            self._by_given[word] += self.persons[-1:] * (not fitting)

    def _for_titled(self, form: Form, name: PersonalName) -> list[Person]:
        [word] = name.parts
        by_surname = self._free(form, self._by_surname[word]) if name.could_be_surname else []
        fitting = by_surname or self._free(form, self._by_given[word]) or self._by_nickname(form, word)
        return [person for person in fitting if person.admits(name)]

    def _by_nickname(self, form: Form, word: str) -> list[Person]:
        formal = sorted(formal_names(word))
        return self._free(form, dict.fromkeys(person for name in formal for person in self._by_given.get(name, ())))

    def _free(self, form: Form, persons: "Sequence[Person] | Mapping[Person, None]") -> list[Person]:
        if len(persons) > _MOST_NAMESAKES:
            return []
        return [person for person in persons if not any(self._apart(form, other) for other, _ in person.members)]

    def _new(self, *, has_husbands_name: bool = False) -> Person:
        self.persons.append(Person(has_husbands_name=has_husbands_name))
        return self.persons[-1]


def _list(persons: list[Person], person: Person) -> None:
    if person not in persons[:_MOST_NAMESAKES]:
        persons.append(person)
