"""The options of searching, routing and asking. A field that is added to a record appears on each of its surfaces."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Literal, TypeAlias, get_args

from graphsvc.listener import Listener
from graphsvc.options.declaring import READING, WITH_LLM, Option, Options
from graphsvc.options.filters import Filter, conditions_of, parse_expressions
from graphsvc_core.errors import UsageError
from graphsvc_core.text.tokens import storable

Mode: TypeAlias = Literal["auto", "deep", "graph", "broad", "flat", "dense", "bm25", "hipporag", "hipporag2"]

MODES = ", ".join(get_args(Mode))
WALKING_MODES = ("auto", "deep", "graph")
LLM_MODES = ("hipporag", "hipporag2")  # those that have an LLM step
MAX_QUESTION_CHARACTERS = 10_000
MAX_RESULTS = 1000
MAX_BATCH = 100  # the questions of one request to a service
MAX_BATCH_RESULTS = 10_000  # and its passages
_TURNS = 8  # earlier questions that count
ROUNDS = 3  # of an iterative question, unless given

ModeOption = Annotated[Mode | None, Option(f"One of {MODES}.", metavar="MODE", shown_default="auto", typed=str | None)]
FilterOption = Annotated[
    Filter | None,
    Option(
        'Use only the documents that pass, by id, source or metadata: {"team": ["a", "b"], "year": {"gte": 2020}}. '
        "On the command line: KEY=VALUE, or with !=, <, <=, > or >=; repeatable.",
        metavar="EXPR",
        typed=list[str] | None,
        parse=parse_expressions,
    ),
]
AsOfOption = Annotated[
    str | None, Option("Leave out what was written after this day, month or year, such as 2025-03-31.", metavar="DATE")
]
_AllowDirect = Annotated[bool, Option("Let the reader answer from its own knowledge.", panel=READING)]
LlmSteps = Annotated[bool, Option("Let hipporag and hipporag2 call the LLM.", panel=WITH_LLM)]


@dataclass(frozen=True)
class SearchOptions(Options):
    """For Python, the command line, HTTP, MCP and the client."""

    k: Annotated[int, Option("How many passages to return.", (1, MAX_RESULTS), "N", flag="-k")] = 5
    _: KW_ONLY
    mode: ModeOption = None
    filter: FilterOption = None
    as_of: AsOfOption = None
    coverage: Annotated[
        float | None,
        Option("In place of k: enough passages for this share of questions, such as 0.9.", (0, 1), "LEVEL"),
    ] = None
    mentions: Annotated[bool, Option("List the entities in each passage's text.")] = False
    context: Annotated[int, Option("Also give the text of N passages on each side of a hit.", (0, 10), "N")] = 0
    previous: Annotated[
        Sequence[str] | str | None,
        Option(
            "An earlier question, which this one may follow up. Repeatable, the oldest first.",
            metavar="QUESTION",
            typed=list[str] | None,
        ),
    ] = None

    @property
    def earlier(self) -> list[str]:
        """The last of `previous`."""
        given = [self.previous] if isinstance(self.previous, str) else self.previous or ()
        return checked_questions(given)[-_TURNS:]

    def __post_init__(self) -> None:
        check_mode(self.mode)
        conditions_of(self.filter, self.as_of)
        _ = self.earlier
        if self.coverage is not None:
            check_level(self.coverage)
        super().__post_init__()


@dataclass(frozen=True, kw_only=True)
class LocalSearchOptions(SearchOptions):
    """With those that a service does not offer."""

    cypher: Annotated[bool, Option("On Neo4j: add a query and a Browser link that draw the paths.")] = False
    llm_steps: LlmSteps = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.llm_steps and self.coverage is not None:
            raise UsageError("A calibration does not cover --llm-steps. Drop one of the two.")
        if self.llm_steps and self.mode not in LLM_MODES:
            raise UsageError(f"--llm-steps is for the modes {' and '.join(LLM_MODES)}.")


@dataclass(frozen=True, kw_only=True)
class RouteOptions(Options):
    filter: FilterOption = None
    allow_direct: _AllowDirect = False


@dataclass(frozen=True, kw_only=True)
class AskOptions(SearchOptions):
    precision: Annotated[
        float | None,
        Option("Answer only where this share of answers is right, such as 0.9.", (0, 1), "SHARE", panel=READING),
    ] = None
    allow_direct: _AllowDirect = False
    iterative: Annotated[bool, Option("Search again with each step of the reader's reasoning.", panel=READING)] = False
    rounds: Annotated[
        int | None,
        Option("The most searches of an iterative question.", (1, 8), "N", panel=READING, shown_default=str(ROUNDS)),
    ] = None
    listener: Listener | None = None

    def __post_init__(self) -> None:
        if self.rounds is not None and not self.iterative:
            raise UsageError("A number of rounds is for an iterative question. Add --iterative.")
        super().__post_init__()
        if self.allow_direct and self.mode not in (None, "auto"):
            raise UsageError("Only the router takes the direct route. Leave the mode at auto, or drop --allow-direct.")
        if self.coverage is not None and (self.iterative or self.allow_direct):
            raise UsageError("A calibration covers neither --iterative nor --allow-direct. Drop those, or --coverage.")
        if self.precision is not None:
            check_level(self.precision, "precision")
            if self.coverage is not None or self.k != SearchOptions.k:
                raise UsageError(f"Precision is calibrated for {SearchOptions.k} passages. Drop -k and --coverage.")


def checked_question(question: object, what: str = "question") -> str:
    if not isinstance(question, str):
        raise UsageError(f"A {what} is a string, not a {type(question).__name__}.")
    if not question.strip():
        raise UsageError(f"The {what} is empty. Give the words to search for.")
    if len(question) > MAX_QUESTION_CHARACTERS:
        raise UsageError(f"The {what} is longer than {MAX_QUESTION_CHARACTERS:,} characters. Shorten it.")
    return storable(question)


def checked_questions(questions: Iterable[str]) -> list[str]:
    if isinstance(questions, str) or not isinstance(questions, Iterable):
        raise UsageError(f"Questions are a list of strings, not a {type(questions).__name__}. For one, use `search`.")
    return [checked_question(question, f"question at {at}") for at, question in enumerate(questions)]


def check_mode(mode: str | None) -> None:
    if mode and mode not in get_args(Mode):
        raise UsageError(f"There is no mode {mode!r}. Use one of: {MODES}.")


def check_level(level: object, what: str = "coverage level") -> None:
    if not isinstance(level, int | float) or not 0 < level < 1:
        raise UsageError(f"A {what} lies between 0 and 1, such as 0.9; not {level!r}.")
