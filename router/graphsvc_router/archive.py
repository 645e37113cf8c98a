"""The file format of everything that the router stores: a JSON header and NumPy arrays in a zip, with no pickle."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphsvc_core.errors import InputError, StoreVersionError

Array: TypeAlias = NDArray[Any]

FIRST = 1  # the first version
WITH_DRAFTS = 2  # a release that makes no drafts must refuse a router that needs them


def pack(header: Mapping[str, Any], arrays: Mapping[str, Array], version: int = FIRST) -> bytes:
    encoded = np.frombuffer(json.dumps({"version": version, **header}).encode(), np.uint8)
    np.savez_compressed(file := io.BytesIO(), header=encoded, **arrays)  # type: ignore[arg-type]
    return file.getvalue()


@contextmanager
def unpacked(data: bytes, what: str) -> Iterator[tuple[dict[str, Any], dict[str, Array]]]:
    """A part that the block inside finds missing or misshapen is reported as damage too."""
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as file:
            arrays = dict(file)
        header = json.loads(arrays.pop("header").tobytes())
        if header["version"] > WITH_DRAFTS:
            raise StoreVersionError(f"{what} has format {header['version']}, which needs a later graphsvc. Upgrade.")
        yield header, arrays
    except (ValueError, LookupError, TypeError, OSError, EOFError, zipfile.BadZipFile, zlib.error):
        raise InputError(f"{what} is damaged, or is not what `graphsvc train` writes. Train it again.") from None


def under(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {name.removeprefix(f"{prefix}."): array for name, array in arrays.items() if name.startswith(f"{prefix}.")}


def prefixed(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}
