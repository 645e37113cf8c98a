"""Compiling a function for the types of its annotations, and keeping the result.

Numba's own cache refuses a folder that it cannot write to, even to read it, and misses a change to a callee's file.
"""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast, get_type_hints

import numba
import numpy as np
from numba.core import caching
from numba.core.runtime import rtsys
from platformdirs import user_cache_path
from xxhash import xxh3_64_hexdigest

_F = TypeVar("_F", bound=Callable[..., Any])

_HERE = Path(__file__).parent
_SHARED = ("compiling.py", "layouts.py", "common.py")
_SCALARS = {int: numba.types.int64, float: numba.types.float64, bool: numba.types.boolean}
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

log = logging.getLogger("graphsvc")


def kernel(function: _F, **options: Any) -> _F:
    """Compiled now, or loaded. An argument of another type is a `TypeError`, and never a second compilation."""
    dispatcher = numba.njit(**_OPTIONS, **options)(function)
    dispatcher._cache = _Caches(function)
    hints = get_type_hints(function, include_extras=True)
    dispatcher.compile(tuple(_numba_type(hint) for name, hint in hints.items() if name != "return"))
    dispatcher.disable_compile()
    return cast(_F, dispatcher)


def vectorised(function: _F) -> _F:
    """A kernel whose sums may be taken in another order."""
    return kernel(function, fastmath={"reassoc", "contract"})


def helper(function: _F) -> _F:
    """For kernels to call, so it must stand before them. It makes no array, and so need count no references.

    It is always inlined, because a call would copy every field of every array that it is given.
    """
    return cast(_F, numba.njit(**_OPTIONS, no_cpython_wrapper=True, _nrt=False, forceinline=True)(function))


def allocating_helper(function: _F) -> _F:
    return cast(_F, numba.njit(**_OPTIONS, no_cpython_wrapper=True, _nrt=True)(function))


def _numba_type(hint: Any) -> Any:
    if hint in _SCALARS:
        return _SCALARS[hint]
    if hasattr(hint, "_fields"):
        return numba.types.containers.NamedTuple(
            list(map(_numba_type, get_type_hints(hint, include_extras=True).values())), hint
        )
    dtype, dimensions, *written = hint.__metadata__
    return numba.types.Array(numba.from_dtype(np.dtype(dtype)), dimensions, "C", readonly=not written)


class _Caches(caching.NullCache):  # type: ignore[misc]
    """Beside the source; or, where that is read-only, in the user's cache."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        for folder in _folders():
            with suppress(Exception):  # a damaged file fails in any way, and is then replaced
                if found := _cache_in(folder)(self._function)._load_overload(signature, context):
                    return found
        _say("Compiling search for this machine. It takes up to a minute, once.")
        context.refresh()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        for folder in _folders():
            with suppress(OSError):
                own = _cache_in(folder)(self._function)
                folder.mkdir(parents=True, exist_ok=True)
                own.flush()
                own.save_overload(signature, result)
                return
        _say(f"Compiled search cannot be kept in {_folders()[-1]}, so each start compiles it. Set XDG_CACHE_HOME.")


def _folders() -> tuple[Path, Path]:
    return _HERE / "__pycache__", user_cache_path("graphsvc") / "kernels" / xxh3_64_hexdigest(os.fsencode(_HERE))


@cache
def _cache_in(folder: Path) -> Any:
    class Locator(caching.InTreeCacheLocator):  # type: ignore[misc]
        @classmethod
        def from_function(cls, function: Callable[..., Any], file: str) -> Any:
            return cls(function, file)

        def get_cache_path(self) -> str:
            return str(folder)

        def get_source_stamp(self) -> str:
            return _stamp(self._py_file)

        def get_disambiguator(self) -> str:
            return "kernel"

    storage = type("Storage", (caching.CompileResultCacheImpl,), {"_locator_classes": [Locator]})
    return type("Cache", (caching.FunctionCache,), {"_impl_class": storage})


@cache
def _stamp(file: str) -> str:
    sources = b"".join((_HERE / name).read_bytes() for name in (file, *_SHARED))
    return xxh3_64_hexdigest(sources + str(numba.config.BOUNDSCHECK).encode())


@cache
def _say(message: str) -> None:
    log.info("%s", message)
