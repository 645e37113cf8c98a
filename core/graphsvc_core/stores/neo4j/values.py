"""The properties that let Cypher compare an entity which is a year, a date or an amount."""

from typing import Any

import regex

from graphsvc_core.dates.days import readings_of
from graphsvc_core.text.values import number_of

_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
_YEAR = regex.compile(r"1\d{3}|20\d\d")
_AMOUNT = regex.compile(
    r"(?i)(?P<currency>\p{Sc}?) ?(?P<number>-?\d[\d,.]*)(?: (?P<scale>\L<scales>))?(?P<unit>%| \p{L}{1,20})?",
    scales=_SCALES,
)


def value_properties(name: str) -> dict[str, Any]:
    if not any(map(str.isdigit, name)):
        return {}
    if _YEAR.fullmatch(name):
        return {"value": int(name), "year": int(name)}
    if readings := readings_of(name):
        return {"date": readings[0].start, "year": readings[0].start.year} if len(readings) == 1 else {}
    amount = _AMOUNT.fullmatch(name)
    number = number_of(amount["number"]) if amount else None
    unit = (amount["unit"] or "").strip() if amount else ""
    if amount is None or number is None or unit.istitle():  # "3 Mills" is a name
        return {}
    value = float(number * _SCALES.get((amount["scale"] or "").lower(), 1))
    return {"value": value, "unit": amount["currency"] or unit or None}
