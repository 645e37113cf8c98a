"""The parts of an English question's wording: its subject, its last clause, and the relation that it asks for."""

from dataclasses import dataclass

import regex

from graphsvc_core.references import DOCUMENT_NOUNS
from graphsvc_core.text.tokens import STOP_WORDS, words

_WHOLE = "collection|corpus|documents|docs|files|folder|archive|texts|material|everything|here"
_ABOUT_IT = "themes|topics|subjects|takeaways|highlights|overview|gist|summary|summari[sz]e"
_MANY = (
    "themes|topics|subjects|takeaways|complaints|concerns|problems|issues|points|findings|trends|patterns|ideas|lessons"
    "|views|opinions|arguments|criticisms|risks|challenges|developments|events|decisions|requests"
)
_OF_A_QUESTION = frozenset(
    """who whom whose when where which what why how is are was were do does did can could should would will may must
    has have i my me we our you your""".split()  # noqa: SIM905
)
_FRAME = regex.compile(
    rf"{_WHOLE}|{_ABOUT_IT}|main|major|key|top|biggest|common|commonest|recurring|overall|general|different|various"
    "|points|ideas|tell|give|show|list|please|us|i|know|known|all|said|say|big|picture|brief|short|whole|come|up|recur"
    "|cover|covered|contain|contains|discussed|kinds?|sorts?|across"
)
_KIND_OF_POINT = regex.compile(f"{_MANY}|complain.*|people|customers|users|reviewers|critics|think|feel")
_CLAUSE_END = regex.compile(r"(?:[:;?!]|(?<=\w{4})\.| [-–—])\s+(?=\w)")
# The relations between documents that a wording asks for, the likeliest first.
_RELATIONS = {
    ("replaces",): regex.compile(
        r"\b(?:replac|super[sc]ed|obsolet|succe(?:ssor|ed)|predecessor|t(?:ook|ak\w+) (?:over|(?:its|the) place)"
        r"|revok|repeal|gave way|retired|came (?:before|after))"
    ),
    ("requires", "amends", "cites"): regex.compile(
        r"\b(?:depend|buil\w+ (?:up)?on|based (?:up)?on|requir|rel(?:y|ie[sd])\b|extend|amend|prerequis|underl(?:y|ie))"
    ),
    ("cites", "requires", "amends"): regex.compile(r"\b(?:cit(?:e|ing)|refer|link(?:s|ed)? to|point(?:s|ed)? to)"),
}
_WORDS_FOR_A_DOCUMENT = DOCUMENT_NOUNS | {"one", "another", "other", "it", "successor", "predecessor", "replacement"}


@dataclass(frozen=True, slots=True)
class Wording:
    """The examples are of "What are the main complaints about parking?"."""

    is_bare_subject: bool  # it names a subject, and has no question word, auxiliary or personal pronoun
    is_of_the_whole: bool  # it has no subject, and some word that asks for a summary
    subject: list[str]  # its words, less those that only ask for a summary: "what are the complaints about parking"
    particulars: list[str]  # those of the subject that name no kind of point: "parking"
    last_clause: str  # where what precedes it only sets the scene, as in "The merger: effects on staff?"; else empty
    clause_subject: list[str]  # the subject of that clause, or else of the whole question
    relations: tuple[str, ...]  # those between documents that it asks for, the likeliest first
    singulars: frozenset[str]  # its words without a final "s"
    years: frozenset[str]

    @property
    def speaks_of_documents(self) -> bool:
        """Whether it has a word for a document, which "What does the installer require?" has not."""
        return not _WORDS_FOR_A_DOCUMENT.isdisjoint(self.singulars)


def read_wording(text: str, text_words: list[str]) -> Wording:
    spaced = " ".join(text_words)
    subject = _subject_of(text_words)
    *scene, clause = _CLAUSE_END.split(text.strip())
    clause_subject = _subject_of(words(clause)) if scene else subject
    return Wording(
        is_bare_subject=len(text_words) > 2 and _OF_A_QUESTION.isdisjoint(text_words),
        is_of_the_whole=not subject and any(map(_FRAME.fullmatch, text_words)),
        subject=subject,
        particulars=[word for word in subject if word not in STOP_WORDS and not _KIND_OF_POINT.fullmatch(word)],
        last_clause=clause if scene else "",
        clause_subject=clause_subject,
        relations=next((relations for relations, pattern in _RELATIONS.items() if pattern.search(spaced)), ()),
        singulars=frozenset(word.removesuffix("s") for word in text_words),
        years=frozenset(word for word in text_words if word.isdigit() and len(word) == 4),
    )


def _subject_of(text_words: list[str]) -> list[str]:
    """Leave out the words that only ask for a summary. None are left of "What are these documents about?"."""
    kept = [word for word in text_words if not _FRAME.fullmatch(word)]
    return [] if STOP_WORDS.issuperset(kept) else kept
