"""The compiled loops: arrays in, arrays out, and without the interpreter's lock.

Numba is slow to import, so all of them are loaded when one is first named, as in `kernels.scans.best(...)`.
They check no bounds, except under NUMBA_BOUNDSCHECK=1, with which `./run test` runs their tests once more.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from graphsvc.kernels import (
        beam,
        chain_signals,
        joining,
        lexical,
        meetings,
        passage_signals,
        paths,
        scans,
        tables,
        walking,
        word_signals,
    )

__all__ = [
    "beam",
    "chain_signals",
    "joining",
    "lexical",
    "meetings",
    "passage_signals",
    "paths",
    "scans",
    "tables",
    "walking",
    "word_signals",
]


def load() -> None:
    """Load every kernel. The first call after an install compiles them."""
    for name in __all__:
        import_module(f"{__name__}.{name}")


def __getattr__(name: str) -> ModuleType:
    if name not in __all__:
        raise AttributeError(name)
    load()
    return import_module(f"{__name__}.{name}")
