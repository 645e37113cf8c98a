"""Multi-hop retrieval over a knowledge graph. The names in `__all__` are the whole public interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from graphsvc_core.errors import (
    GraphsvcError,
    InputError,
    LlmError,
    MassDeletionError,
    ModelError,
    NotFoundError,
    SettingsConflictError,
    StoreBusyError,
    StoreDamagedError,
    StoreError,
    StoreUnavailableError,
    StoreVersionError,
    TargetExistsError,
    UnfinishedCopyError,
    UnfinishedRebuildError,
    UsageError,
)
from graphsvc_core.progress import Progress

if TYPE_CHECKING:
    from graphsvc.knowledge_graph import KnowledgeGraph
    from graphsvc.results import (
        Change,
        CollectionInfo,
        Compaction,
        EntityMatch,
        Estimate,
        FailedPassage,
        Failure,
        Hit,
        IndexResult,
        PathFact,
        PathStep,
        SearchResult,
        Stats,
        SynonymPair,
    )

__version__ = "0.1.0"

__all__ = [
    "Change",
    "CollectionInfo",
    "Compaction",
    "EntityMatch",
    "Estimate",
    "FailedPassage",
    "Failure",
    "GraphsvcError",
    "Hit",
    "IndexResult",
    "InputError",
    "KnowledgeGraph",
    "LlmError",
    "MassDeletionError",
    "ModelError",
    "NotFoundError",
    "PathFact",
    "PathStep",
    "Progress",
    "SearchResult",
    "SettingsConflictError",
    "Stats",
    "StoreBusyError",
    "StoreDamagedError",
    "StoreError",
    "StoreUnavailableError",
    "StoreVersionError",
    "SynonymPair",
    "TargetExistsError",
    "UnfinishedCopyError",
    "UnfinishedRebuildError",
    "UsageError",
    "__version__",
]


def __getattr__(name: str) -> Any:
    # The rest is imported on first use, so that `graphsvc --help` does not wait for NumPy.
    if name not in __all__:
        raise AttributeError(f"module 'graphsvc' has no attribute {name!r}")
    return getattr(import_module("graphsvc.knowledge_graph" if name == "KnowledgeGraph" else "graphsvc.results"), name)
