"""The report of `eval --coverage`."""

import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from graphsvc.cli.render.output import print_table, shown

if TYPE_CHECKING:
    from graphsvc.evaluation.coverage import Covering


def print_coverage(by_mode: Mapping[str, Sequence["Covering"]]) -> None:
    table = [["Mode", "Sets", "Level", "Coverage", "Mean size", "Fixed k"]]
    for mode, rows in by_mode.items():
        for row in rows:
            figures = [f"{row.coverage}", f"{row.mean_size:.2f}"] if row.coverage else ["refused", ""]
            table.append([mode, row.sets, f"{row.level}", *figures, str(row.fixed_k or "")])
    print_table(table)
    for row in (row for rows in by_mode.values() for row in rows if row.refused):
        print(shown(f"{row.sets}: {row.refused}"), file=sys.stderr)
