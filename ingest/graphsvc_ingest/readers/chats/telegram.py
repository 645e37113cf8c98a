"""Telegram's result.json, of one chat or of a whole account."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from graphsvc_ingest.readers.chats.conversation import Message, conversation

_QUOTED_WORDS = 8  # of the message that a reply answers


def chats_in(value: Any) -> list[dict[str, Any]]:
    """Return the chats of an export; and none for any other JSON."""
    if not isinstance(value, dict):
        return []
    listed = value["chats"].get("list") if isinstance(value.get("chats"), dict) else [value]
    chats = [own for own in listed if _is_chat(own)] if isinstance(listed, list) else []
    return chats if any("from_id" in message for own in chats for message in own["messages"]) else []


def conversations(chat: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the messages of each day together."""
    name = str(chat.get("name") or "Saved messages")
    for day, messages in groupby(_messages(chat), lambda message: message.day):
        yield conversation(f"{name}, {day}", list(messages), chat=name)


def _is_chat(value: Any) -> bool:
    messages = value.get("messages") if isinstance(value, dict) and "type" in value else None
    return isinstance(messages, list) and all(isinstance(message, dict) for message in messages)


def _messages(chat: dict[str, Any]) -> Iterator[Message]:
    earlier: dict[str, str] = {}
    last = ""
    for own in (message for message in chat["messages"] if message.get("type") == "message"):
        parts = own["text"] if isinstance(own.get("text"), list) else [own.get("text") or ""]
        text = "".join(map(_run, parts))
        if not text.strip():
            continue
        answered = str(own.get("reply_to_message_id"))
        earlier[str(own.get("id"))] = " ".join(text.split()[:_QUOTED_WORDS])
        if answered in earlier and answered != last:
            text = f"(in reply to “{earlier[answered]}”) {text}"
        last = str(own.get("id"))
        yield Message(str(own.get("from") or "Deleted account"), str(own.get("date") or "")[:10], text)


def _run(part: Any) -> str:
    if not isinstance(part, dict):
        return str(part)
    return f"~~{part.get('text', '')}~~" if part.get("type") == "strikethrough" else str(part.get("text", ""))
