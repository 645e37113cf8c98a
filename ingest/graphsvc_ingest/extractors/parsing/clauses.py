"""Triples from a dependency parse, with the labels of spaCy's English pipelines.

A small pipeline errs most on long attachments, so a common noun must stand close to its verb, and a name need not.
"""

from collections.abc import Iterator
from itertools import pairwise

from spacy.tokens import Doc, Token

from graphsvc_ingest.extractors.parsing.moods import children, describes, is_asserted, is_purpose
from graphsvc_ingest.extractors.parsing.referents import SUBJECTS, Referents
from graphsvc_ingest.extractors.protocol import Name, Triple

_PREPOSITIONS = frozenset({"prep", "agent", "dative"})
_AUXILIARIES = ("aux", "auxpass", "neg")
_CONTRACTED = {"n't": "not", "n’t": "not", "ca": "can", "wo": "will", "'ll": "will", "’ll": "will", "'ve": "have"}
_CONTRACTED |= {"’ve": "have", "'m": "am", "’m": "am", "'re": "are", "’re": "are"}
# What a speaker does with these is to hedge, and the parse takes the words that follow for their objects.
_HEDGES = frozenset({"think", "mean", "guess", "suppose", "know", "see", "say", "worry", "wonder"})
_HESITATIONS = frozenset({"uh", "um", "er", "erm"})
_NEGATIONS = frozenset({"no", "neither"})
_LONG = 60  # tokens of a sentence
_NEAR = 10  # words between a verb and a preposition
_FAR = 30  # words between a verb and a subject that it shares


def find_triples(doc: Doc, referents: Referents) -> Iterator[Triple]:
    for token in doc:
        relation = token.dep_
        if token.pos_ in ("VERB", "AUX") and relation not in ("aux", "auxpass", "amod", "compound"):
            if not referents.name_at(token) and is_asserted(token) and _is_reliable(token):
                yield from (triple for triple in _clause(token, referents) if not referents.runs_on(triple))
        elif relation == "appos" and not referents.same_name(token, token.head):
            yield from _apposition(token, referents)
        elif relation == "prep" and token.lower_ in ("in", "of") and not referents.name_at(token):
            yield from _belonging(token, referents)
        elif relation == "prep" and (token.lower_ == "including" or doc[token.i - 1 : token.i + 1].text == "such as"):
            yield from _examples(token, referents)
        elif relation == "expl" and is_asserted(token.head):
            yield from _existence(token.head, referents)
        elif relation in ("compound", "nmod", "poss"):
            yield from _attribute(token, referents)


def _is_reliable(verb: Token) -> bool:
    """Of a long sentence only the main clause is, and of halting speech nothing. A capital shows a heading."""
    main = verb
    sentence = verb.sent
    while main.dep_ in ("conj", "xcomp"):
        main = main.head
    is_deep = main.dep_ != "ROOT" and len(sentence) > _LONG and not any(t.ent_type_ == "PERSON" for t in main.lefts)
    is_heading = verb.is_title and verb.i > sentence.start and verb.nbor(-1).is_title
    is_hedge = verb.lower_ in _HEDGES and any(word.lower_ in ("i", "you") for word in children(verb, "nsubj"))
    around = verb.doc[max(verb.i - _NEAR, sentence.start) : min(verb.i + _NEAR, sentence.end)]
    is_halting = any(a.lower_ in _HESITATIONS or (a.is_alpha and a.lower_ == b.lower_) for a, b in pairwise(around))
    is_dangling = verb.lower_ in ("being", "wishing", "seeking", "intending") and not children(verb, "aux")
    return not (is_deep or is_dangling or is_heading or is_hedge or is_halting or children(verb, "expl"))


def _belonging(preposition: Token, referents: Referents) -> list[Triple]:
    """As in "Dover in Kent" and "Ada of Warwick"."""
    name = referents.name_at(preposition.head)
    if not name or name.kind != "name" or preposition.head.dep_ == "attr" or preposition.head.i + 1 != preposition.i:
        return []
    ends = _prepositional("", preposition, referents)
    return [Triple(name, said, end) for said, end in ends if end.kind == "name" and end.type and name.type]


def _existence(verb: Token, referents: Referents) -> Iterator[Triple]:
    """As in "there are two mills in Dover"."""
    for noun in children(verb, "attr"):
        if (thing := referents.of(noun)) and not _is_denied(noun) and not children(verb, "neg", "aux"):
            for preposition in (*children(noun, "prep"), *children(verb, "prep")):
                if preposition.lower_ in ("in", "at", "on", "between", "near"):
                    yield from (Triple(thing, *end) for end in _prepositional(verb.lower_, preposition, referents))


def _attribute(word: Token, referents: Referents) -> list[Triple]:
    """As in "the author Ada Quill", "Acme's Dover Works" and "Acme's pension fund"."""
    name = referents.proper_name_at(word.head)
    if word.dep_ == "poss":
        owner = referents.proper_name_at(word)
        owned = name or referents.of(word.head, apposed=False)
        is_thing = owned and (name or (owned.kind == "phrase" and (" " in owned.text or word.head.tag_ == "NNS")))
        return [Triple(owner, "has", owned)] if owner and owned and is_thing and owner != owned else []
    if not name:
        return []
    is_role = (
        word.tag_ == "NN"
        and word.lower_ not in ("term", "word", "name")
        and not referents.name_at(word)
        and word.idx + len(word) + 1 == name.start
    )
    return [Triple(name, "is", role)] if is_role and name.type and (role := referents.of(word)) else []


def _examples(preposition: Token, referents: Referents) -> Iterator[Triple]:
    """As in "ports such as Dover"."""
    if (
        preposition.head.tag_ == "NNS"
        and preposition.i - preposition.head.i < 4
        and (kind := referents.of(preposition.head))
    ):
        for _, end in _prepositional("", preposition, referents):
            yield Triple(kind, "include", end)


def _clause(verb: Token, referents: Referents) -> Iterator[Triple]:
    owner = verb
    # In "written and directed by Y", the first verb shares the second one's complements.
    while (after := children(owner, "conj")) and not any(_complements(owner, "", referents)):
        if children(after[0], *SUBJECTS) or after[0].tag_ != verb.tag_ or after[0].i - owner.i > 2:
            break
        owner = after[0]
    follows_speech = verb.i > 1 and verb.nbor(-1).is_quote and verb.nbor(-2).is_punct
    follows_speech |= verb.lower_ == "said" and verb.sent[0].is_quote
    if follows_speech and not any(children(subject, "appos") for subject in children(verb, *SUBJECTS)):
        return  # in `"No," said Ada`, the subject comes last
    predicate = _predicate(verb, referents)
    complements = [*_complements(owner, predicate, referents), *_place_of(verb, predicate, referents)]
    for subject in _subjects(verb, referents) if predicate and not predicate.startswith("to ") else ():
        is_sure = subject.kind != "phrase" or not _restricts(verb) or (verb.tag_ == "VBN" and " " in subject.text)
        yield from (Triple(subject, said, end) for said, end in complements if is_sure or _is_specific(said, end))
    # "Her father was John"
    for role in children(verb, "nsubj"):
        for named in children(verb, "attr"):
            if role.pos_ == "NOUN" and not referents.name_at(role) and (name := referents.proper_name_at(named)):
                yield from _role(name, predicate, role, referents)


def _place_of(verb: Token, predicate: str, referents: Referents) -> list[tuple[str, Name]]:
    """As in "Dover, where the tanks were built". With an object, the verb alone would say too little."""
    is_where = verb.dep_ == "relcl" and verb.left_edge.lower_ == "where" and verb.left_edge.i - verb.head.i <= 2
    is_bare = not children(verb, "attr", "acomp", "ccomp", "xcomp", "oprd", "dobj")
    place = referents.of(verb.head) if is_where and is_bare and verb.pos_ == "VERB" else None
    return [(f"{predicate} in", place)] if place else []


def _apposition(second: Token, referents: Referents) -> Iterator[Triple]:
    """Both "Ada, the daughter of Byron" and "Byron's daughter, Ada"."""
    named, role = (second.head, second) if referents.name_at(second.head) else (second, second.head)
    is_defined = any(token.doc[token.i + 1 : token.i + 3].text in ('")', "”)") for token in (named, role))
    if is_defined or not (subject := referents.proper_name_at(named)):  # (the "Supplier") is a name, and no role
        return
    if other := referents.name_at(role):
        # "Dover, Kent" is a place within a place; other pairs of names are as often a list.
        if named.ent_type_ in ("GPE", "FAC", "LOC") and role.ent_type_ == "GPE" and not role.conjuncts:
            yield Triple(subject, "is in", other)
        return
    between = second.doc[second.head.i + 1 : second.left_edge.i]
    is_introduced = role != second or bool(children(role, "det", "poss", "prep", "acl")) or named.ent_type_ == "PERSON"
    if not is_introduced or (role == second and between.text.strip(" `'\"“”") not in (",", "(", "-", "--", "—")):
        return
    for noun in _with_conjuncts(role) if role == second else [role]:
        if (
            noun.pos_ == "NOUN"
            and (noun.tag_ == "NN" or named.conjuncts)
            and (what := referents.of(noun, apposed=False))
        ):
            yield from list(_role(subject, "is", noun, referents)) or [Triple(subject, "is", what)]


def _role(holder: Name, verb: str, noun: Token, referents: Referents) -> Iterator[Triple]:
    said = f"{verb} {referents.phrase(noun).text}"
    for owner in children(noun, "poss"):
        if (end := referents.of(owner)) and verb.split()[-1:] in (["is"], ["was"], ["are"], ["were"], ["been"]):
            yield Triple(holder, f"{said} of", end)
    for preposition in children(noun, "prep"):
        if 0 < preposition.i - noun.i <= _NEAR:
            yield from (Triple(holder, words, end) for words, end in _prepositional(said, preposition, referents))
    for clause in children(noun, "acl", "relcl"):  # "has the right to refuse work", "was the first ship to reach Dover"
        if clause.i == noun.i + 2 and clause.nbor(-1).tag_ == "TO":
            lead = f"{said} to {clause.lower_}"
            yield from (Triple(holder, words, end) for words, end in _complements(clause, lead, referents))


def _subjects(verb: Token, referents: Referents) -> list[Name]:
    own_verb = verb
    while not (own := children(verb, *SUBJECTS)):
        if verb.dep_ in ("acl", "relcl"):
            return list(filter(None, [referents.described_by(_described(verb))]))
        if verb.dep_ == "xcomp" and (objects := children(verb.head, "dobj")):  # "asked Y to build Z"
            own = objects if _becomes_passive(verb.head) else []
            break
        is_bare = verb.tag_ in ("VB", "VBG") and not children(verb, "aux")  # an order, or a noun that was misread
        is_mismatched = verb.dep_ == "conj" and is_bare and verb.tag_ != verb.head.tag_
        if verb.dep_ not in ("conj", "xcomp", "advcl") or is_mismatched:
            return []
        verb = verb.head
    heads = [token for head in own[-1:] for token in _with_conjuncts(head) if token.i - head.i <= 2 * _NEAR]
    found = list(filter(None, map(referents.subject, heads)))
    is_far = bool(own) and verb != own_verb and abs(own_verb.i - own[0].i) > _FAR
    return [name for name in found if not is_far or name.kind != "phrase"]


def _described(clause: Token) -> Token:
    """In "a museum in Leeds, designed by Y", the museum."""
    noun = clause.head
    while clause.dep_ == "acl" and noun.ent_type_ == "GPE" and noun.dep_ in ("pobj", "appos"):
        noun = noun.head.head if noun.dep_ == "pobj" else noun.head
    return noun if noun.pos_ in ("NOUN", "PROPN") else clause.head


def _restricts(verb: Token) -> bool:
    while verb.dep_ in ("conj", "xcomp") and not children(verb, *SUBJECTS):
        verb = verb.head
    is_of_noun = all(subject.tag_ in ("WDT", "WP") for subject in children(verb, *SUBJECTS))
    return verb.dep_ in ("acl", "relcl") and is_of_noun and not describes(verb)


def _is_specific(predicate: str, end: Name) -> bool:
    """Whether it is worth saying of only some of a kind: "debt filed with the SEC", "pressure caused by heat"."""
    return end.kind in ("name", "value") or predicate.endswith(("ed by", "known as", "called"))


def _becomes_passive(verb: Token) -> bool:
    return verb.lower_.endswith("ed") and not children(verb, "aux")


def _predicate(verb: Token, referents: Referents) -> str:
    """The verb with its auxiliaries, negation and particle: "was not taken over", "refused to join"."""
    helpers = children(verb, *_AUXILIARIES)
    leader = verb
    # "was neither written nor directed", "did not write or direct"
    while not helpers and leader.dep_ == "conj" and leader.head.tag_ == verb.tag_ and not children(leader, *SUBJECTS):
        leader = leader.head
        contrast = any(word.lower_ == "but" for word in children(leader, "cc"))
        helpers = [word for word in children(leader, *_AUXILIARIES) if not (contrast and word.dep_ == "neg")]
    hedges = [word for word in children(verb, "advmod") if word.lower_ in ("almost", "nearly", "hardly", "scarcely")]
    idiom = verb.doc[verb.i + 1 : verb.i + 3]
    particles = list(idiom) if idiom.text in ("into account", "into consideration") else children(verb, "prt")
    parts = sorted([*helpers, *hedges, verb, *particles], key=lambda token: token.i)
    said = [_CONTRACTED.get(token.lower_, token.lower_) for token in parts]
    no_longer = any(child.lower_ == "longer" and child.n_lefts for child in verb.children)
    is_inverted = any(word.i and word.nbor(-1).lower_ in ("nor", "neither") for word in helpers)  # "nor did he pay"
    if no_longer:
        said.insert(len(said) if verb.pos_ == "AUX" else len(said) - 1, "no longer")
    elif is_inverted or any(_is_denied(token) for token in (verb, leader, *children(verb, *SUBJECTS))):
        said.insert(bool(helpers) and parts[0] != verb, "not")
    governed = leader if leader.dep_ == "xcomp" else verb
    if governed.dep_ == "xcomp":
        if governed.head.pos_ not in ("VERB", "AUX") or children(governed.head, "acomp", "attr"):
            return ""
        said.insert(0, f"{'was ' * bool(children(governed.head, 'dobj'))}{_predicate(governed.head, referents)}")
    elif is_purpose(leader):  # "used a ladder to reach"
        means = [referents.of(noun) or Name(noun.lower_) for noun in children(leader.head, "dobj")]
        said[:0] = [_predicate(leader.head, referents), *(name.text for name in means)]
    return " ".join(said)


def _complements(verb: Token, predicate: str, referents: Referents) -> Iterator[tuple[str, Name]]:
    """Each thing that the verb acts on or points to, with the words that lead up to it."""
    objects = [child for child in children(verb, "dobj", "attr", "oprd", "dative", "npadvmod") if child.pos_ != "ADP"]
    if any(token.lower_ == "that" for token in verb.doc[verb.i + 1 : verb.i + 2]):
        objects = []  # the subject of a clause that the parse has missed
    direct = next((head for head in objects if head.dep_ == "dobj"), None)
    taken = direct is not None and (referents.of(direct) or Name(direct.lower_ * (direct.pos_ == "PRON")))
    # "sold Y to Z" must not become "sold to Z" alone.
    lead = f"{predicate} {'no ' * any(map(_is_denied, objects))}{taken.text}" if taken else predicate
    if not any(child.dep_ == "xcomp" and child.tag_ == "VB" for child in verb.children) or not _becomes_passive(verb):
        for head in objects:
            said = {"oprd": lead, "npadvmod": lead, "dative": f"{lead} to"}.get(head.dep_, predicate)
            yield from _object(head, f"{said} no" if _is_denied(head) else said, referents)
    # Likewise "became a regular in Y" must not become "became in Y".
    completing = children(verb, "attr", "acomp", "oprd")
    completed = [own.text for head in completing if (own := referents.of(head) or referents.quality(head))]
    is_whole = (
        len(completed) == len(completing) and not (taken and not taken.text) and not children(verb, "ccomp", "xcomp")
    )
    for child in verb.children:
        if child.dep_ in _PREPOSITIONS:
            for words, end in _prepositional(" ".join([lead, *completed]), child, referents):
                is_sure = end.kind in ("name", "value") or child.dep_ == "agent"
                if (is_whole and _is_close(child)) or (is_sure and len(completed) == len(completing)):
                    yield words, end
        elif child.dep_ in ("acomp", "advmod"):  # "is famous for Y", "lies north of Y"
            for preposition in children(child, "prep"):
                yield from _prepositional(f"{lead} {child.lower_}", preposition, referents)
            for adjective in _with_conjuncts(child) if child.dep_ == "acomp" else ():
                yield from [(predicate, quality)] if (quality := referents.quality(adjective)) else []
            for clause in children(child, "xcomp") if child.dep_ == "acomp" else ():  # "is likely to meet Y"
                yield from _complements(clause, f"{lead} {child.lower_} to {clause.lower_}", referents)


def _is_close(preposition: Token) -> bool:
    verb = preposition.head
    if preposition.i < verb.i:
        return preposition.lower_ in ("in", "under", "after", "during", "before")
    between = verb.doc[verb.i : preposition.i]
    is_broken = any(token.is_punct and token.text != "-" and not token.is_quote for token in between)
    is_plain = not any(token.pos_ in ("VERB", "AUX") for token in between[1:])
    return len(between) <= _NEAR * (1 + is_plain) and not is_broken


def _object(head: Token, said: str, referents: Referents) -> Iterator[tuple[str, Name]]:
    for noun in _with_conjuncts(head):
        if head.dep_ == "attr" and referents.name_at(noun) and not referents.name_at(head):
            continue  # the tail of a list in "is a film starring A, B and C", attached too high
        end = referents.of(noun)
        if head.dep_ == "oprd" and not end and (quality := referents.quality(noun)):
            end = quality
        if head.dep_ == "npadvmod":
            is_label = noun.i == noun.sent.start and noun.pos_ in ("NUM", "X")  # of a numbered clause
            yield from ([(said, end)] if end and end.kind == "value" and not is_label else [])
            continue
        # "is the daughter of Byron" says more than "is daughter".
        roles = [] if referents.name_at(noun) or noun.pos_ != "NOUN" else list(_role(Name(""), said, noun, referents))
        through = [(words, own) for _, words, own in roles if own.kind != "pronoun" or words.endswith(" of")]
        yield from through
        # "bought Acme for $5m", where the parse gives the price to Acme
        if head.dep_ == "dobj" and end and end.kind == "name" and referents.name_at(noun):
            for preposition in children(noun, "prep"):
                if preposition.lower_ != "of" and not referents.name_at(preposition):
                    yield from _prepositional(f"{said} {end.text}", preposition, referents)
        is_completed = any(words.endswith(" of") or own.kind == "name" for words, own in through)
        if end and not (is_completed and end.kind == "phrase" and " " not in end.text):
            yield said, end


def _prepositional(lead: str, preposition: Token, referents: Referents) -> Iterator[tuple[str, Name]]:
    said = f"{lead} {preposition.lower_}".strip()
    for inner in children(preposition, "prep"):  # "out of"; but not "from Monday to Friday"
        yield from _prepositional(said if inner.i == preposition.i + 1 else lead, inner, referents)
    for gerund in children(preposition, "pcomp"):  # "by buying shares"
        if gerund.tag_ == "VBG" and gerund.i == preposition.i + 1 and lead:
            yield from _complements(gerund, f"{said} {gerund.lower_}", referents)
    for other in children(preposition, "conj"):  # "in Y and in Z"
        yield from _prepositional(lead, other, referents)
    for head in children(preposition, "pobj"):
        for noun in _with_conjuncts(head):
            end = referents.of(noun)
            if noun.pos_ != "NOUN" or referents.name_at(noun):
                yield from [(f"{said} no" if _is_denied(noun) else said, end)] if end else []
                continue
            # "born in the town of Dover" points to Dover.
            inner_ends = [
                (f"{said} {referents.phrase(noun).text} {words}", name)
                for inner in children(noun, "prep")
                for words, name in _prepositional("", inner, referents)
                if name.kind in ("name", "value") or (words == "of" and " " not in referents.phrase(noun).text)
            ]
            yield from inner_ends or ([(f"{said} no" if _is_denied(noun) else said, end)] if end else [])


def _with_conjuncts(token: Token) -> list[Token]:
    """The items of "A, B and C", but for any that "not" leaves out, and any that only seems to belong."""
    later = (other for other in token.conjuncts if 0 < other.i - token.i <= _FAR)
    return [token, *(other for other in later if not children(other, "neg") and other.nbor(-1).lower_ != "not")]


def _is_denied(token: Token) -> bool:
    return any(child.lower_ in _NEGATIONS for child in children(token, "det", "preconj"))
