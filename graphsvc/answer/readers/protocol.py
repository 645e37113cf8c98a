"""What a reader is: what answers a question from passages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from graphsvc_core.errors import LlmError, ModelError, ReplyError
from graphsvc_core.models.llm.chat import Token

OnText: TypeAlias = Callable[[str], None]
OnCalls: TypeAlias = Callable[[int], None]

NO_ANSWER = "unanswerable"  # what every reader is told to write in order to abstain
READER_FAULTS = (LlmError, ModelError, ReplyError)


@dataclass(frozen=True, slots=True)
class Source:
    """A passage as a reader sees it. `number` is its rank among the results, by which it is cited."""

    number: int
    title: str
    text: str


@dataclass(frozen=True, slots=True)
class Task:
    """`notes` are the steps of reasoning so far. With no `sources`, the reader answers from what it knows.

    If it is `scored`, readings have their `tokens`, from a reader that knows its probabilities.
    """

    question: str
    sources: Sequence[Source] = ()
    notes: Sequence[str] = ()
    scored: bool = False


@dataclass(frozen=True, slots=True)
class Reading:
    """`answer` is `None` for an abstention. `cited` is `None` from a reader that is not asked to cite."""

    answer: str | None
    cited: Sequence[int] | None = None
    whole: bool = True
    tokens: Sequence[Token] = ()


class Reader(Protocol):
    """Safe to share. A call that fails raises one of `READER_FAULTS`."""

    @property
    def name(self) -> str: ...

    @property
    def signature(self) -> str:
        """All that its answers depend on: the model, the prompts and the window."""

    @property
    def is_llm(self) -> bool:
        """Whether it knows anything beyond its passages, and its work counts in `llm_calls`."""

    def room(self, task: Task) -> int:
        """The tokens that the window has left for passages."""

    def size(self, source: Source) -> int: ...

    def answer(self, task: Task, on_text: OnText | None = None) -> Reading:
        """`on_text` gets the answer as far as it is written, each time from its start."""

    def reason(self, task: Task) -> str | None:
        """One more step towards the answer, to search with; `None` if the passages are enough."""

    def sample(self, task: Task, count: int, seed: int, on_calls: OnCalls) -> list[Reading]:
        """Independent answers at temperature 1. `on_calls` is told how many calls they took, also if they fail."""

    def close(self) -> None: ...
