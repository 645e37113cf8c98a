"""What a job did."""

import logging
from dataclasses import dataclass, field

from graphsvc_core.records import Failure, IndexWarning, Skipped

_LOGGED = 20  # of a job's warnings


@dataclass
class Outcome:
    """Counts are of documents."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    deleted: int = 0
    failed: list[Failure] = field(default_factory=list)
    usage: dict[str, float] = field(default_factory=dict)
    revision: str = ""
    skipped: list[Skipped] = field(default_factory=list)
    warnings: list[IndexWarning] = field(default_factory=list)

    def announce(self) -> None:
        messages = [
            *(f"Skipped {each.id}: {each.reason}" for each in self.skipped),
            *(w.message for w in self.warnings),
        ]
        more = [f"... and {len(messages) - _LOGGED:,} more; --json lists them all."] if len(messages) > _LOGGED else []
        for message in messages[:_LOGGED] + more:
            logging.getLogger("graphsvc").warning("%s", message)
