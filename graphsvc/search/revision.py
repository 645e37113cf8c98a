"""All that one revision of a collection is searched with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from graphsvc.options.filters import Condition
from graphsvc.search.coverage.guarantees import Guarantees
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.ranker.network import Ranker, deep_ranker, default_ranker
from graphsvc.search.routing.choice import Routing
from graphsvc.snapshot.build.files import Layers
from graphsvc.snapshot.view import View
from graphsvc_core.models.encoders.loading import default_encoder, stored_encoder
from graphsvc_core.models.encoders.profiles import profile_of
from graphsvc_core.models.judge import Judge, load_judge
from graphsvc_core.progress import Progress
from graphsvc_core.settings import Settings
from graphsvc_core.stores.protocol import Head, Store
from graphsvc_core.text.keys import digest


@dataclass(frozen=True, slots=True)
class Revision:
    id: str
    layers: Layers
    view: View
    tuning: Tuning
    ranker: Callable[[], Ranker]  # loaded on first use: training a new one needs a revision too
    deep_ranker: Callable[[], Ranker]
    judge: Callable[[], Judge | None]
    routing: Routing
    guarantees: Guarantees
    cache_dir: Path
    progress: Progress
    is_scoped: bool = False

    def within(self, conditions: Sequence[Condition]) -> "Revision":
        """Return the revision as it would be with only the documents that meet `conditions`, for a filtered key."""
        cache_dir = self.cache_dir / f"scope-{digest(conditions)}"
        return replace(self, view=self.view.scope(conditions), cache_dir=cache_dir, is_scoped=True)


def open_revision(store: Store, head: Head, layers: Layers, settings: Settings, progress: Progress) -> Revision:
    artifacts = store.artifacts()  # now, for a search must outlast its store
    tuning = Tuning()
    snapshot = layers.snapshot
    encoder = cache(partial(stored_encoder, head.settings, settings))
    view = View(snapshot, encoder, partial(default_encoder, settings), profile_of(head.settings.encoder), tuning.links)
    routing = Routing(artifacts, settings)
    judge = partial(load_judge, settings.models)
    guarantees = Guarantees(artifacts, snapshot, head.settings, tuning, routing, judge)
    return Revision(
        head.revision,
        layers,
        view,
        tuning,
        default_ranker,
        deep_ranker,
        judge,
        routing,
        guarantees,
        store.cache_dir,
        progress,
    )
