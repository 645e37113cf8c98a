"""A spreadsheet's value as its cell shows it."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

# Built-in formats, by their numbers, that openpyxl lacks or misspells. The local dates are East Asian ones.
LOCAL_DATE_FORMATS = frozenset([*range(27, 37), *range(50, 59)])
BUILT_IN_FORMATS = dict.fromkeys(LOCAL_DATE_FORMATS, "General") | {
    31: 'yyyy"年"m"月"d"日"',
    44: '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)',
    47: "mm:ss.0",
}

_TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|general|am/pm|e[+-]|y+|m+|d+|h+|s+(?:\.0+)?|.', re.I | re.S)
_DIGITS = ("0", "#", "?")
_DATES = {"yy": "%y", "yyyy": "%Y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A", "am/pm": "%p"}
# The built-in short dates, which each user's computer shows in its own way.
_LOCAL = ("mm-dd-yy", "m/d/yy", "m/d/yy h:mm", "general")
_EXACT = Context(prec=400, rounding=ROUND_HALF_UP)


def shown_date(value: date | time | timedelta, form: str) -> str:
    if isinstance(value, timedelta):
        decimals = min(len(form.lower().partition("s.")[2]), 3)
        minutes, seconds = divmod(round(value.total_seconds(), decimals), 60)
        shown = f"{minutes:02.0f}" if form.lower().startswith("[m") else f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
        return shown + f":{seconds:0{2 + decimals + bool(decimals)}.{decimals}f}" * ("s" in form.lower())
    if form.lower() in _LOCAL:
        return iso(value).replace("T", " ")
    moment = datetime.combine(date.min, value) if isinstance(value, time) else datetime.fromisoformat(value.isoformat())
    tokens = _sections(form)[0]
    codes = [token.lower() for token in tokens if token[0].lower() in "ymdhs"]
    hour = (moment.hour - 1) % 12 + 1 if "am/pm" in form.lower() else moment.hour
    parts = []
    at = -1
    for token in tokens:
        if (code := token.lower())[0] not in "ymdhs" and code != "am/pm":
            parts.append(_literal(token))
            continue
        at += code != "am/pm"
        if code[0] == "s" and "." in code:
            decimals = min(len(code.partition(".")[2]), 3)
            parts.append(f"{moment.second + moment.microsecond / 1e6:0{len(code)}.{decimals}f}")
            continue
        is_minute = "".join(codes[at - 1 : at])[:1] == "h" or "".join(codes[at + 1 : at + 2])[:1] == "s"
        numbers = {"d": moment.day, "h": hour, "s": moment.second, "m": moment.minute if is_minute else moment.month}
        named = _DATES.get(code) or (len(code) > 2 and _DATES.get(code[0] * 4)) or ("%y" if code == "y" else "")
        parts.append(moment.strftime(named) if named else str(numbers[code[0]]).zfill(len(code)))
    return "".join(parts).strip()


def iso(value: date | time) -> str:
    return value.isoformat().partition(".")[0].removesuffix("T00:00:00")


def shown_number(value: float, form: str) -> str:
    sections = _sections(form)
    if re.search(r"\[[<>=]", form) or abs(value) > 1e100:  # conditions are not worked out
        return _general(value)
    at = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
    tokens = sections[at]
    if at == 2 and "0" not in tokens:  # an accountant's dash, after which ?? only keeps room
        tokens = [token for token in tokens if token not in _DIGITS]
    is_marked = at == 1 and re.search(r"[-−(a-zA-Z]", "".join(map(_literal, tokens))) and sections[0] != tokens
    sign = "-" * (value < 0 and not is_marked)  # also where only its colour would tell
    if not (places := [at for at, token in enumerate(tokens) if token in _DIGITS]):
        shown = [_general(abs(value)) if token.lower() in ("general", "@") else _literal(token) for token in tokens]
        return (sign + "".join(shown)).strip() or _general(value)
    first = places[0] - (tokens[places[0] - 1 : places[0]] == ["."])
    last = places[-1] + 1
    while last < len(tokens) and re.match(r"[,\d]|/\d", "".join(tokens[last : last + 2])):
        last += 1
    number = _EXACT.scaleb(Decimal(_general(abs(value))), 2 * tokens.count("%"))
    before, after = ("".join(map(_literal, part)) for part in (tokens[:first], tokens[last:]))
    return (sign + before.lstrip() + _digits(number, tokens[first:last]) + after).strip()


def _digits(number: Decimal, tokens: list[str]) -> str:
    pattern = "".join(tokens)
    if "/" in tokens:
        below = pattern.partition("/")[2]
        whole = int(number) if " " in pattern else 0
        rest = Fraction(number) - whole
        if below.isdecimal() and int(below):
            rest = Fraction(round(rest * int(below)), int(below))
        else:
            rest = rest.limit_denominator(max(10 ** len(below[:9]) - 1, 1))
        return " ".join(str(part) for part in (whole + int(rest), rest % 1) if part) if whole else str(rest)
    mantissa, exponent, _ = pattern.upper().partition("E")
    whole_part, _, decimals = mantissa.partition(".")
    count = sum(map(decimals.count, _DIGITS))
    least = decimals.count("0")
    if exponent:
        return f"{float(number):.{min(count, 30)}E}"
    number = _EXACT.scaleb(number, -3 * (len(pattern) - len(pattern.rstrip(","))))
    whole_text, _, rest_text = f"{_EXACT.quantize(number, Decimal(1).scaleb(-min(count, 30))):f}".partition(".")
    whole_text = whole_text.zfill(whole_part.count("0"))
    rest_text = rest_text.rstrip("0").ljust(least, "0")
    if "," in whole_part.rstrip(","):
        whole_text = f"{int(whole_text):,}"
    elif any(token not in (*_DIGITS, ",", ".") for token in tokens) and "." not in tokens:  # as in 000-0000
        left = list(whole_text)
        filled = [(left.pop() if left else "") if token in _DIGITS else _literal(token) for token in reversed(tokens)]
        whole_text = "".join([*left, *reversed(filled)])
    return f"{whole_text}.{rest_text}".rstrip(".")


def _general(value: float) -> str:
    return str(value) if isinstance(value, int) else f"{value:.15g}"


@lru_cache(maxsize=1024)
def _sections(form: str) -> list[list[str]]:
    """For positive numbers, negative ones, and zero."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(form[:255]):
        sections.append([]) if token == ";" else sections[-1].append(token)
    return sections


def _literal(token: str) -> str:
    if token[0] == "[":
        return token[2:-1].partition("-")[0] if token.startswith("[$") else ""
    return "" if token[0] in "_*" else token[1:] if token[0] == "\\" else token.strip('"')
