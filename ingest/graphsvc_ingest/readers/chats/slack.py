"""A Slack export: a folder for each channel with a file for each day, and users.json beside the folders."""

import html
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from graphsvc_ingest.readers.chats.conversation import Message, conversation, day_of

_LISTS = ("users.json", "channels.json", "groups.json", "dms.json", "mpims.json", "integration_logs.json")
_MOST_BYTES = 200_000_000  # of users.json
_MARKUP = re.compile(r"<([@#!]|(?=\w+:))([^<>|]*)(?:\|([^<>]*))?>")
_NOTICES = re.compile(r"(?:channel|group)_(?:join|leave)|tombstone")


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and value.get("type") == "message" and isinstance(value.get("ts"), str)


def is_list_of_export(path: Path) -> bool:
    """Whether it only lists the people or the channels of an export."""
    return path.name in _LISTS and all(path.with_name(name).is_file() for name in _LISTS[:2]) and bool(_names_at(path))


def conversations(path: Path, messages: Iterable[Any]) -> Iterator[dict[str, Any]]:
    """Yield each thread of a day, and the day's other messages together."""
    names = _names_at(path.parent)
    channel = path.absolute().parent.name
    threads = defaultdict[str, list[Message]](list)
    for own in filter(is_message, messages):
        text = _plain(str(own.get("text") or ""), names)
        if text.strip() and not _NOTICES.fullmatch(str(own.get("subtype"))):
            speaker = _name_of(own.get("user_profile")) or names.get(str(own.get("user")))
            speaker = speaker or str(own.get("username") or own.get("user") or "Someone")
            threads[str(own.get("thread_ts", ""))].append(Message(speaker, day_of(own["ts"]), text))
    for thread, own in threads.items():
        of_thread = {"thread": thread} if thread else {}
        yield conversation(f"#{channel}, {own[0].day}", own, channel=channel, **of_thread)


def _plain(text: str, names: dict[str, str]) -> str:
    def shown(found: re.Match[str]) -> str:
        mark, target, label = found.groups()
        if mark == "@":
            return names.get(target) or str(label or f"@{target}")
        return {"#": "#", "!": "@"}.get(mark, "") + str(label or target).lstrip("@")

    return html.unescape(_MARKUP.sub(shown, text))


def _name_of(profile: Any) -> str:
    return str(profile.get("real_name") or profile.get("name") or "") if isinstance(profile, dict) else ""


def _names_at(beside: Path) -> dict[str, str]:
    with suppress(OSError):
        path = beside.with_name("users.json") if beside.name else beside
        status = path.lstat()
        if not path.is_symlink() and path.is_file() and status.st_size <= _MOST_BYTES:
            return _names(path, status.st_mtime_ns)
    return {}


@lru_cache(maxsize=2)
def _names(path: Path, modified: int) -> dict[str, str]:
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        users = [user for user in json.loads(path.read_bytes()) if "profile" in user]
        return {user["id"]: _name_of(user["profile"]) or _name_of(user) for user in users}
    return {}
