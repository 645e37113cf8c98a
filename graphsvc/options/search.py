"""What a search may ask for."""

from typing import cast, get_args

from graphsvc.results import Mode
from graphsvc_core.errors import UsageError
from graphsvc_core.text.tokens import storable

MAX_QUESTION_CHARACTERS = 10_000
MAX_RESULTS = 1000
MAX_ROUNDS = 8
_ROUNDS = 3
LLM_MODES = ("hipporag", "hipporag2")  # those that have an LLM step


def checked_question(question: object, what: str = "question") -> str:
    if not isinstance(question, str):
        raise UsageError(f"A {what} is a string, not a {type(question).__name__}.")
    if not question.strip():
        raise UsageError(f"The {what} is empty. Give the words to search for.")
    if len(question) > MAX_QUESTION_CHARACTERS:
        raise UsageError(f"The {what} is longer than {MAX_QUESTION_CHARACTERS:,} characters. Shorten it.")
    return storable(question)


def checked_count(k: object) -> int:
    if not isinstance(k, int) or not 1 <= k <= MAX_RESULTS:
        raise UsageError(f"k must be a whole number from 1 to {MAX_RESULTS}, not {k!r}.")
    return k


def checked_rounds(rounds: object, *, iterative: bool) -> int:
    if rounds is None:
        return _ROUNDS
    if not iterative:
        raise UsageError("A number of rounds is for an iterative question. Add --iterative.")
    if not isinstance(rounds, int) or not 1 <= rounds <= MAX_ROUNDS:
        raise UsageError(f"Rounds must be a whole number from 1 to {MAX_ROUNDS}, not {rounds!r}.")
    return rounds


def checked_offset(offset: object) -> int:
    if not isinstance(offset, int) or offset < 0:
        raise UsageError(f"An offset is a whole number from 0, not {offset!r}.")
    return offset


def checked_mode(mode: str) -> Mode:
    if mode not in get_args(Mode):
        raise UsageError(f"There is no mode {mode!r}. Use one of: {', '.join(get_args(Mode))}.")
    return cast(Mode, mode)
