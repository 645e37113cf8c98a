"""Triples from a dependency parse, with the labels of spaCy's English pipelines."""

from collections.abc import Iterator

from spacy.tokens import Doc, Token

from graphsvc_ingest.extractors.parsing.referents import SUBJECTS, Referents
from graphsvc_ingest.extractors.protocol import Name, Triple

_OBJECTS = frozenset({"dobj", "attr", "oprd", "dative", "npadvmod"})
_PREPOSITIONS = frozenset({"prep", "agent", "dative"})
_AUXILIARIES = frozenset({"aux", "auxpass", "neg"})
_CONTRACTED = {"n't": "not", "n’t": "not", "ca": "can", "wo": "will"}
_CONDITIONS = frozenset({"if", "unless", "whether"})
_DOUBTING = (
    "deny",
    "denie",
    "denial",
    "doubt",
    "disput",
    "refut",
    "reject",
    "rumo",
    "myth",
    "pretend",
    "suppos",
    "wish",
)
_NEGATIONS = frozenset({"no", "neither"})


def find_triples(doc: Doc, referents: Referents) -> Iterator[Triple]:
    for token in doc:
        if token.pos_ in ("VERB", "AUX") and token.dep_ not in ("aux", "auxpass", "amod", "compound"):
            if not referents.name_at(token) and not _is_doubted(token):
                yield from _clause(token, referents)
        elif token.dep_ == "appos" and not referents.same_name(token, token.head):
            yield from _apposition(token, referents)
        elif token.dep_ == "prep" and token.lower_ in ("in", "of") and not referents.name_at(token):
            yield from _belonging(token, referents)


def _belonging(preposition: Token, referents: Referents) -> list[Triple]:
    """As in "Dover in Kent" and "Ada of Warwick"."""
    name = referents.name_at(preposition.head)
    if not name or name.kind != "name" or preposition.head.dep_ == "attr":
        return []
    return [Triple(name, said, end) for said, end in _prepositional("", preposition, referents) if end.kind == "name"]


def _clause(verb: Token, referents: Referents) -> Iterator[Triple]:
    owner = verb
    # In "written and directed by Y", the first verb shares the second one's complements.
    while not any(_complements(owner, "", referents)) and (after := _children(owner, {"conj"})):
        if _children(after[0], SUBJECTS) or after[0].tag_ != verb.tag_ or after[0].i - owner.i > 2:
            break
        owner = after[0]
    predicate = _predicate(verb)
    complements = list(_complements(owner, predicate, referents))
    for subject in _subjects(verb, referents):
        yield from (Triple(subject, said, end) for said, end in complements)
    # "Her father was John"
    for role in _children(verb, {"nsubj"}):
        for named in _children(verb, {"attr"}):
            if not referents.name_at(role) and (name := referents.name_at(named)) and name.kind == "name":
                yield from _role(name, predicate, role, referents)


def _is_doubted(verb: Token) -> bool:
    """Whether the clause is a condition, or what someone denies or rumours, and so states no fact."""
    while verb.dep_ in ("conj", "xcomp"):
        verb = verb.head
    marks = {mark.lower_ for mark in _children(verb, {"mark"})}
    reported = verb.dep_ == "ccomp" or "that" in marks
    denied = verb.head.lower_.startswith(_DOUBTING) or ("that" in marks and _children(verb.head, {"neg"}))
    return bool(marks & _CONDITIONS or (reported and denied))


def _apposition(second: Token, referents: Referents) -> Iterator[Triple]:
    """Both "Ada, the daughter of Byron" and "Byron's daughter, Ada"."""
    named, role = (second.head, second) if referents.name_at(second.head) else (second, second.head)
    name = referents.name_at(named)
    if not name or name.kind != "name" or not (subject := referents.of(named)):
        return
    if other := referents.name_at(role):
        # "Dover, Kent" is a place within a place; other pairs of names are as often a list.
        if named.ent_type_ in ("GPE", "FAC", "LOC") and role.ent_type_ == "GPE" and not role.conjuncts:
            yield Triple(subject, "is in", other)
        return
    for noun in _with_conjuncts(role) if role == second else [role]:
        if noun.pos_ == "NOUN":
            yield from list(_role(subject, "is", noun, referents)) or [Triple(subject, "is", referents.phrase(noun))]


def _role(holder: Name, verb: str, noun: Token, referents: Referents) -> Iterator[Triple]:
    said = f"{verb} {referents.phrase(noun).text}"
    for owner in _children(noun, {"poss"}):
        if end := referents.of(owner):
            yield Triple(holder, f"{said} of", end)
    for preposition in _children(noun, {"prep"}):
        yield from (Triple(holder, words, end) for words, end in _prepositional(said, preposition, referents))


def _subjects(verb: Token, referents: Referents) -> list[Name]:
    while not (own := _children(verb, SUBJECTS)):
        if verb.dep_ in ("acl", "relcl"):
            described = referents.described_by(verb.head)
            return [described] if described else []
        if verb.dep_ == "xcomp" and (objects := _children(verb.head, {"dobj"})):  # "asked Y to build Z"
            own = objects
            break
        if verb.dep_ not in ("conj", "xcomp", "advcl"):
            return []
        verb = verb.head
    return [name for head in own for token in _with_conjuncts(head) if (name := referents.of(token))]


def _predicate(verb: Token) -> str:
    """The verb with its auxiliaries, negation and particle: "was not taken over", "refused to join"."""
    helpers = _children(verb, _AUXILIARIES)
    leader = verb
    # "was neither written nor directed", "did not write or direct"
    while not helpers and leader.dep_ == "conj" and leader.head.tag_ == verb.tag_ and not _children(leader, SUBJECTS):
        leader = leader.head
        contrast = any(word.lower_ == "but" for word in _children(leader, {"cc"}))
        helpers = [word for word in _children(leader, _AUXILIARIES) if not (contrast and word.dep_ == "neg")]
    parts = sorted([*helpers, verb, *_children(verb, {"prt"})], key=lambda token: token.i)
    said = [_CONTRACTED.get(token.lower_, token.lower_) for token in parts]
    no_longer = any(child.lower_ == "longer" and child.n_lefts for child in verb.children)
    if no_longer or any(_is_denied(token) for token in (verb, leader, *_children(verb, SUBJECTS))):
        said.insert(0, "not")
    if verb.dep_ == "xcomp" and verb.head.pos_ == "VERB":
        governing = _predicate(verb.head)
        said.insert(0, f"was {governing}" if _children(verb.head, {"dobj"}) else governing)
    return " ".join(said)


def _complements(verb: Token, predicate: str, referents: Referents) -> Iterator[tuple[str, Name]]:
    """Each thing that the verb acts on or points to, with the words that lead up to it."""
    objects = [child for child in _children(verb, _OBJECTS) if child.pos_ != "ADP"]
    for head in objects:
        said = f"{predicate} no" if _is_denied(head) else predicate
        for noun in _with_conjuncts(head):
            if head.dep_ == "attr" and referents.name_at(noun) and not referents.name_at(head):
                continue  # the tail of a list in "is a film starring A, B and C", attached too high
            # "is the daughter of Byron" says more than "is daughter".
            roles = (
                [] if referents.name_at(noun) or noun.pos_ != "NOUN" else list(_role(Name(""), said, noun, referents))
            )
            through = [(role.predicate, role.object) for role in roles if role.object.kind == "name"]
            yield from through
            if (end := referents.of(noun)) and not (through and end.kind == "phrase" and " " not in end.text):
                yield said, end
    # "sold Y to Z" must not become "sold to Z" alone.
    direct = next((name for head in objects if head.dep_ == "dobj" and (name := referents.of(head))), None)
    lead = f"{predicate} {'no ' * any(map(_is_denied, objects))}{direct.text}" if direct else predicate
    for child in verb.children:
        if child.dep_ in _PREPOSITIONS:
            yield from _prepositional(lead, child, referents)
        elif child.dep_ in ("acomp", "advmod"):  # "is famous for Y", "lies north of Y"
            for preposition in _children(child, {"prep"}):
                yield from _prepositional(f"{lead} {child.lower_}", preposition, referents)


def _prepositional(lead: str, preposition: Token, referents: Referents) -> Iterator[tuple[str, Name]]:
    said = f"{lead} {preposition.lower_}".strip()
    for inner in _children(preposition, {"prep"}):  # "out of"
        yield from _prepositional(said, inner, referents)
    for other in _children(preposition, {"conj"}):  # "in Y and in Z"
        yield from _prepositional(lead, other, referents)
    for head in _children(preposition, {"pobj"}):
        for noun in _with_conjuncts(head):
            if not (end := referents.of(noun)):
                continue
            # "born in the town of Dover" points to Dover.
            inner_ends = [
                (f"{said} {end.text} {words}", name)
                for inner in _children(noun, {"prep"})
                for words, name in _prepositional("", inner, referents)
                if end.kind == "phrase" and name.kind == "name"
            ]
            yield from inner_ends or [(f"{said} no" if _is_denied(noun) else said, end)]


def _children(token: Token, labels: frozenset[str] | set[str]) -> list[Token]:
    return [child for child in token.children if child.dep_ in labels]


def _with_conjuncts(token: Token) -> list[Token]:
    """The items of "A, B and C", but for any that "not" leaves out."""
    later = (other for other in token.conjuncts if other.i > token.i)
    return [token, *(other for other in later if not _children(other, {"neg"}) and other.nbor(-1).lower_ != "not")]


def _is_denied(token: Token) -> bool:
    return any(child.lower_ in _NEGATIONS for child in _children(token, {"det", "preconj"}))
