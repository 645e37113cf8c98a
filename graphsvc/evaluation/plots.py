"""Charts, as files."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from graphsvc.options.declaring import PathLike
from graphsvc_core.errors import UsageError


class Chart(NamedTuple):
    """The first of `lines` is the subject, and the others are there to compare it with."""

    title: str
    x_label: str
    y_label: str
    lines: Mapping[str, tuple[Sequence[float], Sequence[float]]]
    marked: tuple[float, float] | None = None


def draw_charts(charts: Sequence[Chart], path: PathLike) -> None:
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise UsageError("A plot needs the extra `research`. Run `pip install '.[research]'` in the clone.") from None

    figure = Figure(figsize=(5.2 * len(charts), 3.8), layout="constrained")
    for chart, axes in zip(charts, figure.subplots(1, len(charts), squeeze=False)[0], strict=True):
        for at, (label, (x, y)) in enumerate(chart.lines.items()):
            axes.plot(x, y, label=label, linewidth=1.2 if at else 2.2, linestyle="--" if at else "-", marker=".")
        if chart.marked:
            axes.plot(*chart.marked, "ko", label="as set")
        axes.set(title=chart.title, xlabel=chart.x_label, ylabel=chart.y_label)
        axes.grid(alpha=0.25)
        axes.legend(frameon=False)
    figure.savefig(path, dpi=110)
