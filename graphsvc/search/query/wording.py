"""What the wording of an English question says, whatever the collection: how broad it is, and what it asks for."""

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
_BROAD = regex.compile(
    rf"""(?x)\b(?:
        (?:main|major|key|top|biggest|common|commonest|frequent|recurring|overall|general|different|various)
            (?:\ \w+){{0,1}}\ (?:{_MANY})
      | (?:all|everything)(?:\ that)?\ (?:we|you|there\ is\ to|is|i\ need\ to)(?:\ \w+)?\ (?:know|known|have|said)
      | tell\ (?:me|us)\ (?:all|everything)\b | ^(?:all|everything)\ (?:about|on)
      | what\ (?:do\ (?:we|you)\ know|is\ known|has\ been\ (?:said|written))\ (?:about|of|on)
      | what\ (?:do|are|have|did)\ (?:the\ |our\ |these\ )?(?:people|customers|users|reviewers|critics|{_WHOLE})
            \ (?:say|said|think|feel|complain)\w*
      | (?:an?\ (?:\w+\ )?|^)overview | big\ picture
      | what\ (?:themes|topics|subjects|patterns|trends)\ (?:are|do|come|recur|emerge|appear)
      | what\ (?:kinds?|sorts?|types?)\ of\ (?:complaints|problems|topics|themes|{_WHOLE})
            \ (?:are|do\ we)\ (?:there|have|in)
    )\b"""
)
_ASKS_FOR_MUCH = regex.compile(
    r"^(?:please )?(?:summari[sz]e|describe|discuss|outline|survey|tell (?:me|us) about|give (?:me )?a summary)"
    r"|^what (?:are|were) the (?:\w+ )?(?:effects|impacts|implications|consequences|reactions|causes|benefits)\b"
)
_ASKS_FOR_ONE = frozenset(
    """who whom whose when where which what why how is are was were do does did can could should would will may must
    has have i my me we our you your""".split()  # noqa: SIM905
)
_FRAME = regex.compile(
    rf"{_WHOLE}|{_ABOUT_IT}|main|major|key|top|biggest|common|commonest|recurring|overall|general|different|various"
    "|points|ideas|tell|give|show|list|please|us|i|know|known|all|said|say|big|picture|brief|short|whole|come|up|recur"
    "|cover|covered|contain|contains|discussed|kinds?|sorts?|across"
)
_PAST = regex.compile(
    r"\b(?:old(?:er|est)?|original(?:ly)?|earl(?:ier|iest)|previous(?:ly)?|former(?:ly)?|prior|initial(?:ly)?|used to"
    r"|legacy|outdated|first (?:version|draft|edition)|at first|back then|history)\b"
)
_COMPARES = regex.compile(r"\b(?:replac|super[sc]ed|obsolet|predecess|chang|differ|compar)")
_KIND_OF_POINT = regex.compile(f"{_MANY}|complain.*|people|customers|users|reviewers|critics|think|feel")
_OF_THE_WHOLE = regex.compile(f"{_WHOLE}|{_ABOUT_IT}|points")
_CLAUSE_END = regex.compile(r"(?:[:;?!]|(?<=\w{4})\.| [-–—])\s+(?=\w)")
# The words that passages of a kind tend to have. A complaint seldom calls itself one.
_SIGNS = {
    regex.compile("complain.*|problems|issues|concerns|criticisms"): "late broken wrong missing damaged failed slow "
    "poor bad refund crash error rude dirty again twice",
    regex.compile("decisions"): "decided agreed approved resolved",
}
# The relations between documents that a wording asks for, the likeliest first.
_RELATIONS = {
    ("replaces",): regex.compile(
        r"\b(?:replac|super[sc]ed|obsolet|succe(?:ssor|ed)|predecessor|t(?:ook|ak\w+) (?:over|(?:its|the) place)"
        r"|revok|repeal|gave way|retired|came (?:before|after))"
    ),
    ("requires", "cites"): regex.compile(
        r"\b(?:depend|buil\w+ (?:up)?on|based (?:up)?on|requir|rel(?:y|ie[sd])\b|extend|amend|prerequis|underl(?:y|ie))"
    ),
    ("cites", "requires"): regex.compile(r"\b(?:cit(?:e|ing)|refer|link(?:s|ed)? to|point(?:s|ed)? to)"),
}
_WORDS_FOR_A_DOCUMENT = DOCUMENT_NOUNS | {"one", "another", "other", "it", "successor", "predecessor", "replacement"}


@dataclass(frozen=True, slots=True)
class Wording:
    """The examples are of "What are the main complaints about parking?"."""

    is_broad: bool  # it asks for many things at once, as the example does
    may_be_broad: bool  # it names a subject, or asks for an account of one, in place of asking one thing
    subject: list[str]  # its words, less those that only ask for a summary: "what are the complaints about parking"
    particulars: list[str]  # those of the subject that name no kind of point: "parking"
    signs: list[str]  # words that the passages of that kind tend to have: "late", "broken", ...
    last_clause: str  # where what precedes it only sets the scene, as in "The merger: effects on staff?"; else empty
    clause_subject: list[str]  # the subject of that clause, or else of the whole question
    clause_signs: list[str]
    asks_for_past: bool
    needs_superseded: bool  # an answer may draw on a document that another has replaced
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
    is_of_the_whole = not subject and any(map(_OF_THE_WHOLE.fullmatch, text_words))
    is_bare_subject = _ASKS_FOR_ONE.isdisjoint(text_words) and len(text_words) > 2
    return Wording(
        is_broad=is_of_the_whole or bool(_BROAD.search(spaced)),
        may_be_broad=is_bare_subject or bool(_ASKS_FOR_MUCH.match(spaced)),
        subject=subject,
        particulars=[word for word in subject if word not in STOP_WORDS and not _KIND_OF_POINT.fullmatch(word)],
        signs=_signs_of(subject),
        last_clause=clause if scene else "",
        clause_subject=clause_subject,
        clause_signs=_signs_of(clause_subject),
        asks_for_past=bool(_PAST.search(spaced)),
        needs_superseded=needs_superseded(text_words),
        relations=next((relations for relations, pattern in _RELATIONS.items() if pattern.search(spaced)), ()),
        singulars=frozenset(word.removesuffix("s") for word in text_words),
        years=frozenset(word for word in text_words if word.isdigit() and len(word) == 4),
    )


def needs_superseded(text_words: list[str]) -> bool:
    """Whether a question is about the past or about a change, and so may need a document that was replaced."""
    spaced = " ".join(text_words)
    return bool(_PAST.search(spaced) or _COMPARES.search(spaced))


def _subject_of(text_words: list[str]) -> list[str]:
    """Leave out the words that only ask for a summary. None are left of "What are these documents about?"."""
    kept = [word for word in text_words if not _FRAME.fullmatch(word)]
    return [] if STOP_WORDS.issuperset(kept) else kept


def _signs_of(subject: list[str]) -> list[str]:
    return [sign for kind, signs in _SIGNS.items() if any(map(kind.fullmatch, subject)) for sign in signs.split()]
