"""The router that a collection uses: the one that the settings name, else its own, else the default."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from graphsvc.search.graph.lineage import has_lineage
from graphsvc.search.question import Question
from graphsvc.search.routing.breadth import why_broad
from graphsvc.search.routing.evidence import WordEvidence, with_results, word_evidence
from graphsvc.snapshot.view import View
from graphsvc_core.errors import ModelError
from graphsvc_core.lazy import lazy
from graphsvc_core.models.pair_classifier import pair_classifier
from graphsvc_core.settings import Settings
from graphsvc_router.features import RATINGS, Features, Sources, word_features
from graphsvc_router.form import form_bytes
from graphsvc_router.policy import Choice, Doubt, Router, default_bytes
from graphsvc_router.tables import Table

ROUTER_ARTIFACT, RATINGS_ARTIFACT = "router", "knowledgability"


class Prepared(NamedTuple):
    """What the router needs of a question's words."""

    evidence: WordEvidence
    features: dict[str, Features]


class Routing:
    def __init__(self, artifacts: Mapping[str, bytes], settings: Settings) -> None:
        self._artifacts = artifacts
        self._settings = settings

    @lazy
    def data(self) -> bytes:
        path = self._settings.router
        if path is None or str(path) == "default":
            return (None if path else self._artifacts.get(ROUTER_ARTIFACT)) or default_bytes()
        try:
            return path.expanduser().read_bytes()
        except OSError as error:
            raise ModelError(f"The router {path} cannot be read ({error.strerror}). Check GRAPHSVC_ROUTER.") from None

    @lazy
    def router(self) -> Router:
        return Router.from_bytes(self.data, "The router")

    @lazy
    def digest(self) -> str:
        """Of all that a route depends on."""
        parts = self.data, default_bytes(), form_bytes(), self._artifacts.get(RATINGS_ARTIFACT, b"")
        return hashlib.blake2b(b"".join(parts), digest_size=12).hexdigest()

    @lazy
    def ratings(self) -> Table | None:
        data = self._artifacts.get(RATINGS_ARTIFACT)
        return None if data is None else Table.from_bytes(data, "The table of knowledgability")

    def prepare(self, view: View, question: Question, router: Router) -> Prepared:
        evidence = word_evidence(question, view.graph)
        return Prepared(evidence, word_features(Sources(question.text, evidence.corpus, self._tables(router))))

    def choose(
        self,
        view: View | None,
        question: Question | str,
        prepared: Prepared | None = None,
        *,
        direct: Doubt | None = None,
    ) -> Choice:
        if view is None or not len(view.snapshot.searched):
            return self.router.choose(self.sources(None, question, self.router), direct)
        question = Question.of(view, question) if isinstance(question, str) else question
        why = why_broad(view.snapshot, question)
        choice = self.router.choose(self.sources(view, question, self.router, prepared), None if why else direct)
        if why:
            return replace(choice, route="broad", why=why)
        if choice.route == "flat" and has_lineage(view.snapshot, question):
            return replace(choice, route="graph", why="Its best matches have references, which flat search ignores.")
        return choice

    def sources(
        self, view: View | None, question: Question | str, router: Router, prepared: Prepared | None = None
    ) -> Sources:
        """What `router` needs to know. Without a collection there is no `view`, and it has the text alone."""
        tables = self._tables(router)
        if view is None or not len(view.snapshot.searched):
            return Sources(question if isinstance(question, str) else question.text, None, tables)
        question = Question.of(view, question) if isinstance(question, str) else question
        cross_encoder = pair_classifier(router.cross_encoder, self._settings.models) if router.cross_encoder else None
        evidence, known = prepared or (word_evidence(question, view.graph), {})
        return Sources(question.text, with_results(evidence, question, view.graph, cross_encoder), tables, known)

    def _tables(self, router: Router) -> dict[str, Table]:
        return {**router.tables, **({RATINGS: self.ratings} if self.ratings else {})}
