"""Prometheus metrics. No label holds a collection's name, or anything else that a caller chose."""

import os
from pathlib import Path

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess

_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)

REQUESTS = Counter("graphsvc_requests", "Requests that were answered.", ["method", "route", "status"])
REQUEST_SECONDS = Histogram("graphsvc_request_seconds", "From a request to its answer.", ["route"], buckets=_BUCKETS)
STAGE_SECONDS = Histogram("graphsvc_stage_seconds", "Each stage of a search.", ["stage"], buckets=_BUCKETS)
WAITING = Gauge("graphsvc_waiting", "Work that is queued or running.", ["lane"], multiprocess_mode="livesum")
STORE_UP = Gauge("graphsvc_store_up", "Whether the store answers.", multiprocess_mode="livemin")


def exposition() -> bytes:
    """Of all workers."""
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(REGISTRY)
    live = Path(os.environ["PROMETHEUS_MULTIPROC_DIR"]).glob("*live*") if hasattr(os, "getpgid") else ()
    for pid in {int(path.stem.rpartition("_")[2]) for path in live}:
        try:
            os.getpgid(pid)
        except ProcessLookupError:
            multiprocess.mark_process_dead(pid)  # type: ignore[no-untyped-call]
    multiprocess.MultiProcessCollector(registry := CollectorRegistry())  # type: ignore[no-untyped-call]
    return generate_latest(registry)


def observe_stage(stage: str, seconds: float) -> None:
    STAGE_SECONDS.labels(stage).observe(seconds)
