"""A run of days, such as one day, a month or a quarter; and finding those that a text spells out."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from graphsvc_core.text.exact import WRITTEN_DATE
from graphsvc_core.text.values import Period, periods_of

_LONGEST_MONTH = 31


class Days(NamedTuple):
    """The first and the last day, as ordinals: 1 is 1 January of the year 1."""

    first: int
    last: int

    @classmethod
    def of_day(cls, day: date) -> "Days":
        return cls(day.toordinal(), day.toordinal())

    @classmethod
    def of_months(cls, year: int, month: int, count: int = 1) -> "Days":
        """`month` may lie outside 1 to 12: 0 is the December before."""
        starts = [divmod(12 * year + month - 1 + step, 12) for step in (0, count)]
        first, after = (date(start_year, start_month + 1, 1).toordinal() for start_year, start_month in starts)
        return cls(first, after - 1)

    @classmethod
    def of_period(cls, period: Period) -> "Days":
        return cls(period.start.toordinal(), max(period.end - timedelta(seconds=1), period.start).toordinal())

    @property
    def start(self) -> date:
        return date.fromordinal(self.first)

    @property
    def is_one_day(self) -> bool:
        return self.first == self.last

    @property
    def iso(self) -> str:
        """A day, a month or a year in ISO 8601."""
        written = self.start.isoformat()
        if self.is_one_day:
            return written
        return written[:7] if self.last - self.first < _LONGEST_MONTH else written[:4]

    def holds(self, other: "Days") -> bool:
        return self.first <= other.first and other.last <= self.last


class Written(NamedTuple):
    """A date in a text. One like 03/04/2024 has two readings, of which the first has the day first."""

    start: int
    end: int
    text: str
    readings: tuple[Days, ...]


def readings_of(text: str, day_first: bool | None = None) -> tuple[Days, ...]:
    """Return what a text that is only a date can mean."""
    return tuple(map(Days.of_period, periods_of(text, day_first)))


def dates_in(text: str, day_first: bool | None = None) -> Iterator[Written]:
    """Yield each day and each month that the text gives with its year."""
    for found in WRITTEN_DATE.finditer(text):
        if readings := readings_of(found[0], day_first):
            yield Written(*found.span(), found[0], readings)
