"""What Word works out when it shows a document: properties that come from styles, and the numbers of clauses."""

import re
from collections import defaultdict
from functools import cache
from typing import Any

from graphsvc_ingest.readers.inline import numeral

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
ON = ("", "1", "true", "on")

_FORMS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I", "decimalZero": "01"}


def setting(holders: list[Any], *path: str) -> str | None:
    """The value that the first of `holders` to have the property gives it; empty if it is only present."""
    found = find(holders, *path)
    return None if found is None else str(found.get(f"{W}val", ""))


def find(holders: list[Any], *path: str) -> Any:
    wanted = _path(path)
    return next((found for holder in holders if (found := holder.find(wanted)) is not None), None)


@cache
def _path(names: tuple[str, ...]) -> str:
    return "/".join(W + name for name in names)


class Styles:
    def __init__(self, styles: list[Any]) -> None:
        self._styles = {style.get(f"{W}styleId"): style for part in styles for style in part.iter(f"{W}style")}

    def chain(self, id: str | None) -> list[Any]:
        """A style, and those that it is based on."""
        chain: list[Any] = []
        while (style := self._styles.get(id)) is not None and len(chain) < 20:
            chain.append(style)
            id = setting([style], "basedOn")
        return chain


class Numbering:
    """Counts as Word does: lists of one definition go on from each other, unless one is told to start again."""

    def __init__(self, parts: list[Any], styles: Styles) -> None:
        self._lists = {each.get(f"{W}numId"): each for part in parts for each in part.iter(f"{W}num")}
        self._kinds = {each.get(f"{W}abstractNumId"): each for part in parts for each in part.iter(f"{W}abstractNum")}
        self._styles = styles
        self._counts: dict[Any, dict[int, int]] = defaultdict(dict)
        self._begun = set[tuple[str | None, int]]()

    def label(self, holders: list[Any]) -> str:
        """For a paragraph, which comes first in `holders` and is followed by its styles. A bullet is a hyphen."""
        id = setting(holders, "pPr", "numPr", "numId")
        if (own := self._lists.get(id)) is None or (kind := self._kind(own)) is None:
            return ""
        levels = {int(level.get(f"{W}ilvl")): level for part in (kind, own) for level in part.iter(f"{W}lvl")}
        names = {style.get(f"{W}styleId") for style in holders[1:2]}
        linked = next((depth for depth, level in levels.items() if setting([level], "pStyle") in names), 0)
        if (depth := int(setting(holders, "pPr", "numPr", "ilvl") or linked)) not in levels:
            return ""
        counts = self._counts[kind]
        level = levels[depth]
        again = own.find(f"{W}lvlOverride[@{W}ilvl='{depth}']/{W}startOverride")
        if again is not None and (id, depth) not in self._begun:
            counts[depth] = int(again.get(f"{W}val"))
        else:
            counts[depth] = counts[depth] + 1 if depth in counts else _start(level)
        self._begun.add((id, depth))
        for other, each in levels.items():
            if other < depth:
                counts.setdefault(other, _start(each))
            elif other > depth and depth < int(setting([each], "lvlRestart") or other):
                counts.pop(other, None)
        if setting([level], "numFmt") == "bullet":
            return "-"

        def shown(found: re.Match[str]) -> str:
            form = setting([levels.get(at := int(found[1]) - 1, level)], "numFmt")
            legal = setting([level], "isLgl") in ON
            return "" if form == "none" else numeral(counts.get(at, 1), "1" if legal else _FORMS.get(form or "", "1"))

        return re.sub(r"%(\d)", shown, setting([level], "lvlText") or "")

    def _kind(self, own: Any) -> Any:
        kind = self._kinds.get(setting([own], "abstractNumId"))
        if kind is not None and (style := setting([kind], "numStyleLink")):
            real = self._lists.get(setting(self._styles.chain(style), "pPr", "numPr", "numId"))
            return kind if real is None else self._kinds.get(setting([real], "abstractNumId"))
        return kind


def _start(level: Any) -> int:
    return int(setting([level], "start") or 0)
