"""How an option is declared: as a field of a frozen record, annotated with an `Option`."""

import os
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Annotated, Any, NamedTuple, TypeAlias, get_args, get_origin

from graphsvc_core.errors import UsageError

PathLike: TypeAlias = str | os.PathLike[str]

READING = "Reading"  # a panel of --help
WITH_LLM = "With an LLM"  # another


class Option(NamedTuple):
    """`within` holds a number's least and greatest value. The fields after it are for the command line.

    `typed` is the type that it reads, if that is not the field's, and `parse` makes the field's value of that.
    """

    help: str
    within: tuple[float, float | None] | None = None
    metavar: str | None = None
    flag: str | None = None
    panel: str | None = None
    shown_default: str | bool = True
    typed: Any = None
    parse: Callable[[Any], Any] | None = None


class Declared(NamedTuple):
    name: str
    type: Any
    default: Any
    option: Option


@dataclass(frozen=True)
class Options:
    """Checked when it is made. A field without an `Option` exists in Python only."""

    def __post_init__(self) -> None:
        for name, kind, default, option in declared(type(self)):
            if option.within and ((value := getattr(self, name)) is not None or default is not None):
                check_number(name, value, *option.within, whole=int in (kind, *get_args(kind)))

    def values(self, record: "type[Options] | None" = None) -> dict[str, Any]:
        """By name: all, or those that `record` has too."""
        return {field.name: getattr(self, field.name) for field in fields(record or self)}


def declared(record: type[Options]) -> list[Declared]:
    annotated = [(field, get_args(field.type)) for field in fields(record) if get_origin(field.type) is Annotated]
    return [Declared(field.name, kind, field.default, option) for field, (kind, option) in annotated]


def check_number(name: str, value: object, least: float, most: float | None = None, *, whole: bool = True) -> None:
    if not (isinstance(value, int if whole else int | float) and least <= value <= (value if most is None else most)):
        limits = f"from {least:g}" + (f" to {most:g}" if most is not None else "")
        raise UsageError(f"{name} must be a {'whole ' * whole}number {limits}, not {value!r}.")
