"""Which clauses of a parse assert something. The others are conditions, purposes, demands and definitions."""

from spacy.tokens import Token

# ruff: noqa: SIM905

_CONDITIONS = frozenset({"if", "unless", "whether", "lest", "for"})
# In the present tense these set out a case; in the past they tell what happened.
_CASES = frozenset("when whenever where wherever until once before so how why".split())
# The verbs whose that-clause is offered as true, by their first letters.
_REPORTING = tuple(
    """acknowledg add admit agree announc conclud confirm decid demonstrat disclos discover explain find found indicat
    knew know learn mean mention note observ reali recall remark remember repl report reveal said say show state told
    tell writ wrote""".split()
)
_INDEFINITE = frozenset({"a", "an", "any", "each", "every"})
_DEFINITE = frozenset({"the", "this", "that", "these", "those"})


def children(token: Token, *labels: str) -> list[Token]:
    return [child for child in token.children if child.dep_ in labels]


def is_asserted(verb: Token) -> bool:
    while verb.dep_ in ("conj", "xcomp"):
        verb = verb.head
    openers = {word.lower_ for word in children(verb, "mark", "advmod") if word.i < verb.i}
    helpers = children(verb, "aux", "auxpass")
    is_past = (helpers[0] if helpers else verb).tag_ in ("VBD", "VBN")
    is_aside = verb.dep_ == "ROOT" or (verb.dep_ == "relcl" and verb.doc[verb.left_edge.i - 1].text == ",")
    if openers & _CONDITIONS or (openers & _CASES and not is_past and not is_aside):
        return False
    if verb.dep_ == "ccomp" and verb.head.i < verb.i:
        is_reported = verb.head.lower_.startswith(_REPORTING) and not children(verb.head, "neg")
        is_reported |= verb.head.lower_ in ("is", "was") and not children(verb.head, "neg", "acomp", "attr")
        return is_reported and verb.tag_ != "VBG" and is_asserted(verb.head)
    if verb.dep_ == "relcl" and not is_past and not is_aside and _is_any(verb.head):
        return False  # "a firm that is a branch must ..."
    if is_purpose(verb):
        return is_asserted(verb.head)
    if verb.dep_ in ("acl", "relcl", "advcl", "pcomp", "csubj") and any(word.tag_ == "TO" for word in helpers):
        return False
    return verb.dep_ not in ("pcomp", "csubj") and not (verb.dep_ == "acl" and "that" in openers)


def _is_any(noun: Token) -> bool:
    return noun.dep_ not in ("attr", "appos") and any(word.lower_ in _INDEFINITE for word in children(noun, "det"))


def is_purpose(verb: Token) -> bool:
    """As "study" is in "she moved to Bath to study law"."""
    is_main = verb.head.pos_ == "VERB" and verb.head.dep_ in ("ROOT", "conj", "ccomp", "relcl")
    follows = verb.dep_ == "advcl" and is_main and 0 < verb.i - verb.head.i <= 14
    return follows and verb.nbor(-1).tag_ == "TO" and not children(verb, "nsubj", "mark")


def describes(clause: Token) -> bool:
    """Whether a clause on a common noun tells of one thing. In "schools that take part" it only picks some out."""
    noun = clause.head
    if noun.doc[clause.left_edge.i - 1].text == "," or noun.dep_ in ("attr", "appos"):
        return True
    is_definite = any(word.lower_ in _DEFINITE or word.dep_ == "poss" for word in noun.lefts)
    is_told = "VBD" in (clause.tag_, clause.sent.root.tag_)
    return (is_definite or is_told) and clause.left_edge.i == noun.i + 1
