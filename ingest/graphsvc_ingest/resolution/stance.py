"""Whether a sentence states a triple as true, and with which "must", "may" or "not"."""

import regex

from graphsvc_core.text.tokens import STOP_WORDS

# The rest of a question. One that a word in lower case follows is a title, unless it ends a quotation.
_ASKS = regex.compile(
    r"""[^.!?;\n]*+ (?: (?:\n(?!\n) | (?<=\b\p{Lu}\p{Ll}{0,2})\.) [^.!?;\n]*+ )*+ [?？](?![ ,]*\p{Ll}{2}|\s*\()
      | [^.!?]*[?？]["”’]""",
    regex.X,
)
_CONDITION = regex.compile(
    r"""(?ix)(?<!\b(?:as|even)\s)\b(?: if(?!\s(?:any|necessary|applicable|ever|not|so|possible|needed)\b) | unless
        | provided\sthat | on\scondition\sthat | in\sthe\sevent\sthat | so\slong\sas | only\s(?:with|when|after|where)
        | suppos(?:e|ing) | assuming )\b"""
)
# What follows one of these, within its clause, is only wished, thought, asked or denied.
_UNSTATED = regex.compile(
    r"""(?ixr)\b(?: if | unless | whether | lest | provided\sthat | in\scase | suppos\w+ | assum(?:e|ing) | imagin\w+
        | wish(?:e[sd])? | hop(?:e[sd]?|ing) | dream(?:s|ed|t)? | fear(?:s|ed)? | afraid | wonder(?:s|ed|ing)?
        | doubt(?:s|ed)? | den(?:y|ie[sd]|ying) | pretend\w* | rumou?r\w* | alleg(?:e[sd]|ations?) | myth | untrue
        | false | think(?:s|ing)? | thought | believe[sd]? | guess(?:ed)? | suspect(?:s|ed)? | fanc(?:y|ied) | maybe
        | perhaps | not\strue | dare\ssay ),?
       (?: \s+that\b[^,;:"“”]*
         | (?:\s+(?:the|an?|that|this|his|her|their|our|my|your|uh|um|all|some)\b)*\s+(?:\w+\s+)? )$"""
)
_CLAUSE_OF = regex.compile(r"(?ir)\b(?:if|unless|whether|(?-i:Where)|to the extent)\b[^,;:.\"“”]*$")
# A condition does not reach past these.
_CLAUSE_START = regex.compile(r"(?r);|, ?(?:''|[\"”])")
_CLAUSE_END = regex.compile(r"; |, but\b(?! only)|, and (?:if|unless)\b")
# An item that goes on from "... where:" in the line above.
_LISTED_CASE = regex.compile(r"\(?(?:[a-z]|[ivx]{2,4})[.)]\s+\p{Ll}")
_MODALS = "must|shall|should|may|might|can|could|would|will|cannot"
_MODAL = regex.compile(rf"\b(?:{_MODALS})\b")
_HEDGED = regex.compile(rf"(?i)\b(?:{_MODALS}|not|never|no|n['’]t|to)\b|n['’]t\b")
_HELPERS = regex.compile(
    rf"""(?irx)\b(?P<hedge> (?:{_MODALS})(?:\snot|\snever)? | never | no\slonger
        | (?:do|does|did|is|are|was|were|has|have|had|wo|ca|could|would|should)(?:\snot|n['’]t)
        | (?:want|hope|plan|wish|refuse|fail|intend)(?:s|d|ed)?\sto )
        \s+(?:(?:be|been|have|\w+ly|also|yet)\s+){{0,2}}$"""
)
CONDITIONALLY = "(conditionally)"


def as_stated(text: str, sentence: tuple[int, int], ends: tuple[int, int], predicate: str) -> str | None:
    """The predicate as the sentence bears it out; `None` if it does not. `ends` spans the triple's two ends."""
    (start, end) = sentence
    (first, last) = ends
    before = text[max(start, first - 200) : first]
    if _ASKS.match(text, last, min(end + 2, last + 400)) or _UNSTATED.search(before) or _CLAUSE_OF.search(before):
        return None
    if _LISTED_CASE.match(text, start) and not _MODAL.search(predicate):
        return None
    if not _HEDGED.search(predicate) and (hedge := _hedge(text, first, last, predicate)):
        predicate = f"{hedge} {predicate}"
    opening = _CLAUSE_START.search(text, low := max(start, first - 400), max(first, low))
    closing = _CLAUSE_END.search(text, last, high := min(end, last + 400))
    clause = text[opening.end() if opening else low : closing.start() if closing else high]
    if found := _CONDITION.search(clause):
        is_past = found[0].lower().startswith("only")  # "left only after the vote" did happen
        return f"{predicate} {CONDITIONALLY}" if _MODAL.search(predicate) else predicate if is_past else None
    return predicate


def _hedge(text: str, first: int, last: int, predicate: str) -> str:
    """A model may write "pays" for "must not pay"."""
    verb = next((word for word in predicate.lower().split() if word not in STOP_WORDS), "")
    at = text.find(f" {verb[: max(len(verb) - 2, 3)]}", first, last) if verb else -1
    helpers = _HELPERS.search(text, first, at + 1) if at >= 0 else None
    return " ".join(helpers["hedge"].lower().split()) if helpers else ""
