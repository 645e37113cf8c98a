"""Uploads that wait to be indexed. They are in the store, so they outlive a process, and any replica takes one."""

from dataclasses import dataclass
from typing import Literal, Protocol, TypeAlias

JOBS_VERSION = 1
KEEP_SECONDS = 7 * 24 * 3600  # for a job that has ended

Status: TypeAlias = Literal["queued", "running", "done", "failed"]


@dataclass(frozen=True, slots=True)
class QueuedJob:
    """`attempts` counts the times that it was taken and not handed back. `detail` is the JSON of the last update."""

    id: str
    collection: str
    status: Status
    created: float
    attempts: int
    detail: str


class JobQueue(Protocol):
    """A collection's jobs are taken one at a time, the oldest first. Only `add` creates anything."""

    def add(self, id: str, collection: str, payload: bytes, most: int) -> bool:
        """Durable once it returns. False, with nothing added, if `most` jobs of the collection have not ended."""

    def get(self, id: str) -> QueuedJob | None: ...

    def latest(self, collection: str, limit: int) -> list[QueuedJob]:
        """The newest first."""

    def cancel(self, id: str, detail: str) -> None:
        """End it as failed, unless it has ended. Its holder learns of that at its next `update`."""

    def has_work(self) -> bool:
        """Whether `take` would find a job."""

    def has_jobs_for(self, collection: str) -> bool:
        """Whether any of its jobs has not ended."""

    def take(self, owner: str, seconds: float) -> tuple[QueuedJob, bytes] | None:
        """A job that is queued, or whose holder has let it lapse, and its payload. It is `owner`'s for `seconds`."""

    def update(self, id: str, owner: str, status: Status, detail: str, seconds: float) -> bool:
        """False if the job is no longer `owner`'s. Nobody takes it for `seconds`. Ending it erases its payload."""

    def forget(self, collection: str, *, only_ended: bool) -> None: ...

    def close(self) -> None: ...
