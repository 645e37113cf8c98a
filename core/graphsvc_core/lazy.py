"""An attribute that is computed on first use."""

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

_T = TypeVar("_T")


class lazy(Generic[_T]):
    """Python 3.11's `cached_property` has one lock for all instances, which would let only one search run at a time."""

    def __init__(self, compute: Callable[[Any], _T]) -> None:
        self._compute = compute
        self._name = compute.__name__
        self._lock_name = f"_computing_{compute.__name__}"

    def __get__(self, instance: object, owner: type | None = None) -> _T:
        if instance is None:  # asked of the class, as `help` and mocks do
            return cast(_T, self)
        known = vars(instance)
        with known.setdefault(self._lock_name, threading.Lock()):
            if self._name not in known:
                known[self._name] = self._compute(instance)
        value: _T = known[self._name]
        return value
