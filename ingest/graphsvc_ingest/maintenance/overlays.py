"""Resolving stored documents again, when the vocabulary, the curation, the schema, their metadata or the rules change.

Each change is first stored as not yet applied, so a job that is stopped in between is finished by the next.
"""

import logging
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

from graphsvc_core import curation, vocabulary
from graphsvc_core.curation import ON_SYNONYMS, Curation, Statement, dump_curation, load_curation
from graphsvc_core.metadata import Metadata, updated
from graphsvc_core.portions import portions
from graphsvc_core.progress import Progress
from graphsvc_core.records import GRAPH_VERSION, Document, Extraction, IndexedDocument
from graphsvc_core.schema import load_schema
from graphsvc_core.stores import require_head
from graphsvc_core.stores.lease import Commit
from graphsvc_core.stores.protocol import Batch, Store
from graphsvc_core.vocabulary import TermList, Vocabulary, dump_vocabulary, joined, load_vocabulary
from graphsvc_ingest.migration import format_1
from graphsvc_ingest.plan.origins.stored import Origin, load_registry
from graphsvc_ingest.plan.relabelling import relabelled
from graphsvc_ingest.readers.kinds import holds_records
from graphsvc_ingest.resolution.conforming import Conformer
from graphsvc_ingest.resolution.curating import Curator
from graphsvc_ingest.resolution.document import Resolver
from graphsvc_ingest.run.batches import plan_batch
from graphsvc_ingest.run.vectors import needs_vector
from graphsvc_ingest.run.workers import Workers

_DOCUMENTS = 100
_ENTITIES = 4000

log = logging.getLogger("graphsvc")


class Overlays:
    """For a job that holds the lease, and ends with the synonym pass."""

    def __init__(self, store: Store, commit: Commit, workers: Workers, progress: Progress) -> None:
        self._store = store
        self._commit = commit
        self._vectors = workers.vectors
        self._encoder = workers.default_encoder
        self._progress = progress

    def resolver(self, given: TermList | None = None) -> Resolver:
        """Once all stored documents follow it. `given` is a list of terms for the vocabulary."""
        stored = load_vocabulary(self._store)
        curated = load_curation(self._store)
        wanted = Vocabulary(stored.lists if given is None else joined(stored.lists, given))
        resolver = Resolver(wanted.terms, curated, self._conformer())
        if not (stored.applied and curated.applied) or stored.terms != wanted.terms:
            self._commit(Batch(artifacts={vocabulary.ARTIFACT: dump_vocabulary(replace(wanted, applied=False))}))
            self._resolve(resolver, None, "Applying the vocabulary")
            done = {} if curated.applied else {curation.ARTIFACT: dump_curation(replace(curated, applied=True))}
            self._commit(Batch(artifacts={vocabulary.ARTIFACT: dump_vocabulary(wanted), **done}))
            if stored.terms != wanted.terms:
                log.info("Terms in the collection's vocabulary: %d.", len(wanted.terms))
        elif stored != wanted:
            self._commit(Batch(artifacts={vocabulary.ARTIFACT: dump_vocabulary(wanted)}, quiet=True))
        if (settings := require_head(self._store).settings).conforming:
            self._resolve(resolver, None, "Applying the schema")
            self._commit(Batch(settings=replace(settings, conforming=False)))
        return resolver

    def curate(self, edit: Callable[[tuple[Statement, ...]], list[Statement]]) -> list[Statement]:
        """Returns the statements that came or went."""
        self.resolver()
        before = load_curation(self._store)
        after = Curation(tuple(edit(before.statements)))
        if after == before:
            return []
        unchanged = set(before.statements).intersection(after.statements)
        changed = [each for each in (*before.statements, *after.statements) if each not in unchanged]
        curator = Curator(before)
        named = {id for each in changed or after.statements for id in each.entities}
        named |= set(map(curator.final, named))
        relinked = [replace(entity, pending=True) for entity in self._store.entities(named)]
        is_applied = all(each.action in ON_SYNONYMS for each in changed or after.statements)
        stored = {curation.ARTIFACT: dump_curation(replace(after, applied=is_applied))}
        self._commit(Batch(entities=relinked, artifacts=stored))
        if not is_applied:
            # No document mentions a hidden entity, so any may have it.
            documents = None if any(map(curator.hides, named)) else self._store.mentioning(named)
            self._resolve(
                Resolver(load_vocabulary(self._store).terms, after, self._conformer()),
                documents,
                "Applying the curation",
            )
            self._commit(Batch(artifacts={curation.ARTIFACT: dump_curation(after)}))
        return changed

    def update(self, documents: Iterable[Document], changes: Metadata) -> int:
        """Lay `changes` over the documents in one commit, so that no search sees only some. Counts the changed."""
        overlays = {}
        outdated = []
        for old in documents:
            overlay = updated(old.metadata, old.overlay, changes)
            if repr(overlay) != repr(old.overlay):  # to `==`, 1 is True
                overlays[old.id] = overlay
                if replace(old, overlay=overlay).fields != old.fields:
                    outdated.append(old.id)
        if not overlays:
            return 0
        changed = []
        if outdated:
            resolver = self.resolver()
            for indexed in self._store.documents(outdated):
                document = replace(indexed.document, overlay=overlays[indexed.document.id])
                new = resolver.resolved(replace(indexed, document=document))
                if _graph_of(new) != _graph_of(indexed):
                    changed.append(new)
        batch = plan_batch(self._store, changed, [], self._vectors.names)
        self._commit(replace(batch, overlays=overlays))
        return len(overlays)

    def store_resolved(self, documents: Iterable[IndexedDocument], resolver: Resolver) -> int:
        """Store documents whose metadata has changed, with the graph that follows from it. Returns their number."""
        count = 0
        for portion in portions(map(resolver.resolved, documents), _DOCUMENTS):
            self._commit(plan_batch(self._store, portion, [], self._vectors.names))
            count += len(portion)
        return count

    def renew(self) -> set[str]:
        """Give all documents, and all synonyms, today's rules. Returns the ids of the documents that changed."""
        settings = require_head(self._store).settings
        if settings.graph_version >= GRAPH_VERSION:
            return set()
        changed = self._resolve(self.resolver(), None, "Resolving", renew=True)
        for entities in portions(self._store.entities(), _ENTITIES):
            blank = bytes(settings.dimensions)
            own = (replace(e, pending=True, vector=e.vector if needs_vector(e.id, e.name) else blank) for e in entities)
            self._commit(Batch(entities=list(own)))
        self._commit(Batch(settings=replace(settings, graph_version=GRAPH_VERSION)))
        return changed

    def _conformer(self) -> Conformer:
        return Conformer(load_schema(require_head(self._store).settings.schema), self._encoder)

    def _resolve(self, resolver: Resolver, ids: Collection[str] | None, stage: str, *, renew: bool = False) -> set[str]:
        self._progress.begin(stage, "documents", self._store.counts().documents if ids is None else len(ids))
        done = set()
        origins = {origin.key: origin for origin in load_registry(self._store).origins} if renew else {}
        for documents in portions(self._store.documents(ids), _DOCUMENTS):
            changed = []
            for old in documents:
                new = resolver.resolved(_with_known_labels(old, origins) if renew else old, renew=renew)
                if (renew and new != old) or _graph_of(new) != _graph_of(old):
                    changed.append(new)
            if changed:
                self._commit(plan_batch(self._store, changed, [], self._vectors.names))
            done |= {indexed.document.id for indexed in changed}
            self._progress.advance(len(documents), len(documents))
        return done


def _graph_of(indexed: IndexedDocument) -> list[Extraction]:
    return [passage.extraction for passage in indexed.passages]


def _with_known_labels(indexed: IndexedDocument, origins: Mapping[str, Origin]) -> IndexedDocument:
    """Before format 4, only a document's origin knew which of its keys were labels."""
    document = indexed.document
    if document.origin in origins:
        return relabelled(indexed, origins[document.origin].labels, document.file)
    if format_1.is_unplaced(document.origin) and not holds_records(document.file):  # format 1 read no fields from it
        return relabelled(indexed, {"": document.metadata}, document.file)
    return indexed
