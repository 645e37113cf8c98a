"""Where a follow-up points back, and what an earlier question asked for. kinds.py tells that it is a follow-up."""

from typing import Literal, NamedTuple, TypeAlias, cast

import regex

from graphsvc_core.text.tokens import STOP_WORDS, placed_words, words

Kind: TypeAlias = Literal["person", "thing", "place", "any"]

_MOST_WORDS = 30  # that are taken from an earlier question

_AUXILIARY = "is|are|was|were|be|been|has|have|had|will|would|can|do|does|did"
_KINDS: dict[Kind, str] = {
    "person": r"he|him|his|she|hers?|(?:that|this|the same) (?:person|man|woman|guy)",
    "place": rf"(?<!\b(?:{_AUXILIARY}) )there(?! (?:{_AUXILIARY}|a|an|any)\b)(?!['’])",
    "thing": r"its?",
    "any": r"they|them|theirs?|the (?:latter|former)(?=\W*$| (?:is|was|has|do))"
    r"|th(?:is|ese|ose)(?! (?:year|month|week|who|that|which)\b)"
    rf"|(?<=(?:^|\b(?:{_AUXILIARY}|of|in|on|at|for|to|from|with|about|by) ))that"
    r"|that(?=\W*$| one\b)",
}
_POINTER = regex.compile("|".join(rf"\b(?P<{kind}>{pattern})\b(?!-)" for kind, pattern in _KINDS.items()), regex.I)
_ANTICIPATES = regex.compile(r"(?i)it(?:['’]s| is| was)? \w+ (?:to|that) \w+ \w")  # "is it wise to lock the door?"
# As in "can a tenant end his lease?".
_DOER_BEFORE = regex.compile(rf"(?i)\b(?:{_AUXILIARY}|may|must|should) (?!(?:i|we|you|the)\b)\w+ \w")
_OPENING = regex.compile(r"(?i)\W*(?:(?:and|but|so|also|then|ok|okay|thanks|well|now)\b\W*)*")
_FRAGMENT = regex.compile(r"(?is)(?:what|how) about\b\W*(?P<rest>.*)")
_ASKING = frozenset(
    """who whom whose what which when where why how is are was were do does did can could should would will has have
    had tell give show list explain describe summarize summarise find name""".split()  # noqa: SIM905
)
_FILLERS = frozenset(
    """else exactly more other others please tell explain elaborate go details detail again really many much long
    i""".split()  # noqa: SIM905
)
_IDENTITY = regex.compile(r"(?is)(?P<word>who|what|which(?: \w+)?)(?:['’]s| is| was| are| were) (?P<rest>.+)")
_DOER = regex.compile(r"(?is)(?P<word>whom?|what|which) (?P<rest>.+)")
_PLACE = regex.compile(r"(?is)(?:where|(?:\w+ )?(?:which|what) (?:town|city|country|place))\b (?P<rest>.+)")
_SEXES = {
    "he him his": "father husband son brother uncle grandfather grandson king prince widower nephew",
    "she her hers": "mother wife daughter sister aunt grandmother granddaughter queen princess widow niece",
}


class Pointer(NamedTuple):
    """A word that stands for something said before, and where it is."""

    kind: Kind
    word: str
    start: int
    end: int

    def replaced(self, text: str, phrase: str) -> str:
        """Return `text` with `phrase` in the pointer's place. A noun after "that" stays, as in "that ship"."""
        following = words(text[self.end :])[:1]
        has_noun = bool(following) and following[0] not in STOP_WORDS
        is_owner = self.word in ("his", "hers", "its", "their", "theirs") or (self.word == "her" and has_noun)
        if self.kind == "place":
            phrase = f"in {phrase}"
        elif is_owner:
            phrase = f"{phrase}'s"
        return text[: self.start] + phrase + text[self.end :]


class Sought(NamedTuple):
    """What a question asks for, as a phrase that can stand in another: "the director of Madame Lu"."""

    kind: Kind
    phrase: str

    def suits(self, pointer: Pointer, names: list[str]) -> bool:
        """Whether the pointer can stand for it. "She" cannot stand for "the father of Ada Quill"."""
        role = set(words(self.phrase)).difference(*map(words, names))
        other_sex = (nouns.split() for pronouns, nouns in _SEXES.items() if pointer.word not in pronouns.split())
        if pointer.kind == "person" and " " not in pointer.word:
            return self.kind in ("person", "any") and role.isdisjoint(next(other_sex))
        return self.kind == "place" if pointer.kind == "place" else True


def pointer_in(text: str, first_name: int) -> Pointer | None:
    """Return the first pointer before the offset `first_name`, where the text's own first name begins."""
    for match in _POINTER.finditer(text):
        if match.start() >= first_name:
            return None
        is_acronym = match[0].isupper() and not text.isupper()
        is_bound = match[0].lower() in ("his", "her", "its", "their") and _DOER_BEFORE.search(text, 0, match.start())
        if not (is_acronym or is_bound or _ANTICIPATES.match(text, match.start())):
            return Pointer(cast(Kind, match.lastgroup), match[0].lower(), *match.span())
    return None


def fragment_of(text: str) -> str | None:
    """Return what is new in "and in 2021?" or "what about Oslo?"; or `None` for a question with a verb of its own."""
    rest = without_opening(text)
    if match := _FRAGMENT.match(rest):
        return str(match["rest"])
    return rest if _ASKING.isdisjoint(words(rest)) and content_words(rest) else None


def asks(text: str) -> bool:
    return not _ASKING.isdisjoint(words(without_opening(text))[:3])


def is_continued(text: str) -> bool:
    return words(text)[:1] in (["and"], ["also"], ["then"])


def without_opening(text: str) -> str:
    return text[_OPENING.match(text).end() :].rstrip(" ?!.\n")  # type: ignore[union-attr]


def content_words(text: str) -> list[str]:
    return [word for word in words(without_opening(text)) if word not in STOP_WORDS and word not in _FILLERS]


def sought_in(text: str) -> Sought | None:
    """Return what a question asks for, or `None` unless that is a person, a thing or a place."""
    text = without_opening(text)
    if len(text.split()) > _MOST_WORDS:
        return None
    if match := _PLACE.fullmatch(text):
        return Sought("place", f"the place where {match['rest']}")
    if (match := _IDENTITY.fullmatch(text)) and (words(match["rest"])[:1] == ["the"] or "s" in words(match["rest"])):
        return Sought("person" if match["word"].lower() == "who" else "any", match["rest"])
    if match := _DOER.fullmatch(text):
        is_person = match["word"].lower().startswith("who")
        return Sought("person", f"the one who {match['rest']}") if is_person else Sought("any", f"the {match['rest']}")
    return None


def subject_of(text: str) -> str:
    """Return a question less the words that only ask: "apply for a permit", of "How do I apply for a permit?"."""
    text = without_opening(text)
    kept = [start for word, start, _ in placed_words(text) if word not in STOP_WORDS | _FILLERS | _ASKING]
    return " ".join(text[kept[0] :].split()[:_MOST_WORDS]) if kept else ""
