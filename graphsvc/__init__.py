"""Multi-hop retrieval over a knowledge graph. The names in `__all__` are the whole public interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from graphsvc_core.errors import (
    AccessError,
    CalibrationError,
    ClusterError,
    CoverageError,
    ForbiddenError,
    GraphsvcError,
    InputError,
    LlmError,
    LlmTimeoutError,
    MassDeletionError,
    ModelError,
    NotFoundError,
    OverloadedError,
    ServiceUnavailableError,
    SettingsConflictError,
    StoreBusyError,
    StoreDamagedError,
    StoreError,
    StoreTooOldError,
    StoreUnavailableError,
    StoreVersionError,
    TargetExistsError,
    TooLargeError,
    UnfinishedCopyError,
    UnfinishedRebuildError,
    UsageError,
)
from graphsvc_core.progress import Progress

if TYPE_CHECKING:
    from graphsvc.client import Client
    from graphsvc.knowledge_graph import KnowledgeGraph
    from graphsvc.listener import Listener
    from graphsvc.results import (
        AskResult,
        Candidate,
        Change,
        CollectionInfo,
        Compaction,
        Connection,
        Coverage,
        DocumentInfo,
        DocumentPage,
        EntityDetail,
        EntityFact,
        EntityMatch,
        EntitySource,
        Estimate,
        FailedPassage,
        Failure,
        Hit,
        IndexResult,
        IndexWarning,
        Join,
        Mention,
        Neighbour,
        Notice,
        PathFact,
        PathStep,
        Round,
        RouteResult,
        SearchResult,
        Skipped,
        Stats,
        StoredDocument,
        SynonymPair,
    )

__version__ = "0.1.0"

__all__ = [
    "AccessError",
    "AskResult",
    "CalibrationError",
    "Candidate",
    "Change",
    "Client",
    "ClusterError",
    "CollectionInfo",
    "Compaction",
    "Connection",
    "Coverage",
    "CoverageError",
    "DocumentInfo",
    "DocumentPage",
    "EntityDetail",
    "EntityFact",
    "EntityMatch",
    "EntitySource",
    "Estimate",
    "FailedPassage",
    "Failure",
    "ForbiddenError",
    "GraphsvcError",
    "Hit",
    "IndexResult",
    "IndexWarning",
    "InputError",
    "Join",
    "KnowledgeGraph",
    "Listener",
    "LlmError",
    "LlmTimeoutError",
    "MassDeletionError",
    "Mention",
    "ModelError",
    "Neighbour",
    "NotFoundError",
    "Notice",
    "OverloadedError",
    "PathFact",
    "PathStep",
    "Progress",
    "Round",
    "RouteResult",
    "SearchResult",
    "ServiceUnavailableError",
    "SettingsConflictError",
    "Skipped",
    "Stats",
    "StoreBusyError",
    "StoreDamagedError",
    "StoreError",
    "StoreTooOldError",
    "StoreUnavailableError",
    "StoreVersionError",
    "StoredDocument",
    "SynonymPair",
    "TargetExistsError",
    "TooLargeError",
    "UnfinishedCopyError",
    "UnfinishedRebuildError",
    "UsageError",
    "__version__",
]


def __getattr__(name: str) -> Any:
    # The rest is imported on first use, so that `graphsvc --help` does not wait for NumPy.
    if name not in __all__:
        raise AttributeError(f"module 'graphsvc' has no attribute {name!r}")
    module = {"KnowledgeGraph": "knowledge_graph", "Client": "client", "Listener": "answer.listener"}.get(
        name, "results"
    )
    return getattr(import_module(f"graphsvc.{module}"), name)
