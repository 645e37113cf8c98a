"""The files that a router is trained from: outcomes, and tables of numbers by name."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import regex

from graphsvc.options.search import MAX_QUESTION_CHARACTERS
from graphsvc_core.errors import InputError, NotFoundError
from graphsvc_core.records import Failure
from graphsvc_core.text.keys import name_key
from graphsvc_ingest.readers.decoding import reading
from graphsvc_ingest.readers.kinds import kind_of
from graphsvc_ingest.readers.records import plain, take
from graphsvc_ingest.readers.tabular.csv_file import read_rows
from graphsvc_ingest.readers.tabular.json_file import read_values
from graphsvc_router.features import COLUMNS, Features
from graphsvc_router.policy import GRAPH, RETRIEVAL
from graphsvc_router.tables import Table

MAX_NAMES = 2_000_000  # a table is read with each revision of its collection

# For each decision: the field with the step taken, and that with it skipped.
_OUTCOME_FIELDS = {
    GRAPH: ("correct_with_graph", "correct_with_flat"),
    RETRIEVAL: ("correct_with_retrieval", "correct_without_retrieval"),
}
_QUESTION = ("question", "text", "query")
_NAME = ("name", "entity", "title", "label")
_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_MISSING = ("", "na", "n/a", "nan", "null")
_GROUPED_DIGITS = regex.compile(r"[1-9]\d{0,2}([,.\s'’])\d{3}(?:\1\d{3})*")


class Labelled(NamedTuple):
    """`results` has, for a decision, how well the question fared with its step taken and with it skipped.

    `uncertainty` is there if the reader was asked for it, and gave an answer.
    """

    question: str
    results: Mapping[str, tuple[float, float]]
    is_test: bool = False
    uncertainty: Features | None = None


def read_outcomes(path: Path) -> list[Labelled]:
    labelled = []
    with reading(_existing(path)):
        for fields, place in _records(path, _QUESTION):
            question = take(fields, None, _QUESTION)
            if not isinstance(question, str) or not 0 < len(question.strip()) <= MAX_QUESTION_CHARACTERS:
                raise InputError(f'{place} has no "question" of at most {MAX_QUESTION_CHARACTERS:,} characters.')
            pairs = {step: [_number(fields, name, place, 1) for name in own] for step, own in _OUTCOME_FIELDS.items()}
            results = {step: (pair[0], pair[1]) for step, pair in pairs.items() if not math.isnan(sum(pair))}
            if not results:
                wanted = " nor ".join(" and ".join(own) for own in _OUTCOME_FIELDS.values())
                raise InputError(f"{place} has neither {wanted}.")
            labelled.append(Labelled(question, results, str(take(fields, "split")).strip().lower() == "test"))
    return labelled


def read_table(path: Path, kind: str) -> Table:
    """An empty cell is a missing value. Of namesakes, the largest counts."""
    columns = COLUMNS[kind]
    rows: dict[str, list[float]] = {}
    with reading(_existing(path)):
        for fields, place in _records(path, (*_NAME, *columns)):
            if (name := take(fields, None, _NAME)) is None:
                raise InputError(f"{place} has no name. The fields are: name, {', '.join(columns)}.")
            values = [_number(fields, column, place, math.inf) for column in columns]
            if (key := name_key(str(name))) and not all(map(math.isnan, values)):
                rows[key] = max(rows.get(key, values), values)
            if len(rows) > MAX_NAMES:
                raise InputError(f"it has more than {MAX_NAMES:,} names. Keep the most popular ones.")
        if not rows:
            raise InputError(f"it has no values. The fields are: name, {', '.join(columns)}.")
    return Table.of(rows, len(columns))


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise NotFoundError(f"There is no file at {path}. Check the path.")
    return path


def _records(path: Path, known: Sequence[str]) -> Iterator[tuple[dict[str, Any], str]]:
    for value, place, _ in read_rows(path, known) if kind_of(path) == "table" else read_values(path):
        where = place.removeprefix(f"{path}:").strip()
        where = f"line {where}" if where.isdigit() else where
        if isinstance(value, Failure):
            raise InputError(f"{where}{value.message.removeprefix(place)}")
        if not isinstance(value, dict):
            raise InputError(f"{where} is not an object.")
        yield plain(value), where


def _number(fields: dict[str, Any], name: str, place: str, most: float) -> float:
    """NaN if it is absent."""
    text = str(value).strip().lower() if (value := take(fields, name)) is not None else ""
    if text in _MISSING:
        return math.nan
    if most > 1 and isinstance(value, str) and _GROUPED_DIGITS.fullmatch(text):  # counts are whole: 12.500 is 12500
        text = regex.sub(r"\D", "", text)
    try:
        if 0 <= (number := _WORDS[text] if text in _WORDS else float(text.replace(",", "."))) <= min(most, 1e30):
            return number
    except ValueError:
        pass
    wanted = "a count" if most > 1 else "true, false or a share from 0 to 1"
    raise InputError(f"{place}: {name} is {text[:40]!r}, not {wanted}.")
