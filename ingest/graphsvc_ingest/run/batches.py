"""What a change of documents means for the entities, worked out before the write."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from graphsvc_core.portions import portions
from graphsvc_core.records import ALIAS_PREDICATE, Entity, IndexedDocument
from graphsvc_core.stores.lease import Commit
from graphsvc_core.stores.protocol import Batch, Store
from graphsvc_core.text.keys import spelling_rank

_REMOVED = 200  # documents in one commit


def plan_batch(
    store: Store,
    documents: Sequence[IndexedDocument],
    removed: Sequence[str],
    encode_names: Callable[[Mapping[str, str]], list[bytes]],
) -> Batch:
    """The batch that stores `documents` and removes the ids `removed`. The caller holds the lease.

    `encode_names` is given the name of each new id.

    An entity exists while a passage mentions it, and shows its best-ranked spelling. It becomes pending when it is
    new, or its spelling or its aliases change.
    """
    replaced = [*removed, *(indexed.document.id for indexed in documents)]
    previous = list(store.documents(replaced))
    _warn_of_foreign_replacements(previous, documents)
    leaving = _spellings(previous)
    arriving = _spellings(documents)
    stored = {entity.id: entity for entity in store.entities(leaving.keys() | arriving.keys())}
    # Only an entity whose shown spelling is leaving needs a look at its other mentions.
    unsure = {id for id, names in leaving.items() if stored[id].name in names - arriving.get(id, set())}
    staying = store.spellings(unsure, replaced) if unsure else {}
    realiased = {end for pair in _aliases(previous) ^ _aliases(documents) for end in pair}

    gone = []
    new = {}
    changed = []
    for id in sorted(leaving.keys() | arriving.keys()):
        others = staying.get(id, set()) if id in unsure or id not in stored else {stored[id].name}
        name = min(arriving.get(id, set()) | others, key=spelling_rank, default=None)
        if name is None:
            gone.append(id)
        elif id not in stored:
            new[id] = name
        elif name != stored[id].name or id in realiased:
            changed.append(Entity(id, name, stored[id].vector))
    vectors = encode_names(new) if new else []
    created = [Entity(id, name, vector) for (id, name), vector in zip(new.items(), vectors, strict=True)]
    return Batch(documents=documents, removed_documents=removed, entities=[*created, *changed], removed_entities=gone)


def remove_documents(store: Store, commit: Commit, ids: Sequence[str]) -> int:
    """Returns their number."""
    for portion in portions(ids, _REMOVED):
        commit(plan_batch(store, [], portion, lambda names: []))
    return len(ids)


def _warn_of_foreign_replacements(previous: Iterable[IndexedDocument], documents: Iterable[IndexedDocument]) -> None:
    """`add` replaces by id, as it is asked to. Across sources that may not be what its caller meant."""
    before = {indexed.document.id: indexed.document for indexed in previous}
    clashes = [
        (old, new)
        for new in (indexed.document for indexed in documents if not indexed.document.file)
        if (old := before.get(new.id)) and old.source != new.source and old.text != new.text
    ]
    for old, new in clashes[:1]:
        message = "%d documents of the source %r, such as %r, replace others with the same ids from the source %r."
        logging.getLogger("graphsvc").warning(message, len(clashes), new.source, new.id, old.source)


def _spellings(documents: Iterable[IndexedDocument]) -> dict[str, set[str]]:
    found = defaultdict(set)
    for indexed in documents:
        for passage in indexed.passages:
            for mention in passage.extraction.mentions:
                found[mention.entity].add(mention.name)
    return dict(found)


def _aliases(documents: Iterable[IndexedDocument]) -> set[tuple[str, str]]:
    extractions = [passage.extraction for indexed in documents for passage in indexed.passages]
    facts = (fact for each in extractions for fact in each.facts if fact.predicate == ALIAS_PREDICATE)
    return {(fact.subject, fact.object) for fact in facts} | {pair for each in extractions for pair in each.aliases}
