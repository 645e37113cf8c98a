"""Equations on one line: Office's own, and MathML."""

from collections.abc import Sequence
from typing import Any

from graphsvc_ingest.readers.inline import fraction, grouped
from graphsvc_ingest.readers.office.package import attribute, tag_of


def office_math(element: Any) -> str:
    def part(name: str) -> str:
        return "".join(map(office_math, element.iterfind(f"{{*}}{name}")))

    def setting(name: str, default: str) -> str:
        return attribute(element.find(f"*/{{*}}{name}"), "val", default)

    match tag_of(element):
        case "t":
            return str(element.text or "")
        case "del":
            return ""
        case "f":
            return fraction(part("num"), part("den"))
        case "sSup" | "sSub" | "sSubSup":
            return _scripts(part("e"), part("sub"), part("sup"))
        case "sPre":
            return _scripts(" ", part("sub"), part("sup")) + f" {part('e')}"
        case "limLow" | "limUpp":
            return _scripts(part("e"), part("lim"), "") + " "
        case "rad":
            return _root(part("e"), part("deg"))
        case "nary":
            return f"{_scripts(setting('chr', '∫'), part('sub'), part('sup'))} {part('e')}"
        case "d":
            inner = setting("sepChr", "|").join(map(office_math, element.iterfind("{*}e")))
            return setting("begChr", "(") + inner + setting("endChr", ")")
        case tag:
            between = {"m": "; ", "eqArr": "; ", "mr": ", ", "func": " ", "oMathPara": " "}.get(tag, "")
            return between.join(filter(None, map(office_math, element)))


def mathml(tag: str, parts: Sequence[str]) -> str:
    """An element, from the texts of its children."""
    first, second, third, *_ = *parts, "", "", ""
    match tag:
        case "mfrac":
            return fraction(first, second)
        case "msup" | "mover":
            return _scripts(first, "", second)
        case "msub" | "munder" | "msubsup" | "munderover":
            return _scripts(first, second, third)
        case "msqrt" | "mroot":
            return _root("".join(parts), "") if tag == "msqrt" else _root(first, second)
        case "semantics":
            return first
        case _:
            return {"mtable": "; ", "mtr": ", "}.get(tag, "").join(parts)


def _scripts(base: str, below: str, above: str) -> str:
    return base + "".join(f"{mark}{grouped(text.strip())}" for mark, text in (("_", below), ("^", above)) if text)


def _root(base: str, degree: str) -> str:
    return f"({base})^(1/{degree})" if degree else f"√({base})"
