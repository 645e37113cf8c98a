"""Named arrays in one file, which is checked whole before it is mapped into memory.

The file is a checksum of all that follows, the header's length, a JSON header, and then the arrays. Each may
be followed by room for more rows.
"""

import hashlib
import json
import math
import mmap
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr
from numpy.typing import NDArray
from xxhash import xxh3_64

from graphsvc_core.files.private import replacing

_FIELD = 8  # bytes of the checksum, and of the length
_ALIGNMENT = 64
_SPARE_ROWS = 1024
# Else Linux refuses to map a file that is larger than its memory. Python names the flag from 3.13 on.
_NO_RESERVE = getattr(mmap, "MAP_NORESERVE", 0x4000 if sys.platform == "linux" else 0)


def save_arrays(path: Path, arrays: Mapping[str, NDArray[Any]], room: float = 0) -> None:
    """`room` is the share by which each can grow in place."""
    spare = {name: math.ceil(room * len(array)) + _SPARE_ROWS if room else 0 for name, array in arrays.items()}
    header = json.dumps([(name, dtype_to_descr(own.dtype), own.shape, spare[name]) for name, own in arrays.items()])
    checksum = xxh3_64()
    with replacing(path) as draft, draft.open("wb") as file:

        def write(data: Any) -> None:
            checksum.update(data)
            file.write(data)

        file.write(bytes(_FIELD))
        write(len(header).to_bytes(_FIELD) + header.encode())
        for name, array in arrays.items():
            write(bytes(-file.tell() % _ALIGNMENT))
            write(array.ravel().view("u1").data)
            write(bytes(spare[name] * array.itemsize * math.prod(array.shape[1:])))
        file.seek(0)
        file.write(checksum.digest())


def load_arrays(path: Path, *, again: bool = False) -> dict[str, NDArray[Any]] | None:
    """`None` if the file is missing or damaged. A damaged one is removed.

    `again` is for a file that was loaded before. It is not checked, and its arrays may be changed, in memory only.
    """
    try:
        with path.open("rb") as file:
            if again and hasattr(mmap, "MAP_PRIVATE"):
                data = mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE | _NO_RESERVE)
            elif again:  # on Windows
                data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
            elif file.read(_FIELD) == hashlib.file_digest(file, xxh3_64).digest():
                data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            else:
                path.unlink()
                return None
        return dict(_mapped(data))
    except (OSError, ValueError):
        return None


def extended(array: NDArray[Any], rows: NDArray[Any]) -> NDArray[Any]:
    """In place, if it was loaded `again` and has the room; else a copy."""
    whole = array.base
    length = len(array) + len(rows)
    is_own = isinstance(whole, np.ndarray) and isinstance(whole.base, memoryview | mmap.mmap) and whole.flags.writeable
    if whole is None or not is_own or len(whole) < length:
        return np.concatenate([array, rows], dtype=array.dtype, casting="unsafe")
    whole[len(array) : length] = rows
    return whole[:length]


def _mapped(data: mmap.mmap) -> Iterator[tuple[str, NDArray[Any]]]:
    offset = 2 * _FIELD + int.from_bytes(data[_FIELD : 2 * _FIELD])
    for name, description, shape, spare in json.loads(data[2 * _FIELD : offset]):
        offset += -offset % _ALIGNMENT
        dtype = np.dtype((descr_to_dtype(description), tuple(shape[1:])))
        whole = np.frombuffer(data, dtype, (shape or [1])[0] + spare, offset)
        yield name, whole[: shape[0]] if shape else whole.reshape(())
        offset += whole.nbytes
