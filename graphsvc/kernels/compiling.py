"""The decorators that have Numba compile a function for the types of its annotations, and cache the result.

Numba keeps its cache in NUMBA_CACHE_DIR; else beside the source; else, if that is read-only, in the user's cache.
"""

import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast, get_type_hints

import numba
import numpy as np
from xxhash import xxh32_hexdigest

_F = TypeVar("_F", bound=Callable[..., Any])

_SHARED_FILES = (
    "compiling.py",
    "layouts.py",
    "common.py",
    "signal_names.py",
)  # whose code ends up in other files' kernels
_SCALARS = {int: numba.types.int64, float: numba.types.float64, bool: numba.types.boolean}
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

log = logging.getLogger("graphsvc")


def kernel(function: _F, **options: Any) -> _F:
    """Compile a function that Python calls, or load it from the cache. An argument of another type is a `TypeError`."""
    if numba.config.DISABLE_JIT:
        return np.errstate(over="ignore")(function)  # hashes wrap around on purpose
    # Numba notices a change to the function's own file only. It names the cache's files after the function.
    function.__qualname__ += f"_{_shared_digest()}"
    try:
        dispatcher = numba.njit(cache=True, **_OPTIONS, **options)(function)
    except RuntimeError:
        _say_once("No folder can be written to, so each start compiles search again. Set NUMBA_CACHE_DIR.")
        dispatcher = numba.njit(**_OPTIONS, **options)(function)
    hints = get_type_hints(function, include_extras=True)
    dispatcher.compile(tuple(_numba_type(hint) for name, hint in hints.items() if name != "return"))
    dispatcher.disable_compile()
    if dispatcher.stats.cache_misses:
        _say_once("Compiling search for this machine. It takes up to a minute, once.")
    return cast(_F, dispatcher)


def vectorised(function: _F) -> _F:
    """Compile a kernel whose sums may be taken in another order, which lets the processor add several at once."""
    return kernel(function, fastmath={"reassoc", "contract"})


def helper(function: _F) -> _F:
    """Compile a function that only kernels call, and that makes no array. It must stand before its callers.

    It is inlined and counts no references, because a call would otherwise touch every array of every argument.
    """
    return cast(_F, numba.njit(**_OPTIONS, no_cpython_wrapper=True, _nrt=False, forceinline=True)(function))


def allocating_helper(function: _F) -> _F:
    """Compile a function that only kernels call, and that makes arrays."""
    return cast(_F, numba.njit(**_OPTIONS, no_cpython_wrapper=True, _nrt=True)(function))


def _numba_type(hint: Any) -> Any:
    """Translate an annotation: a scalar, a named tuple, or one of the array types of layouts.py."""
    if hint in _SCALARS:
        return _SCALARS[hint]
    if hasattr(hint, "_fields"):
        fields = get_type_hints(hint, include_extras=True).values()
        return numba.types.NamedTuple([_numba_type(field) for field in fields], hint)
    dtype, dimensions, *written = hint.__metadata__
    return numba.types.Array(numba.from_dtype(np.dtype(dtype)), dimensions, "C", readonly=not written)


@cache
def _shared_digest() -> str:
    """Return a hash of all else that changes a kernel's machine code."""
    sources = b"".join(Path(__file__).with_name(name).read_bytes() for name in _SHARED_FILES)
    return xxh32_hexdigest(sources + str(numba.config.BOUNDSCHECK).encode())


@cache
def _say_once(message: str) -> None:
    log.info("%s", message)
