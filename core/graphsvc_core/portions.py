"""Taking a stream a few items at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

_T = TypeVar("_T")


def portions(items: Iterable[_T], size: int) -> Iterator[list[_T]]:
    stream = iter(items)
    while portion := list(islice(stream, size)):
        yield portion
