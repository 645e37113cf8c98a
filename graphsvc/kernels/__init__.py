"""The compiled loops: arrays in, arrays out, and without the interpreter's lock.

Numba is slow to import, so all of them are loaded when one is first named, as in `kernels.scans.best(...)`.
They check no bounds. After a change, run the tests once with NUMBA_BOUNDSCHECK=1.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from graphsvc.kernels import beam, bridges, joining, lexical, paths, scans, signals, tables, walking

__all__ = ["beam", "bridges", "joining", "lexical", "paths", "scans", "signals", "tables", "walking"]


def load() -> None:
    """The first call after an install compiles them."""
    for name in __all__:
        import_module(f"{__name__}.{name}")


def __getattr__(name: str) -> ModuleType:
    if name not in __all__:
        raise AttributeError(name)
    load()
    return import_module(f"{__name__}.{name}")
