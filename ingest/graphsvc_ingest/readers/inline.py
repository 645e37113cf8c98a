"""What would be misread if its formatting were dropped: raised and lowered text, the Symbol font, list numbers."""

import re
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import Literal, TypeAlias

Style: TypeAlias = Literal["", "raised", "lowered", "struck"]

# Adobe's Symbol encoding, from 0x20 and from 0xA0.
_SYMBOLS = dict(
    [
        *enumerate(
            " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼", 0x20
        ),
        *enumerate("€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑", 0xA0),
    ]
)
_WINGDINGS = {
    0x6C: "•",
    0x6F: "☐",
    0xA7: "•",
    0xA8: "☐",
    0x78: "☒",
    0xFD: "☒",
    0xFE: "☑",
    0xFB: "✗",
    0xFC: "✓",
    0xE0: "→",
}
_FONTS = {"symbol": _SYMBOLS, "symbolmt": _SYMBOLS, "wingdings": _WINGDINGS}
_NO_EXPONENT = re.compile(r"st|nd|rd|th|er|re|ème|TM|SM|[eoa]|[\W_ºª]*|\[.*\]")  # ordinals, marks and references
_ONE_TERM = re.compile(r"[-+−–]?[\w.,]+[-+−]?")
_DOCUMENT_LINK = re.compile(r"[^:?#()\[\]\n]{1,300}\.(?:md|html?|pdf|docx|odt|rst|txt|xlsx|pptx)(?=#|$)", re.I)
_ROMAN = dict(m=1000, cm=900, d=500, cd=400, c=100, xc=90, l=50, xl=40, x=10, ix=9, v=5, iv=4, i=1)  # noqa: C408


def styled(runs: Iterable[tuple[Style, str]]) -> str:
    """Runs of one style are joined first, as a word processor may split "-3" in two."""
    parts = [""]
    for style, own in groupby((run for run in runs if run[1]), itemgetter(0)):
        text = "".join(text for _, text in own)
        if style and (core := text.strip()):
            marked = f"~~{core}~~" if style == "struck" else (raised if style == "raised" else lowered)(core, parts[-1])
            text = text.replace(core, marked, 1)
        parts.append(text)
    return "".join(parts)


def raised(text: str, before: str) -> str:
    """Set beside the text before it, 10 to the 6th would read 106."""
    return text if _NO_EXPONENT.fullmatch(text) else f"^{grouped(text)}"


def lowered(text: str, before: str) -> str:
    """H2O is how people search for it; but 101 in base 2 is not 1012."""
    return text if text.isdigit() and not before[-1:].isdigit() else f"_{grouped(text)}"


def grouped(text: str) -> str:
    return text if not text or _ONE_TERM.fullmatch(text) else f"({text})"


def fraction(top: str, bottom: str) -> str:
    """With a space before it, so that 2 and 3/8 is not 23/8."""
    return f" {grouped(top.strip())}/{grouped(bottom.strip())}"


def in_font(text: str, font: str) -> str:
    """The characters that a symbol font shows. Word stores them as their codes, or those plus 0xF000."""
    if not (shown := _FONTS.get(font.strip("'\" ").lower())):
        return text
    codes = (ord(character) - 0xF000 * ("\uf000" <= character <= "\uf0ff") for character in text)
    return "".join(shown.get(code, "\ufffd") if 0x20 < code <= 0xFF else chr(code) for code in codes)


def link(text: str, target: str) -> str:
    """As in Markdown, if it leads to a file beside this one. A web address would only be noise to a search."""
    path = _DOCUMENT_LINK.match(target)
    return text.replace(core, f"[{core}]({path[0]})", 1) if path and (core := text.strip()) else text


def numeral(number: int, form: str) -> str:
    """`form` is a list's first number: 1, 01, a, A, i or I."""
    if form.lower() == "a" and 0 < number < 1000:
        text = chr(ord("a") + (number - 1) % 26) * (1 + (number - 1) // 26)
    elif form.lower() == "i" and 0 < number < 4000:
        text = ""
        for letters, value in _ROMAN.items():
            text = text + letters * (number // value)
            number = number % value
    else:
        return str(number).zfill(len(form))
    return text.upper() if form.isupper() else text
