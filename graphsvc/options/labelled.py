"""The options of measuring, calibrating and training, which all take labelled questions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from graphsvc.options.declaring import READING, Option, Options, PathLike
from graphsvc.options.search import MODES, LlmSteps, Mode, ModeOption, check_level, check_mode
from graphsvc_core.errors import UsageError

_PLOT_FORMATS = (".png", ".svg", ".pdf")
_SETS = "Answer sets"
_FEATURES = "Features"


def _file(help: str, panel: str | None = None) -> Option:
    return Option(help, metavar="FILE", panel=panel, typed=Path | None)


_Split = Annotated[str, Option("The folder's split.", metavar="NAME")]
_Plot = Annotated[PathLike | None, _file("Draw it too, as PNG, SVG or PDF.")]


@dataclass(frozen=True, kw_only=True)
class DatasetOptions(Options):
    split: _Split = "dev"
    limit: Annotated[int | None, Option("Use a fixed sample of N questions.", (1, None), "N")] = None


@dataclass(frozen=True, kw_only=True)
class EvaluationOptions(DatasetOptions):
    split: _Split = "test"
    index: Annotated[bool, Option("Index the folder's corpus first, into a collection named after it.")] = False
    mode: Annotated[
        Mode | Sequence[Mode] | None,
        Option(
            f"{MODES}. Repeatable.",
            metavar="MODE",
            shown_default="graph and flat; auto for --coverage",
            typed=list[str] | None,
        ),
    ] = None
    coverage: Annotated[
        float | Sequence[float] | None,
        Option("Measure calibrated sets at this level instead. Repeatable.", metavar="LEVEL", typed=list[float] | None),
    ] = None
    plot: _Plot = None
    run_out: Annotated[PathLike | None, _file("Write the rankings here, as a TREC run.")] = None
    answers: Annotated[bool, Option("Measure the reader's answers too.", panel=READING)] = False
    closed_book: Annotated[bool, Option("And its answers with no passage.", panel=READING)] = False
    iterative: Annotated[bool, Option("Search again with each step of reasoning.", panel=READING)] = False
    llm_steps: LlmSteps = False

    @property
    def levels(self) -> list[float]:
        return sorted(set([self.coverage] if isinstance(self.coverage, int | float) else self.coverage or ()))

    @property
    def modes(self) -> list[Mode]:
        usual: list[Mode] = ["auto"] if self.levels else ["graph", "flat"]
        return [self.mode] if isinstance(self.mode, str) else list(dict.fromkeys(self.mode or usual))

    def __post_init__(self) -> None:
        super().__post_init__()
        for level in self.levels:
            check_level(level)
        for mode in self.modes:
            check_mode(mode)
        if self.levels and (self.closed_book or self.iterative or self.run_out or self.llm_steps):
            raise UsageError("--coverage excludes --closed-book, --iterative, --run-out and --llm-steps. Drop them.")
        if self.plot and not self.levels:
            raise UsageError("--plot draws coverage. Add --coverage LEVEL.")
        if (self.closed_book or self.iterative) and not self.answers:
            raise UsageError("--closed-book and --iterative are about answers. Add --answers.")
        _check_plot(self.plot)


@dataclass(frozen=True, kw_only=True)
class CalibrationOptions(DatasetOptions):
    mode: ModeOption = None
    answers: Annotated[bool, Option("Calibrate answer sets and --precision too.", panel=_SETS)] = False
    samples: Annotated[int, Option("Answers sampled from each chain.", (2, 200), "N", panel=_SETS)] = 30
    nli_model: Annotated[str | None, Option("Group answers by entailment.", metavar="NAME", panel=_SETS)] = None
    combine: Annotated[
        Literal["harmonic", "bonferroni", "even"], Option("How the two stages share the error.", panel=_SETS)
    ] = "harmonic"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_mode(self.mode)
        if self.combine not in ("harmonic", "bonferroni", "even"):
            raise UsageError(f"combine is harmonic, bonferroni or even; not {self.combine!r}.")
        usual = CalibrationOptions.samples, CalibrationOptions.combine, None
        if not self.answers and (self.samples, self.combine, self.nli_model) != usual:
            raise UsageError("Those options are for answer sets. Add --answers.")


@dataclass(frozen=True, kw_only=True)
class RouterOptions(DatasetOptions):
    outcomes: Annotated[PathLike | None, _file("Results of the routes, in place of running them.")] = None
    give_up: Annotated[float, Option("The accuracy that skipping may cost.", (0, 100), "POINTS")] = 0.5
    out: Annotated[PathLike | None, _file("Save it here, not in the collection.")] = None
    plot: _Plot = None
    answers: Annotated[bool, Option("Judge by answers, and train `direct` too.", panel=READING)] = False
    uncertainty: Annotated[
        bool, Option("Let `direct` go by the reader's uncertainty too, at the cost of LLM calls.", panel=READING)
    ] = False
    without: Annotated[
        Sequence[str] | None,
        Option("Switch a group off. Repeatable.", metavar="GROUP", panel=_FEATURES, typed=list[str] | None),
    ] = None
    views: Annotated[PathLike | None, _file("A table of name and views.", _FEATURES)] = None
    triples: Annotated[PathLike | None, _file("A table of name, subject and object counts.", _FEATURES)] = None
    cross_encoder: Annotated[
        str | None, Option("A model to judge the flat results.", metavar="NAME", panel=_FEATURES)
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_plot(self.plot)
        _check_out(self.out)


@dataclass(frozen=True, kw_only=True)
class TokenOptions(DatasetOptions):
    reader: Annotated[str, Option("A causal transformers model. It is not changed.", metavar="NAME")]
    out: Annotated[PathLike, Option("The safetensors file to write.", metavar="FILE", typed=Path)]
    steps: Annotated[int, Option("Of four questions each.", (1, None), "N")] = 400
    token_count: Annotated[int, Option("How many tokens to train.", (1, 200), "N")] = 50
    deep: Annotated[bool, Option("Give each token a vector at every layer.")] = False
    k: Annotated[int, Option("The most passages of an example.", (1, 20), "N", flag="-k")] = 3
    mode: ModeOption = None
    learning_rate: Annotated[float, Option("As a share of the embeddings' spread.", (1e-6, 10), "RATE")] = 0.1
    seed: Annotated[int, Option("For the order of the examples.", metavar="N")] = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_mode(self.mode)
        _check_out(self.out)


def _check_plot(path: PathLike | None) -> None:
    if path and (Path(path).suffix.lower() not in _PLOT_FORMATS or not Path(path).parent.is_dir()):
        raise UsageError(
            f"A plot's file ends in {', '.join(_PLOT_FORMATS)} and lies in a folder that exists; not {path}."
        )


def _check_out(path: PathLike | None) -> None:
    """Before the long run whose result goes there."""
    if path and (Path(path).is_dir() or not Path(path).parent.is_dir()):
        raise UsageError(f"{path} cannot be written: name a file in a folder that exists.")
