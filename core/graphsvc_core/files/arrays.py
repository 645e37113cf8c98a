"""Named arrays in one file, which is checked whole before it is mapped into memory.

The file is a checksum of all that follows, the header's length, a JSON header, and then the arrays.
"""

import hashlib
import json
import mmap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr
from numpy.typing import NDArray
from xxhash import xxh3_64

from graphsvc_core.files.private import replacing

_FIELD = 8  # bytes of the checksum, and of the length
_ALIGNMENT = 64


def save_arrays(path: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    header = json.dumps([(name, dtype_to_descr(array.dtype), array.shape) for name, array in arrays.items()]).encode()
    checksum = xxh3_64()
    with replacing(path) as draft, draft.open("wb") as file:

        def write(data: Any) -> None:
            checksum.update(data)
            file.write(data)

        file.write(bytes(_FIELD))
        write(len(header).to_bytes(_FIELD) + header)
        for array in arrays.values():
            write(bytes(-file.tell() % _ALIGNMENT))
            write(array.ravel().view("u1").data)
        file.seek(0)
        file.write(checksum.digest())


def load_arrays(path: Path) -> dict[str, NDArray[Any]] | None:
    """`None` if the file is missing or damaged. A damaged one is removed."""
    try:
        with path.open("rb") as file:
            if file.read(_FIELD) != hashlib.file_digest(file, xxh3_64).digest():
                path.unlink()
                return None
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except OSError:
        return None
    offset, arrays = 2 * _FIELD + int.from_bytes(data[_FIELD : 2 * _FIELD]), {}
    for name, description, shape in json.loads(data[2 * _FIELD : offset]):
        offset += -offset % _ALIGNMENT
        arrays[name] = np.frombuffer(data, descr_to_dtype(description), int(np.prod(shape)), offset).reshape(shape)
        offset += arrays[name].nbytes
    return arrays
