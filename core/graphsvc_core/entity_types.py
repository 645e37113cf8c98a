"""The types of entities, and which one an entity has when its mentions disagree."""

from collections.abc import Mapping

TYPES = ("person", "organization", "place", "product", "work", "event", "document", "concept", "value", "other")
NAMED_TYPES = ("person", "organization", "place", "product", "event")  # which no document is, whatever its title

# "other" only says that a document could not tell. "document" is what each passage says of its own title, and "concept"
# what is left for a name of everyday words.
_WEIGHTS = dict.fromkeys(TYPES, 24) | {"concept": 8, "other": 4, "document": 2}
_VOCABULARY = 1 << 30


def vote_weight(type: str) -> int:
    return _WEIGHTS.get(type, _VOCABULARY)


def leading_type(votes: Mapping[str, int]) -> str | None:
    """`votes` counts mentions. A tie goes to the first in the alphabet."""
    return min(votes, key=lambda type: (-votes[type] * vote_weight(type), type), default=None)
