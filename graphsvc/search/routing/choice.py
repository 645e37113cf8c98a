"""The router that a collection uses: the one that the settings name, else its own, else the default."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace

from graphsvc.search.query.reading import Query, read_query
from graphsvc.search.ranker.lineage import has_lineage
from graphsvc.search.routing.breadth import why_broad
from graphsvc.search.routing.evidence import corpus_for
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.view import View
from graphsvc_core.errors import ModelError
from graphsvc_core.lazy import lazy
from graphsvc_core.models.pair_classifier import pair_classifier
from graphsvc_core.settings import Settings
from graphsvc_router.features import RATINGS, Sources
from graphsvc_router.form import form_bytes
from graphsvc_router.policy import Choice, Doubt, Router, default_bytes
from graphsvc_router.tables import Table

ROUTER_ARTIFACT = "router"
RATINGS_ARTIFACT = "knowledgability"

_DATES_LOOKED_AT = 5  # passages


class Routing:
    def __init__(self, artifacts: Mapping[str, bytes], settings: Settings) -> None:
        self._artifacts = artifacts
        self._settings = settings

    @lazy
    def data(self) -> bytes:
        """The router's file."""
        path = self._settings.router
        if path is None:
            return self._artifacts.get(ROUTER_ARTIFACT) or default_bytes()
        if str(path) == "default":
            return default_bytes()
        try:
            return path.expanduser().read_bytes()
        except OSError as error:
            raise ModelError(f"The router {path} cannot be read ({error.strerror}). Check GRAPHSVC_ROUTER.") from None

    @lazy
    def router(self) -> Router:
        return Router.from_bytes(self.data, "The router")

    @lazy
    def digest(self) -> str:
        """A hash of all that a route depends on."""
        parts = self.data, default_bytes(), form_bytes(), self._artifacts.get(RATINGS_ARTIFACT, b"")
        return hashlib.blake2b(b"".join(parts), digest_size=12).hexdigest()

    @lazy
    def ratings(self) -> Table | None:
        data = self._artifacts.get(RATINGS_ARTIFACT)
        return None if data is None else Table.from_bytes(data, "The table of knowledgability")

    def choose(self, view: View, query: Query, direct: Doubt | None = None) -> Choice:
        """Return the router's choice, unless a rule asks for `broad` or `graph`. `direct` allows that route."""
        sources = self._sources(view, query, self.router)
        if not len(view.snapshot.searched):
            return self.router.choose(sources, direct)
        if why := why_broad(view.snapshot, query):
            return replace(self.router.choose(sources), route="broad", why=why)
        choice = self.router.choose(sources, direct)
        if choice.route == "flat" and has_lineage(view.snapshot, query.matcher):
            return replace(choice, route="graph", why="Its best matches have references, which flat search ignores.")
        if choice.route == "flat" and _has_dated_matches(view.snapshot, query):
            return replace(choice, route="graph", why="Its best matches differ in date, which flat search ignores.")
        if choice.route == "flat" and query.scope:
            return replace(choice, route="graph", why="It names the documents to look in, which flat search ignores.")
        return choice

    def choose_unseen(self, text: str, direct: Doubt | None = None) -> Choice:
        """Choose a route with no collection, by the text alone."""
        return self.router.choose(self.sources_for_text(None, text, self.router), direct)

    def sources_for_text(self, view: View | None, text: str, router: Router) -> Sources:
        """Return all that `router` would be told of a question."""
        if view is None:
            return Sources(text, None, self._tables(router))
        return self._sources(view, read_query(view, text, "flat"), router)

    def _sources(self, view: View, query: Query, router: Router) -> Sources:
        if not len(view.snapshot.searched):
            return Sources(query.text, None, self._tables(router))
        cross_encoder = pair_classifier(router.cross_encoder, self._settings.models) if router.cross_encoder else None
        return Sources(query.text, corpus_for(view, query.matcher, cross_encoder), self._tables(router))

    def _tables(self, router: Router) -> dict[str, Table]:
        return {**router.tables, **({RATINGS: self.ratings} if self.ratings else {})}


def _has_dated_matches(snapshot: Snapshot, query: Query) -> bool:
    if not snapshot.dated_span:
        return False
    days = snapshot.dates["passage"][query.matcher.best_flat(_DATES_LOOKED_AT).rows, 0]
    return len(set(days.tolist()) - {0}) > 1
