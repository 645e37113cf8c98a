"""The router: its decisions, what they were trained with, and the route that they give."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Literal, TypeAlias

from graphsvc_router.archive import FIRST, WITH_DRAFTS, Array, pack, prefixed, under, unpacked
from graphsvc_router.decision import Decision
from graphsvc_router.features import UNCERTAINTY, Features, Sources, features_of, group_of, in_group
from graphsvc_router.privacy import private_matter
from graphsvc_router.tables import Table

Route: TypeAlias = Literal["deep", "graph", "flat", "broad", "direct"]
# Has the reader draft an answer, and gives its signals of uncertainty; `None` if there is no draft.
Doubt: TypeAlias = Callable[[], Features | None]

DEFAULT_FILE = "default.npz"
# The decisions, by the step that each may skip. The last is the default router's alone, for want of a collection.
DEEP = "deep"
GRAPH = "graph"
RETRIEVAL = "retrieval"
GRAPH_UNSEEN = "graph_unseen"


@dataclass(frozen=True, slots=True)
class Choice:
    """`features` include the gain that each decision expected, and its threshold."""

    route: Route
    why: str
    features: Features


@dataclass(frozen=True, slots=True)
class Router:
    """A decision that it lacks is the default router's. `questions` are hashes of those that it was trained on."""

    decisions: Mapping[str, Decision]
    tables: Mapping[str, Table] = field(default_factory=dict)
    without: Sequence[str] = ()
    cross_encoder: str | None = None
    questions: Sequence[str] = ()

    @property
    def signals(self) -> list[str]:
        """The features of the reader's uncertainty that it goes by."""
        names = self.decisions[RETRIEVAL].inputs.names if RETRIEVAL in self.decisions else ()
        return [name for name in names if group_of(name) == UNCERTAINTY]

    @property
    def needs_drafts(self) -> bool:
        return bool(self.signals)

    def choose(self, sources: Sources, direct: Doubt | None = None) -> Choice:
        """`direct` allows that route. It is called only if this router `needs_drafts`, and for no private matter."""
        features = features_of(sources, self.without)
        note = "" if sources.corpus else " There is no collection, or it is empty, so only the question counted."
        if direct and (self.needs_drafts or self._skips(RETRIEVAL, "retrieval", features)):
            obstacle = private_matter(sources)
            if self.needs_drafts and not obstacle:
                obstacle = self._against_draft(direct(), features)
            if not obstacle:
                return Choice("direct", f"The reader is expected to do about as well without passages.{note}", features)
            note = f" It is not answered directly, because {obstacle}."
        if self._skips(GRAPH if sources.corpus else GRAPH_UNSEEN, "graph", features):
            return Choice("flat", f"The graph is expected to add little to flat search.{note}", features)
        return Choice("graph", f"The graph is expected to do better than flat search.{note}", features)

    def climbed(self, choice: Choice, outlook: Features) -> Choice:
        """Return `deep` in place of `graph` if the judge should pay. `outlook` describes what the graph has found."""
        features = choice.features | outlook
        if self._skips(DEEP, "deep", features):
            return Choice("graph", f"{choice.why} The judge is expected to add little.", features)
        return Choice("deep", "The graph leaves doubt, which the judge is expected to settle.", features)

    def to_bytes(self) -> bytes:
        headers = {}
        arrays = dict[str, Array]()
        for name, decision in self.decisions.items():
            headers[name], own = decision.parts()
            arrays |= prefixed(name, own)
        for name, table in self.tables.items():
            arrays |= prefixed(name, table.arrays)
        about = {"tables": list(self.tables), "without": list(self.without), "cross_encoder": self.cross_encoder}
        version = WITH_DRAFTS if self.needs_drafts else FIRST
        return pack({"decisions": headers, **about, "questions": list(self.questions)}, arrays, version)

    @classmethod
    def from_bytes(cls, data: bytes, what: str) -> "Router":
        with unpacked(data, what) as (header, arrays):
            decisions = {
                name: Decision.from_parts(own, under(name, arrays)) for name, own in header["decisions"].items()
            }
            for decision in decisions.values():
                decision.gain({})  # so that a misshapen array fails here, and not in a search
            tables = {name: Table(**under(name, arrays)) for name in header["tables"]}
            return cls(decisions, tables, header["without"], header["cross_encoder"], header.get("questions", ()))

    def _against_draft(self, uncertainty: Features | None, features: Features) -> str | None:
        if uncertainty is None:
            return "the reader abstained or failed, or is no language model"
        features |= in_group(UNCERTAINTY, uncertainty)
        if any(features[name] is None for name in self.signals):  # as missing values, they would pass for average
            return "the router was trained with log-probabilities, and the reader gave none"
        return None if self._skips(RETRIEVAL, "retrieval", features) else "passages are expected to help the reader"

    def _skips(self, name: str, step: str, features: Features) -> bool:
        decision = self.decisions.get(name) or default_router().decisions[name]
        gain = decision.gain(features)
        features |= {f"{step}_gain": round(gain, 2), f"{step}_threshold": round(decision.threshold, 2)}
        return gain < decision.threshold


@cache
def default_bytes() -> bytes:
    return (files(__package__) / DEFAULT_FILE).read_bytes()


@cache
def default_router() -> Router:
    return Router.from_bytes(default_bytes(), DEFAULT_FILE)
