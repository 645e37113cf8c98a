"""The warning that lists the slides, rows or columns which a file hides."""

from collections.abc import Callable, Iterable

_MOST_RANGES = 20


def left_out(noun: str, numbers: Iterable[int], place: str = "", name: Callable[[int], str] = str) -> str:
    """Such as "the hidden rows 3, 7-9 of the sheet 'Pay' were left out." `name` writes a number."""
    ranges: list[list[int]] = []
    for number in sorted(numbers):
        if ranges and ranges[-1][1] == number - 1:
            ranges[-1][1] = number
        else:
            ranges.append([number, number])
    listed = [name(first) if first == last else f"{name(first)}-{name(last)}" for first, last in ranges]
    if len(listed) == 1 and ranges[0][0] == ranges[0][1]:
        return f"the hidden {noun} {listed[0]}{place} was left out."
    more = " and others" if len(listed) > _MOST_RANGES else ""
    return f"the hidden {noun}s {', '.join(listed[:_MOST_RANGES])}{more}{place} were left out."
