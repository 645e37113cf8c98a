"""The types of entities, and which one an entity has when its mentions disagree."""

from collections.abc import Mapping

TYPES = ("person", "organization", "place", "product", "work", "event", "document", "concept", "value", "other")

_KNOWN = 4  # "other" only says that a document could not tell, so it takes this many to match one that could
_VOCABULARY = 1 << 30


def vote_weight(type: str) -> int:
    return 1 if type == "other" else _KNOWN if type in TYPES else _VOCABULARY


def leading_type(votes: Mapping[str, int]) -> str | None:
    """`votes` counts mentions. A tie goes to the first in the alphabet."""
    return min(votes, key=lambda type: (-votes[type] * vote_weight(type), type), default=None)
