"""Who is speaking, in a transcript, a chat or a mail."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from graphsvc_core.records import Document
from graphsvc_core.text.tokens import STOP_WORDS
from graphsvc_ingest.resolution.names.given_names import formal_names, is_given_name
from graphsvc_ingest.resolution.names.people import personal_name
from graphsvc_ingest.resolution.names.words import ROLES, is_ordinary
from graphsvc_ingest.resolution.structure.rosters import Listed

_TIME = r"\[?\d[\d/.:,\- ]{2,22}(?:[AaPp][Mm])?\]?"
_WHO = r"(?P<who>\p{L}[\p{L}\d'’._\-]{0,25}(?:[ ][\p{L}\d][\p{L}\d'’.\-]{0,25}){0,4})"
_TURN = regex.compile(
    rf"""^(?:[ \t]*[-*][ ])?(?:{_TIME}[ ](?:-[ ])?)?
         (?: [*@]*{_WHO}\**(?:[ ](?:\([^\n:]{{1,120}}\)|{_TIME}))?\**:\**[ ] | <{_WHO}>[ ]
           | \**{_WHO}\**[ ]+\[?\d\d?:\d\d(?::\d\d)?(?:[ ]?[AaPp][Mm])?\]?[ ]*\n )""",
    regex.M | regex.X,
)
_REMARK = regex.compile(
    r"""^[ \t]*[-*+•][ ](?P<who>\p{Lu}[\p{L}'’\-]*(?:[ ]\p{Lu}[\p{L}'’\-]*)?),[ ]
        (?!and\b|who\b)(?=(?P<next>\w++)[^\n]*[ ])""",
    regex.M | regex.X,
)
_ITEM = regex.compile(r"^[ \t]*[-*+•][ ]", regex.M)
_SENDER = regex.compile(r"""^From:[ ]"?(?P<who>\p{Lu}[^\n<>"@]{1,60}?)"?[ ]*(?:<[^\n]*)?$""", regex.M)
_FIRST_PERSON = regex.compile(r"\b(?:I|[Mm]y|[Ww]e|[Yy]ou)\b")
_I = regex.compile(r"\bI(?=[ '’])")
_NUMBERED = regex.compile(r"(?i)(?:speaker|participant|interviewer|interviewee|caller|agent|user)[ _]?(?:\d+|[a-z])")
_NOT_SPEAKERS = regex.compile(r"(?i)notes?|example.*|warning|tip|subject|re|q|a|question|answer|action|step.*|from|to")
_SENDER_KEYS = ("from", "sender", "speaker", "user", "username", "author")
_DOERS = ("ant", "ee", "ent", "er", "est", "ing", "ist", "or", "ost")
_TRANSCRIPT_TURNS = 4  # with fewer, a turn ends with its paragraph


class Turn(NamedTuple):
    """`label` is the span of the speaker's name, and `opens` where the words begin. Both are 0 for a whole message."""

    start: int
    end: int
    speaker: str
    label: tuple[int, int] = (0, 0)
    opens: int = 0


def find_turns(document: Document, listed: Sequence[Listed]) -> list[Turn]:
    """`listed` are the people whom the document lists. Any of them may speak, by any of their names."""
    text = document.text
    called = {name.lower() for person in listed for name in _ways_to_call(person)}
    labelled = [match for match in _TURN.finditer(text) if _may_speak(match["who"])]
    lines = defaultdict(list)
    for match in labelled:
        lines[match["who"]].append(text[match.end() : match.end() + 300].partition("\n")[0])
    speakers = {who for who, own in lines.items() if who.lower() in called or _speaks(who, own)}
    turns = [match for match in labelled if match["who"] in speakers]
    if 2 * len(turns) > len(labelled) >= _TRANSCRIPT_TURNS:  # then so is one who only ever says "Yes."
        turns = [m for m in labelled if m["who"] in speakers or _may_join_in(m["who"], lines[m["who"]][0])]
    turns = sorted([*turns, *_remarks(text, called)], key=lambda match: match.start())
    if not turns:
        return _messages(document)
    found = []
    for match, end in zip(turns, [*(later.start() for later in turns[1:]), len(text)], strict=True):
        gap = text.find("\n\n" if len(turns) < _TRANSCRIPT_TURNS else "\n#", match.end(), end)
        stop = end if gap < 0 else gap
        if _ITEM.match(text, match.start()) and (next_item := _ITEM.search(text, match.end(), stop)):
            stop = next_item.start()  # notes go on in the writer's own words
        found.append(Turn(match.start(), stop, match["who"], match.span("who"), match.end()))
    return found


def is_role(speaker: str) -> bool:
    """Such as "Speaker 2" or "Project Manager", who is someone else in the next meeting."""
    parts = speaker.lower().replace("_", " ").removeprefix("the ").split()
    is_worded = all(map(is_ordinary, parts)) and (len(parts) > 1 or parts[0] in ROLES or parts[0].endswith(_DOERS))
    return bool(_NUMBERED.fullmatch(speaker)) or len(parts[-1]) == 1 or is_worded


def is_remark(key: str, value: str) -> bool:
    """Whether a line such as "Ada: no news from the yard" is what someone said, who may speak only once."""
    name = personal_name(key)
    if not name or value.count(" ") < 2 or any(map(is_ordinary, name.parts)):
        return False
    return is_given_name(name.parts[0]) or bool(formal_names(name.parts[0]))


def _may_speak(who: str) -> bool:
    """ "To Ada:" opens what is said to her."""
    first, *rest = who.lower().split()
    is_phrase = bool(rest) and first in STOP_WORDS and first != "the" and not is_given_name(first)
    return not is_phrase and not _NOT_SPEAKERS.fullmatch(who)


def _may_join_in(who: str, line: str) -> bool:
    """An everyday word such as "Decision" labels a field, also among turns."""
    return line.endswith((".", "?", "!")) and (is_role(who) or not is_ordinary(who.lower()))


def _ways_to_call(person: Listed) -> set[str]:
    return {person.name, person.name.split()[0], person.handle.removeprefix("@")} - {""}


def _remarks(text: str, called: Container[str]) -> Iterator[regex.Match[str]]:
    """Yield each item such as "* Ada, the mast is cracked". "* Ada, Bo and Cy will look" is about all three."""
    for remark in _REMARK.finditer(text) if called else ():
        if remark["who"].lower() in called and remark["next"].lower() not in called:
            yield remark


def _speaks(who: str, lines: list[str]) -> bool:
    name = personal_name(who)
    if _NUMBERED.fullmatch(who) or (name and (name.is_plainly_titled or is_given_name(name.parts[0]))):
        return len(lines) > 1 or bool(_FIRST_PERSON.search(lines[0])) or lines[0].endswith(("?", "!"))
    if is_role(who) or is_ordinary(who.lower()) or (" " in who and not who.split()[-1][0].isupper()):
        return len(lines) > 1 and 10 * sum(bool(_I.search(line)) for line in lines) >= max(len(lines), 11)
    return any(map(_I.search, lines))


def _messages(document: Document) -> list[Turn]:
    """Each "From:" line opens one. Without any, a record may have its sender in a field."""
    text = document.text
    senders = list(_SENDER.finditer(document.text))
    if senders:
        bounds = pairwise([*(match.start() for match in senders), len(text)])
        return [Turn(*span, match["who"]) for match, span in zip(senders, bounds, strict=True)]
    fields = {key.lower(): value for key, value in document.fields.items()}
    for value in (fields[key] for key in _SENDER_KEYS if isinstance(fields.get(key), str)):
        if who := _SENDER.fullmatch(f"From: {value[:1].upper()}{value[1:100]}"):
            return [] if regex.search(r",|;|\band\b", value) else [Turn(0, len(text), who["who"])]
    return []
