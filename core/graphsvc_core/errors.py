"""One tree of expected errors. A message is one line that names the cause and the fix."""

from typing import Any, ClassVar


class GraphsvcError(Exception):
    """An expected failure. `code` is stable; the message is for people."""

    code: ClassVar[str] = "failed"
    retryable: ClassVar[bool] = False

    def to_dict(self) -> dict[str, Any]:
        return {"error": {"code": self.code, "message": str(self), "retryable": self.retryable}}


class UsageError(GraphsvcError, ValueError):
    """An argument or a setting cannot be used."""

    code = "usage"


class InputError(GraphsvcError):
    """A file or a record cannot be read."""

    code = "bad_input"


class NotFoundError(GraphsvcError):
    """A path, a store, a collection or an entity does not exist."""

    code = "not_found"


class NoCollectionError(NotFoundError):
    """The store has no collection of that name."""


class ModelError(GraphsvcError):
    """A model is missing or cannot be loaded."""

    code = "model_unavailable"


class LlmError(GraphsvcError):
    """The language model cannot be used, so the job stops."""

    code = "llm_failed"


class LlmTimeoutError(LlmError):
    """The language model gave no answer in time."""

    code = "llm_timeout"
    retryable = True


class BudgetSpentError(GraphsvcError):
    """The next call could pass the job's token budget."""

    code = "budget_spent"


class CancelledError(GraphsvcError):
    """A job of the service was cancelled."""

    code = "cancelled"


class ReplyError(Exception):
    """One reply cannot be used. It fails its own passage, and never reaches the user as an exception."""


class RefusalError(ReplyError):
    """The model, or its provider's filter, would not reply."""


class ClusterError(GraphsvcError):
    """A Ray cluster cannot be reached, or cannot do its part of a job."""

    code = "cluster_failed"
    retryable = True


class SettingsConflictError(GraphsvcError):
    """The collection was built with other settings."""

    code = "settings_conflict"


class CalibrationError(GraphsvcError):
    """There is no calibration for this mode, encoder, router or reader."""

    code = "not_calibrated"


class CoverageError(CalibrationError):
    """The calibration cannot promise this level."""

    code = "coverage_unreachable"


class MassDeletionError(GraphsvcError):
    """A sync would delete more of its source than is allowed."""

    code = "mass_deletion"


class AccessError(GraphsvcError):
    """The service does not know the key."""

    code = "unauthorized"


class ForbiddenError(AccessError):
    """The key, or the request's origin, may not do this."""

    code = "forbidden"


class TooLargeError(UsageError):
    """A request is larger than the service takes."""

    code = "too_large"


class ServiceUnavailableError(GraphsvcError):
    """The service cannot be reached."""

    code = "service_unavailable"
    retryable = True


class OverloadedError(ServiceUnavailableError):
    """The service has too much work waiting."""

    code = "overloaded"


class StoreError(GraphsvcError):
    """The store cannot be read or written."""

    code = "store_failed"


class StoreDamagedError(StoreError):
    """The store's contents are not what graphsvc wrote."""

    code = "store_damaged"


class StoreVersionError(StoreError):
    """A later release wrote the store."""

    code = "store_too_new"


class StoreTooOldError(StoreError):
    """An earlier release wrote the store, and this user cannot migrate it."""

    code = "store_too_old"


class StoreReadOnlyError(StoreError):
    """The account, the database or the disk does not allow writing."""


class StoreBusyError(StoreError):
    """Another job is writing to the collection."""

    code = "store_busy"
    retryable = True


class StoreUnavailableError(StoreError):
    """The store's server cannot be reached."""

    code = "store_unavailable"
    retryable = True


class UnfinishedCopyError(StoreError):
    """A copy into the collection is running, or was stopped."""

    code = "copy_unfinished"


class UnfinishedRebuildError(StoreError):
    """`rebuild --encoder` is writing its vectors, or was stopped while it did."""

    code = "rebuild_unfinished"


class TargetExistsError(StoreError):
    """A copy would overwrite data."""

    code = "target_exists"


class StoreReplacedError(StoreBusyError):
    """A copy replaced the collection during a read, so the change log cannot mend what was read."""
