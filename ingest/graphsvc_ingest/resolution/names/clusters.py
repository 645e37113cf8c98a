"""From the forms of one document to its entities."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from graphsvc_core.lazy import lazy
from graphsvc_core.records import MentionKind
from graphsvc_core.text.keys import entity_id, local_id
from graphsvc_core.text.tokens import STOP_WORDS
from graphsvc_ingest.english import is_common
from graphsvc_ingest.resolution.names.acronyms import initials, short_form
from graphsvc_ingest.resolution.names.companies import split_legal_form, trading_names
from graphsvc_ingest.resolution.names.forms import Form
from graphsvc_ingest.resolution.names.given_names import is_given_name
from graphsvc_ingest.resolution.names.people import HONORIFICS
from graphsvc_ingest.resolution.names.persons import Apart, find_persons
from graphsvc_ingest.resolution.names.typing import find_types
from graphsvc_ingest.resolution.names.words import INTERJECTIONS, ROLES, is_ordinary

_SUBORDINATORS = frozenset("a an any both each either if neither no under unless when where".split())  # noqa: SIM905
_CLASH_SHARE = 0.2  # of the rarer name's uses. Fewer may be an extractor's slips


class Thing(NamedTuple):
    """An entity as one document knows it. `gender` is "he", "she" or unknown."""

    id: str
    name: str
    kind: MentionKind
    type: str
    gender: str = ""


@dataclass
class NameEvidence:
    """What a whole document shows of its names. All are known here by their keys."""

    forms: dict[str, Form] = field(default_factory=dict)
    equated: list[tuple[str, str]] = field(default_factory=list)  # a short name, and the one that it is defined as
    contrasted: Counter[frozenset[str]] = field(default_factory=Counter)  # two ends of a fact, or of an "and"
    local: set[str] = field(default_factory=set)
    lower_case: set[str] = field(default_factory=set)
    subject: str = ""
    misread: dict[str, str] = field(default_factory=dict)  # the name in each form that has a word too many

    @lazy
    def defined(self) -> set[str]:
        """The short names of `equated`, once that is complete."""
        return {short for short, _ in self.equated}

    def form(self, key: str, text: str) -> Form:
        if key not in self.forms:
            self.forms[key] = Form(key, text, len(self.forms))
        return self.forms[key]


def find_things(evidence: NameEvidence, document: str, split: Container[frozenset[str]]) -> dict[str, Thing]:
    """The entity of each form that is a name. `split` has the pairs of ids that the user keeps apart."""
    full = (key for key in evidence.forms if " " in key and is_given_name(key.split()[0]))
    surnames = {key.rpartition(" ")[2] for key in full}
    forms = [f for f in evidence.forms.values() if f.key in surnames or not _is_only_capitalised(f, evidence)]
    types = find_types(forms, evidence.lower_case)
    for form in forms:
        if form.key in surnames and types[form.key] in ("concept", "other") and not form.signs["article"]:
            types[form.key] = "person"

    def is_split(first: str, second: str) -> bool:
        return bool(split) and frozenset((entity_id(first), entity_id(second))) in split

    def apart(first: Form, second: Form) -> bool:
        clashes = evidence.contrasted.get(frozenset((first.key, second.key)), 0)
        return clashes > _CLASH_SHARE * min(first.uses, second.uses) or is_split(first.key, second.key)

    glued = [(form.key, rest) for form in forms if (rest := _without_opener(form, evidence))]
    evidence.misread = {key: evidence.forms[rest].text for key, rest in glued}
    defined = evidence.defined | evidence.local | evidence.misread.keys()
    undefined = [form for form in forms if form.key not in defined]
    things: dict[str, Thing] = {}
    for person in find_persons(undefined, types, apart, is_split, evidence.subject):
        name = next((form.text for form, _ in person.members if form.key == evidence.subject), person.name)
        keys = [form.key for form, _ in person.members if not is_split(form.key, name)]
        type = "person" if any(types[key] == "person" for key in keys) else "other"
        things |= dict.fromkeys(keys, Thing(entity_id(name), name, "name", type, person.gender))
    left = [form for form in undefined if form.key not in things]
    for form in (form for form in forms if form.key not in things):
        is_local = form.key in evidence.local or (form.key in ROLES and form.key != evidence.subject)
        id = local_id(form.text, document) if is_local else entity_id(form.text)
        things[form.key] = Thing(id, form.text, "name", types[form.key])
    pairs = chain(
        glued,
        _companies(left, apart),
        _acronyms(left, types, apart),
        _plurals(left, types),
        _definite(evidence.equated),
    )
    return _joined(
        things, [pair for pair in pairs if set(pair) <= things.keys() and not is_split(*pair)], evidence.subject
    )


def _is_only_capitalised(form: Form, evidence: NameEvidence) -> bool:
    """A number, or an everyday word that has its capitals from a sentence's start, a heading or emphasis."""
    if form.stated or form.key == evidence.subject or form.key in ROLES:
        return False
    if not any(map(str.isalpha, form.key)):
        return form.tag != "work"
    if " " in form.key:
        return False
    if form.key in INTERJECTIONS:
        return True
    is_defined = form.key in evidence.local or form.key in evidence.defined
    is_everyday = form.key in evidence.lower_case or is_common(form.key) or is_ordinary(form.key)
    if form.tag == "concept" and not is_defined and not form.signs["article"] and not form.signs["common"]:
        return is_everyday and (is_ordinary(form.key) or not short_form(form.text) or len(form.key) > 4)
    is_word = form.key in evidence.lower_case or (is_ordinary(form.key) and form.tag in ("", "concept"))
    return is_word and not form.signs["inner"] and not form.text.islower()


def _without_opener(form: Form, evidence: NameEvidence) -> str:
    """The key of "Hale" for "Luckily Hale", whose first word has its capital from the sentence's start."""
    first, _, rest = form.key.partition(" ")
    other = evidence.forms.get(rest.removeprefix("the "))
    if not other or form.stated or form.key == evidence.subject or first in HONORIFICS or is_given_name(first):
        return ""
    is_word = first in evidence.lower_case or first in STOP_WORDS | INTERJECTIONS or first.endswith("ly")
    is_glued = (is_word or is_ordinary(first)) and not form.signs["inner"] and (other.signs["inner"] or other.stated)
    return other.key if first in _SUBORDINATORS | INTERJECTIONS or (is_glued and other.uses > form.uses) else ""


def _companies(forms: list[Form], apart: Apart) -> Iterator[tuple[str, str]]:
    """Acme Limited is Acme Ltd, and Acme is either; but Acme Inc is another company."""
    spelt = defaultdict(list)
    called = defaultdict[str, dict[tuple[str, str], Form]](dict)
    for form in sorted(forms, key=lambda form: (-form.uses, form.key)):
        if (parts := split_legal_form(form.key))[1]:
            spelt[parts].append(form)
            for short in trading_names(form.key):
                called[short][parts] = spelt[parts][0]
    for first, *others in spelt.values():
        yield from ((form.key, first.key) for form in others)
    for form in forms:
        companies = list(called.get(form.key, {}).values())
        if len(companies) == 1 and form.tag != "place" and not apart(form, companies[0]):
            yield form.key, companies[0].key


def _acronyms(forms: list[Form], types: dict[str, str], apart: Apart) -> Iterator[tuple[str, str]]:
    short = {letters: form for form in forms if len(letters := short_form(form.text) or "") > 2}
    spelt_out = defaultdict(list)
    for form in forms if short else ():
        for letters in initials(form.text) & short.keys():
            spelt_out[letters].append(form)
    for letters, (full, *others) in spelt_out.items():
        is_named = types[full.key] not in ("other", "concept") or full.signs["inner"]
        if is_named and not others and not apart(short[letters], full):
            yield short[letters].key, full.key


def _plurals(forms: list[Form], types: dict[str, str]) -> Iterator[tuple[str, str]]:
    for key in (form.key for form in forms if form.key.endswith("s")):
        for singular in (key[:-1], key[:-2], f"{key[:-3]}y"):
            if "concept" in (types[key], types.get(singular)) and singular in types and _is_plural(key, singular):
                yield key, singular


def _is_plural(plural: str, singular: str) -> bool:
    return plural in (f"{singular}s", f"{singular}es") or (singular[-1:] == "y" and plural.endswith("ies"))


def _definite(equated: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """A term that is defined as two different things stays by itself."""
    meanings = defaultdict(set)
    for short, full in equated:
        meanings[short].add(full)
    for short, keys in meanings.items():
        if len({key.removesuffix("s") for key in keys}) == 1:
            yield short, min(keys)


def _joined(things: dict[str, Thing], joins: Iterable[tuple[str, str]], subject: str) -> dict[str, Thing]:
    """Each short name goes to its fuller one; but the document's subject keeps its name, by which others know it."""
    fuller: dict[str, Thing] = {}

    def final(thing: Thing) -> Thing:
        while (later := fuller.get(thing.id, thing)) != thing:
            thing = later
        return thing

    for keys in joins:
        short, full = (final(things[key]) for key in keys)
        if short.id != full.id:
            if subject in things and short.id == final(things[subject]).id:
                short, full = full, short._replace(type=full.type if short.type == "other" else short.type)
            fuller[short.id] = fuller[full.id] = full
    return {key: final(thing) for key, thing in things.items()}
