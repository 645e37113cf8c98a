"""Which rows a question selects: the values of columns that it spells, if nothing else in it is left unexplained."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from graphsvc_core.text.tokens import NEGATIONS, STOP_WORDS, terms, words
from graphsvc_router.frequency import zipf

_VALUE_WORDS = 6  # a longer cell is prose
_FRAME = 5.3  # the Zipf frequency from which a word that no column has is taken for the question's frame
_ASKING = frozenset(terms(["list", "count", "total", "altogether", "please", "listed", "recorded", "rows", "entries"]))
# These change which rows are meant, in a way that a filter of equal values cannot follow.
_UNFOLLOWED = frozenset(
    """than over under above below before after since between most least more less without except other each per still
    last first next top best only different""".split()  # noqa: SIM905
)


class Selection(NamedTuple):
    """A row is selected if it has, in each column of `values`, one of those. `asked` is the column that is wanted."""

    values: dict[str, list[str]]
    barred: frozenset[str]  # the columns in which it must have none of them instead
    asked: str | None

    @property
    def filter(self) -> str:
        return ", ".join(
            f"{column}{'!=' if column in self.barred else '='}{value}"
            for column, values in self.values.items()
            for value in values
        )

    def takes(self, row: Mapping[str, str]) -> bool:
        return all(
            (words(row.get(column, "")) in map(words, values)) != (column in self.barred)
            for column, values in self.values.items()
        )

    def shown(self, row: Mapping[str, str]) -> str:
        return row.get(self.asked or "") or next(iter(row.values()))


def selection_in(question: str, rows: Sequence[Mapping[str, str]], context: str) -> Selection | None:
    """`context` is what stands above the table."""
    columns = defaultdict[str, set[str]](set)
    for row in rows:
        for column, value in row.items():
            columns[column].add(value)
    return selection_of(question, columns, context)


def selection_of(question: str, columns: Mapping[str, Iterable[str]], context: str) -> Selection | None:
    """Return the selection; or `None` if the question has a word that neither the table nor its `context` explains."""
    asked = words(question)
    stems = [(terms([word]) or [word])[0] for word in asked]
    named = {column: set(terms(words(column.replace("_", " ")))) for column in columns}
    runs = _spelt_values(stems, columns)
    values = defaultdict[str, list[str]](list)
    barred = set()
    explained = set[int]()
    for (start, end), holders in sorted(runs.items(), key=lambda run: run[0][0] - run[0][1]):  # the longest first
        if explained.intersection(range(start, end)):
            continue
        if len(holders) > 1:  # such as a person who both reports and is assigned: a column must be named
            holders = {column: value for column, value in holders.items() if named[column].intersection(stems)}
        if len(holders) != 1:
            return None
        [(column, value)] = holders.items()
        values[column].append(value)
        explained.update(range(start, end))
        if denials := [at for at in range(max(start - 3, 0), start) if asked[at] in NEGATIONS]:
            barred.add(column)
            explained.update([*denials, denials[0] - (asked[denials[0]] == "t")])
    known = set(terms(words(context))).union(*named.values())
    rest = [(word, stem) for at, (word, stem) in enumerate(zip(asked, stems, strict=True)) if at not in explained]
    if any(_is_unexplained(word, stem, known) for word, stem in rest) or known.isdisjoint(stem for _, stem in rest):
        return None
    wanted = (column for _, stem in rest for column in columns if stem in named[column] and column not in values)
    return Selection(dict(values), frozenset(barred), next(wanted, None))


def _spelt_values(stems: list[str], columns: Mapping[str, Iterable[str]]) -> dict[tuple[int, int], dict[str, str]]:
    """Return, by each run of the question's words that is a whole cell, that cell in each column that has it."""
    runs = defaultdict[tuple[int, int], dict[str, str]](dict)
    for column, values in columns.items():
        for value in sorted(values):
            written = words(value)
            if not 0 < len(written) <= _VALUE_WORDS or STOP_WORDS.issuperset(written):
                continue
            own = [(terms([word]) or [word])[0] for word in written]
            for start in (at for at in range(len(stems)) if stems[at : at + len(own)] == own):
                runs[start, start + len(own)][column] = value
    return runs


def _is_unexplained(word: str, stem: str, known: set[str]) -> bool:
    if stem in known:
        return False
    if word in NEGATIONS or word in _UNFOLLOWED or not word.isalpha():
        return True
    return word not in STOP_WORDS and stem not in _ASKING and zipf(word) < _FRAME
