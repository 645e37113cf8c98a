"""Metadata that labels and `update` lay over a document's own. In an overlay, `None` unsets a key.

Keys are matched as filters match them: in any case, and with dots for nesting. Otherwise a document whose `Team` was
set again as `team` would pass the filters of both values.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

Metadata: TypeAlias = Mapping[str, Any]


def folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip().casefold())


def flattened(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Each item of a list counts as a value, and nested keys are joined by dots."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from flattened(f"{key}.{name}", inner)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from flattened(key, item)
    else:
        yield key, value


def changed_keys(before: Metadata, after: Metadata) -> set[str]:
    """Flattened and folded."""
    cells = (
        {(folded(key), repr(value)) for name, held in own.items() for key, value in flattened(name, held)}
        for own in (before, after)
    )
    return {key for key, _ in next(cells) ^ next(cells)}


def laid_over(own: Metadata, overlay: Metadata) -> Metadata:
    if not overlay:
        return own
    families = _families(own)
    for key, value in sorted(overlay.items(), key=lambda item: len(item[0])):  # an outer key before those in it
        root = _root(key)
        families[root] = _without(families[root], folded(key)) | ({} if value is None else {key: value})
    return _joined(families)


def without_keys(metadata: Metadata, keys: Iterable[str]) -> Metadata:
    return laid_over(metadata, dict.fromkeys(keys))


def followed_by(overlay: Metadata, changes: Metadata) -> Metadata:
    """One overlay that does what `overlay` and then `changes` do."""
    for key, value in changes.items():
        rest = {name: held for name, held in overlay.items() if not _is_within(folded(name), folded(key))}
        overlay = dict(sorted({**rest, key: value}.items()))
    return overlay


def updated(own: Metadata, overlay: Metadata, changes: Metadata) -> Metadata:
    """`overlay` after `changes`. A key that gets the document's own value back leaves it."""
    owns = _families(own)
    families = _families(overlay)
    for key, value in changes.items():
        root = _root(key)
        changed = followed_by(families[root], {key: value})
        rest = {name: held for name, held in changed.items() if name != key}
        is_own = repr(laid_over(owns[root], rest)) == repr(laid_over(owns[root], changed))  # to `==`, 1 is True
        families[root] = rest if is_own else dict(changed)
    return _joined(families)


def carried_over(overlay: Metadata, before: Metadata, after: Metadata) -> Metadata:
    """What stays of it when a document's own metadata changes. For each key, the later change wins."""
    changed = changed_keys(before, after) if overlay else set()
    kept = {key: value for key, value in overlay.items() if not any(_is_within(own, folded(key)) for own in changed)}
    for key in overlay.keys() - kept.keys():  # of a nested value, the parts that the document has not changed
        leaves = [(folded(name), value) for name, value in flattened(key, overlay[key]) if value is not None]
        for leaf in changed_keys(before, laid_over(before, {key: overlay[key]})) - changed - {folded(key)}:
            values = [value for name, value in leaves if name == leaf]
            kept[leaf] = values if len(values) > 1 else next(iter(values), None)
    return dict(sorted(kept.items()))


def _root(key: str) -> str:
    return folded(key).partition(".")[0]


def _families(metadata: Metadata) -> defaultdict[str, dict[str, Any]]:
    """Group the keys by their first part. A change to one key can only touch those of its own family."""
    families = defaultdict[str, dict[str, Any]](dict)
    for key, value in sorted(metadata.items()):
        families[_root(key)][key] = value
    return families


def _joined(families: Mapping[str, Metadata]) -> Metadata:
    return dict(sorted(item for family in families.values() for item in family.items()))


def _is_within(key: str, outer: str) -> bool:
    return key == outer or key.startswith(f"{outer}.")


def _without(value: Any, key: str) -> Any:
    if isinstance(value, list):
        return [_without(item, key) for item in value]
    if not isinstance(value, Mapping):
        return value
    return {
        name: _without(inner, key.removeprefix(f"{folded(name)}.")) if _is_within(key, folded(name)) else inner
        for name, inner in value.items()
        if not _is_within(folded(name), key)
    }
