"""What a job did."""

import logging
import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from graphsvc_core.records import Failure, IndexWarning, Skipped

IN_DOUBT = "in_doubt"  # the code of a failure that asks what graphsvc cannot tell

_LOGGED = 20  # of a job's warnings
_EXAMPLES = 5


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
        by_reason = defaultdict(list)
        for each in self.skipped:
            by_reason[each.reason].append(each.id)
        messages = [
            f"Skipped {ids[0]}{f' and {len(ids) - 1:,} more like it' * (len(ids) > 1)}: {reason}"
            for reason, ids in by_reason.items()
        ] + [warning.message for warning in self.warnings]
        more = [f"... and {len(messages) - _LOGGED:,} more; --json lists them all."] if len(messages) > _LOGGED else []
        for message in messages[:_LOGGED] + more:
            logging.getLogger("graphsvc").warning("%s", message)


def some_of(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - _EXAMPLES:,} more" if len(ids) > _EXAMPLES else ""
    return ", ".join(map(repr, ids[:_EXAMPLES])) + more


def quoted_command(*arguments: str) -> str:
    """Return a command of graphsvc as a message shows it, ready to be pasted into a shell."""
    return f"`graphsvc {shlex.join(arguments)}`"
