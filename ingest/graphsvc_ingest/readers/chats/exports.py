"""Telling a chat's export from any other JSON, by its first value."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from graphsvc_core.records import Failure
from graphsvc_ingest.readers.chats import chatgpt, slack, telegram


def conversations_in(path: Path, first: Any, values: Iterator[Any]) -> Iterator[Any] | None:
    """Return the fields of each conversation, or `None` for another file. `values` begin with the `first`."""
    if slack.is_list_of_export(path):
        return iter(())
    if slack.is_message(first):
        return slack.conversations(path, values)
    if chats := telegram.chats_in(first):
        return (own for chat in chats for own in telegram.conversations(chat))
    if chatgpt.is_conversation(first):
        read = (
            own if isinstance(own, Failure) else chatgpt.fields_of(own)
            for own in values
            if isinstance(own, Failure) or chatgpt.is_conversation(own)
        )
        return filter(None, read)
    return None
