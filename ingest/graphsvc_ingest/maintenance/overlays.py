"""Resolving stored documents again, when the vocabulary, the curation or the graph's version changes.

Each change is first stored as not yet applied, so a job that is stopped in between is finished by the next.
"""

from collections.abc import Callable, Collection
from dataclasses import replace

from graphsvc_core import curation, vocabulary
from graphsvc_core.curation import ON_SYNONYMS, Curation, Statement, dump_curation, load_curation
from graphsvc_core.portions import portions
from graphsvc_core.progress import Progress
from graphsvc_core.records import GRAPH_VERSION
from graphsvc_core.stores import require_head
from graphsvc_core.stores.lease import Commit
from graphsvc_core.stores.protocol import Batch, Store
from graphsvc_core.vocabulary import TermList, Vocabulary, dump_vocabulary, joined, load_vocabulary
from graphsvc_ingest.resolution.curating import Curator
from graphsvc_ingest.resolution.document import Resolver
from graphsvc_ingest.run.batches import plan_batch
from graphsvc_ingest.run.vectors import VectorWork, needs_vector

_DOCUMENTS, _ENTITIES = 100, 4000


class Overlays:
    """For a job that holds the lease, and ends with the synonym pass."""

    def __init__(self, store: Store, commit: Commit, vectors: VectorWork, progress: Progress) -> None:
        self._store, self._commit, self._vectors, self._progress = store, commit, vectors, progress

    def resolver(self, given: TermList | None = None) -> Resolver:
        """Once all stored documents follow it. `given` is a list of terms for the vocabulary."""
        stored, curated = load_vocabulary(self._store), load_curation(self._store)
        wanted = Vocabulary(stored.lists if given is None else joined(stored.lists, given))
        resolver = Resolver(wanted.terms, curated)
        if not (stored.applied and curated.applied) or stored.terms != wanted.terms:
            self._commit(Batch(artifacts={vocabulary.ARTIFACT: dump_vocabulary(replace(wanted, applied=False))}))
            self._resolve(resolver, None, "Applying the vocabulary")
            done = {} if curated.applied else {curation.ARTIFACT: dump_curation(replace(curated, applied=True))}
            self._commit(Batch(artifacts={vocabulary.ARTIFACT: dump_vocabulary(wanted), **done}))
        elif stored != wanted:
            self._commit(Batch(artifacts={vocabulary.ARTIFACT: dump_vocabulary(wanted)}, quiet=True))
        return resolver

    def curate(self, edit: Callable[[tuple[Statement, ...]], list[Statement]]) -> list[Statement]:
        """Returns the statements that came or went."""
        self.resolver()
        before = load_curation(self._store)
        after = Curation(tuple(edit(before.statements)))
        if after == before:
            return []
        changed = [
            each
            for one, other in ((before, after), (after, before))
            for each in one.statements
            if each not in other.statements
        ]
        curator, named = Curator(before), {id for each in changed or after.statements for id in each.entities}
        named |= set(map(curator.final, named))
        relinked = [replace(entity, pending=True) for entity in self._store.entities(named)]
        is_applied = all(each.action in ON_SYNONYMS for each in changed or after.statements)
        stored = {curation.ARTIFACT: dump_curation(replace(after, applied=is_applied))}
        self._commit(Batch(entities=relinked, artifacts=stored))
        if not is_applied:
            # No document mentions a hidden entity, so any may have it.
            documents = None if any(map(curator.hides, named)) else self._store.mentioning(named)
            self._resolve(Resolver(load_vocabulary(self._store).terms, after), documents, "Applying the curation")
            self._commit(Batch(artifacts={curation.ARTIFACT: dump_curation(after)}))
        return changed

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

    def _resolve(self, resolver: Resolver, ids: Collection[str] | None, stage: str, *, renew: bool = False) -> set[str]:
        self._progress.begin(stage, "documents", self._store.counts().documents if ids is None else len(ids))
        done = set()
        for documents in portions(self._store.documents(ids), _DOCUMENTS):
            pairs = ((old, resolver.resolved(old, renew=renew)) for old in documents)
            changed = [
                new
                for old, new in pairs
                if (renew and new != old)
                or [p.extraction for p in new.passages] != [p.extraction for p in old.passages]
            ]
            if changed:
                self._commit(plan_batch(self._store, changed, [], self._vectors.names))
            done |= {indexed.document.id for indexed in changed}
            self._progress.advance(len(documents), len(documents))
        return done
