"""What the synonym pass must know of every name. A large table is kept between passes, and is safe to delete."""

import hashlib
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphsvc_core.files.arrays import load_arrays, save_arrays
from graphsvc_core.files.private import private_folder
from graphsvc_core.portions import portions
from graphsvc_core.records import Entity
from graphsvc_core.stores import require_head
from graphsvc_core.stores.protocol import Store
from graphsvc_core.text.keys import KEY_LENGTH, is_local
from graphsvc_core.text.tokens import distinguishing_marks
from graphsvc_ingest.resolution.names.acronyms import initials, short_form
from graphsvc_ingest.resolution.synonyms.pairs import MOST_SHORT_FORMS, short_forms, short_key

Array: TypeAlias = NDArray[Any]

KEPT_FROM = 10_000  # names; fewer are read from the store in a moment
_REWRITTEN_FROM = 1000  # changed names; fewer are read again by the next pass, which is quicker than writing all
_PREFIX = "names-v4-"  # raise the version with any change to a column's meaning
_MIN_ACRONYM_LETTERS = 3  # two letters fit too many names
_PORTION = 4096


class NameTable:
    """A row for each entity, sorted by id. The others than `id`, `length`, `pending` and `vector` are hashes, or 0.

    `letters` are an acronym's own, and `initials` those that it could have. Likewise `key` and `short_forms`.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._dtype = np.dtype(
            [
                ("id", f"S{KEY_LENGTH}"),
                ("marks", "u8"),
                ("letters", "u8"),
                ("initials", "u8", (2,)),
                ("key", "u8"),
                ("short_forms", "u8", (MOST_SHORT_FORMS,)),
                ("length", "f4"),
                ("pending", "?"),
                ("vector", "i1", (require_head(store).settings.dimensions,)),
            ],
            align=True,
        )
        self.rows, self._unsaved = self._updated() or (self._read(store.entities()), _REWRITTEN_FROM)

    def ids(self, rows: Array) -> list[str]:
        return [id.decode() for id in self.rows["id"][rows].tolist()]

    def find(self, ids: Collection[str]) -> dict[str, int]:
        """The rows of those that exist."""
        known = self.rows["id"]
        rows = np.minimum(known.searchsorted(np.array(list(ids), known.dtype)), len(known) - 1)
        return {id: row for id, found, row in zip(ids, self.ids(rows), rows.tolist(), strict=True) if id == found}

    def keep(self) -> None:
        """Once no name is pending. If it cannot be written, the next pass reads the store."""
        if len(self.rows) < KEPT_FROM or self._unsaved < _REWRITTEN_FROM:
            return
        self.rows["pending"] = False
        folder = self._store.cache_dir
        with suppress(OSError):
            private_folder(folder)
            for old in folder.glob("names-*"):
                old.unlink()
            arrays = {"rows": self.rows.view("u1"), "size": np.array(self._dtype.itemsize)}
            save_arrays(folder / f"{_PREFIX}{require_head(self._store).revision}", arrays)

    def _updated(self) -> tuple[Array, int] | None:
        """The kept table with the store's later changes, and their number."""
        for path in self._store.cache_dir.glob(f"{_PREFIX}*"):
            kept = self._load(path)
            changes = self._store.changes_since(path.name.removeprefix(_PREFIX))
            if kept is None or changes is None or 2 * len(changes.entities) > len(kept):
                continue
            self.rows, fresh = kept, self._read(self._store.entities(changes.entities))
            staying = np.delete(np.arange(len(kept)), list(self.find(changes.entities).values()))
            places = staying.searchsorted(kept["id"].searchsorted(fresh["id"]))
            rows = kept.take(np.insert(staying, places, 0))
            rows[places + np.arange(len(fresh))] = fresh
            return rows, len(changes.entities)
        return None

    def _load(self, path: Path) -> Array | None:
        saved = load_arrays(path)
        return saved["rows"].view(self._dtype) if saved and saved["size"] == self._dtype.itemsize else None

    def _read(self, entities: Iterable[Entity]) -> Array:
        rows = np.concatenate([np.zeros(0, self._dtype), *map(self._described, portions(entities, _PORTION))])
        return rows.take(np.argsort(rows["id"], kind="stable"))

    def _described(self, entities: list[Entity]) -> Array:
        rows = np.zeros(len(entities), self._dtype)
        names = [entity.name * (any(entity.vector) or not is_local(entity.id, entity.name)) for entity in entities]
        rows["id"] = [entity.id for entity in entities]
        rows["pending"] = [entity.pending for entity in entities]
        rows["marks"] = [_hash(" ".join(distinguishing_marks(name))) for name in names]
        rows["letters"] = [_acronym(short_form(name) or "") for name in names]
        rows["initials"] = [[*map(_acronym, sorted(initials(name))), 0, 0][:2] for name in names]
        rows["key"] = [_hash(short_key(name)) for name in names]
        forms = ([*map(_hash, short_forms(name)), *[0] * MOST_SHORT_FORMS] for name in names)
        rows["short_forms"] = [hashes[:MOST_SHORT_FORMS] for hashes in forms]
        rows["vector"] = np.frombuffer(b"".join(entity.vector for entity in entities), np.int8).reshape(len(rows), -1)
        floats = rows["vector"].astype(np.float32)
        rows["length"] = np.sqrt(np.maximum(np.vecdot(floats, floats), 1))
        return rows


def _acronym(letters: str) -> int:
    return _hash(letters) if len(letters) >= _MIN_ACRONYM_LETTERS else 0


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) >> 1 if text else 0
