"""ChatGPT's conversations.json. Each conversation is a tree, of which the branch that was last shown is read."""

from typing import Any

from graphsvc_ingest.readers.chats.conversation import Message, conversation, day_of

_SPEAKERS = {"user": "User", "assistant": "Assistant"}


def is_conversation(value: Any) -> bool:
    nodes = value.get("mapping") if isinstance(value, dict) else None
    return (
        isinstance(nodes, dict) and bool(nodes) and all(isinstance(n, dict) and "children" in n for n in nodes.values())
    )


def fields_of(value: dict[str, Any]) -> dict[str, Any] | None:
    nodes = dict(value["mapping"])
    at = str(value.get("current_node") or next(reversed(nodes)))
    branch = []
    while node := nodes.pop(at, None):
        branch.append(node.get("message"))
        at = str(node.get("parent"))
    messages = [message for own in reversed(branch) if isinstance(own, dict) and (message := _message(own))]
    return conversation(str(value.get("title") or ""), messages) if messages else None


def _message(message: dict[str, Any]) -> Message | None:
    """What tools and the system wrote, and what the user never saw, is left out."""
    author, content, notes = (
        own if isinstance(own := message.get(key), dict) else {} for key in ("author", "content", "metadata")
    )
    speaker = _SPEAKERS.get(str(author.get("role")))
    is_shown = message.get("recipient", "all") == "all" and not notes.get("is_visually_hidden_from_conversation")
    parts = content.get("parts")
    text = "\n".join(part for part in parts if isinstance(part, str)) if isinstance(parts, list) else ""
    return Message(speaker, day_of(message.get("create_time")), text) if speaker and is_shown and text.strip() else None
