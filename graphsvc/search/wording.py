"""What the wording of an English question says: how broad it is, and whether it asks for the past."""

import regex

from graphsvc_core.text.tokens import STOP_WORDS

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
# A complaint seldom calls itself one.
_SIGNS = {
    "complain.*|problems|issues|concerns|criticisms": "late broken wrong missing damaged failed slow poor bad refund "
    "crash error rude dirty again twice",
    "decisions": "decided agreed approved resolved",
}


def asks_for_past(words: list[str]) -> bool:
    return bool(_PAST.search(" ".join(words)))


def needs_superseded(words: list[str]) -> bool:
    """Whether an answer may draw on a document that another has replaced."""
    return asks_for_past(words) or bool(_COMPARES.search(" ".join(words)))


def particular_words(subject: list[str]) -> list[str]:
    """Of "complaints about parking", the last."""
    kinds = f"{_MANY}|complain.*|people|customers|users|reviewers|critics|think|feel"
    return [word for word in subject if word not in STOP_WORDS and not regex.fullmatch(kinds, word)]


def signs_of(subject: list[str]) -> list[str]:
    """Words that the passages on it are likely to have."""
    kinds = (own for kind, own in _SIGNS.items() if any(regex.fullmatch(kind, word) for word in subject))
    return " ".join(kinds).split()


def subject_words(words: list[str]) -> list[str]:
    """Less those that only ask for a summary. None are left of "What are these documents about?"."""
    kept = [word for word in words if not _FRAME.fullmatch(word)]
    return [] if STOP_WORDS.issuperset(kept) else kept


def is_broad(words: list[str]) -> bool:
    """By these words alone."""
    is_of_whole = not subject_words(words) and any(
        regex.fullmatch(f"{_WHOLE}|{_ABOUT_IT}|points", own) for own in words
    )
    return is_of_whole or bool(_BROAD.search(" ".join(words)))


def may_be_broad(words: list[str]) -> bool:
    """Whether it names a subject, or asks for an account of one, in place of asking one thing."""
    return bool(_ASKS_FOR_MUCH.match(" ".join(words))) or (_ASKS_FOR_ONE.isdisjoint(words) and len(words) > 2)


def last_clause(text: str) -> str | None:
    """Where what stands before it only sets the scene, as in "The merger: effects on staff?"."""
    *before, last = regex.split(r"(?:[:;?!]|(?<=\w{4})\.| [-–—])\s+(?=\w)", text.strip())
    return str(last) if before else None
