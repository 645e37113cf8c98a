"""A conversation as questions, and an answer as one message in Markdown."""

import json
import re
from collections.abc import Sequence

from graphsvc.answer.spans.finding import BEFORE_SENTENCE
from graphsvc.options.search import MAX_QUESTION_CHARACTERS
from graphsvc.results import AskResult, Hit
from graphsvc_core.errors import UsageError

_SOURCES = "\n\nSources:\n\n"
_MARKS = re.compile(r"(?: ?\[\d+\])+")
_QUOTED_TURN = re.compile(r'(?im)^(?:\|\|>)?user:\s*"?([^"\n]*)')
_CHORE = re.compile(r"(?i)\b(?:title|tags|follow-up)\b[^\n]{0,200}\b(?:chat|conversation)\b")
_TITLE_WORDS = 6
_SHORT_ANSWER = 12  # words; a longer one has too many names to say which of them a follow-up means
_WITHOUT_ANSWER = {"no_reader": "These passages match best.", "abstained": "The passages hold no answer."}


def questions_in(messages: Sequence[tuple[str, str]]) -> list[str]:
    """From roles and texts: the user's turns and the short answers between them, up to the user's last."""
    last = max((at for at, (role, _) in enumerate(messages) if role == "user"), default=None)
    if last is None:
        raise UsageError("No message has the role `user`. Put the question in one.")
    earlier = (_turn(role, text) for role, text in messages[:last])
    return [*(turn[:MAX_QUESTION_CHARACTERS] for turn in earlier if turn.strip()), messages[last][1]]


def chore_reply(message: str) -> str | None:
    """Return the reply to a front end's own request for a chat's title or tags; and `None` for a user's question.

    Such a request quotes the chat, which no question does.
    """
    quoted = _QUOTED_TURN.search(message)
    chore = _CHORE.search(message[: quoted.start()] + message[-300:]) if quoted else None
    if not quoted or not chore:
        return None
    title = as_markdown(" ".join(quoted[1].split()[:_TITLE_WORDS]))
    return json.dumps({"title": title, "tags": ["General"], "follow_ups": []}) if "JSON" in message else title


def reply_to(result: AskResult) -> str:
    """The answer with its marks and its sources; with no answer, the passages themselves."""
    if not result.results:
        return as_markdown(result.answer or result.reason or "Nothing was found.")
    if not result.answer:
        cause = _WITHOUT_ANSWER.get(result.status) or (result.problem.message if result.problem else "")
        passages = (f"[{rank}] {_source(hit)}\n\n{_quoted(hit)}" for rank, hit in enumerate(result.results, 1))
        return as_markdown(" ".join(filter(None, (result.reason, cause))) + _SOURCES + "\n\n".join(passages))
    hits = {hit.passage_id: hit for hit in result.results}
    cited = result.citations or result.context
    marks = {id: f"[{rank}]" for rank, id in enumerate(hits, 1)}
    if result.points:
        body = "\n".join(
            f"- {own.dated_text} {''.join(map(marks.__getitem__, own.citations))}" for own in result.points
        )
    else:
        body = f"{result.answer} {''.join(map(marks.__getitem__, result.citations))}".rstrip()
    body += "".join(f"\n\nEarlier, on {own.date}: {own.answer}" for own in result.earlier)
    doubts = "".join(f"\n\nNote: {own.message}" for own in result.warnings)
    sources = _SOURCES + "\n\n".join(f"{marks[id]} {_source(hits[id])}" for id in cited) if cited else ""
    return as_markdown(body + doubts + sources)


def as_markdown(text: str) -> str:
    """So that a document cannot make the front end load a picture or run HTML. More text only adds to the result."""
    return text.replace("<", "&lt;").replace("![", "!&#91;")


def _turn(role: str, text: str) -> str:
    if role != "assistant":
        return text if role == "user" else ""
    said = text.partition(_SOURCES)[0].partition("\n\nNote: ")[0].partition(BEFORE_SENTENCE)[0]
    is_answer = len(said.split()) <= _SHORT_ANSWER and not said.endswith(tuple(_WITHOUT_ANSWER.values()))
    return _MARKS.sub("", said) if is_answer else ""


def _source(hit: Hit) -> str:
    place = hit.document_id + (f", page {hit.page}" if hit.page else "") + (f", {hit.date}" if hit.date else "")
    later = f"; superseded by {', '.join(hit.superseded_by)}" if hit.superseded_by else ""
    return " ".join((f"{hit.title} ({place}{later})" if hit.title else place + later).split())


def _quoted(hit: Hit) -> str:
    text = "\n\n".join(filter(None, (hit.before, hit.text, hit.after)))
    return "\n".join(f"> {line}" for line in text.splitlines())
