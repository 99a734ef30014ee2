"""How one cell becomes a number or a category. No pandas here: predictions call this for every cell."""

import math
import re
import sys
import unicodedata
from functools import lru_cache
from typing import Literal

DecimalMark = Literal[".", ","]

_NO_TEXT = frozenset(
    {"", "-", "--", "---", "–", "—", "——", "/", "\\", "?", "na", "n/a", "n.a.", "n.a", "nan", "nat", "null", "\\n"}
    | {"<na>", "(blank)", "#n/a", "#na", "#nv", "#n/b", "#value!", "#div/0!", "#ref!", "#num!", "#name?", "#null!"}
)
# These can be real categories ("cooling: none"), so they mean "no value" only among numbers and dates.
_NO_VALUE = _NO_TEXT | frozenset(
    {
        ".",
        "..",
        "...",
        "none",
        "nil",
        "missing",
        "unknown",
        "no data",
        "not available",
        "tbd",
        "tbc",
        "tba",
        "n/d",
        "n.d.",
    }
    | {"nd", "s/d", "k.a.", "n.v.", "n.v.t.", "nvt", "无", "空", "缺", "缺失", "暂无", "无数据", "未知", "待定"}
)
_BOOLEANS = {"true": 1.0, "false": 0.0}
_SIGN = r"(?:US|AU|NZ|HK|[ACR])?\$|[€£¥₹₩₽元%]|USD|EUR|GBP|CNY|RMB|AUD|CAD|CHF|JPY"
_DRESSED = re.compile(
    rf"(?P<lead>[-+]?) ?(?P<before>{_SIGN})? ?(?P<inner>[-+]?)(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)"
    rf"(?P<exponent>[eE][-+]?\d+)? ?(?P<after>{_SIGN})?(?P<trail>-?)",
    re.ASCII,
)
# The first alternative also takes Indian grouping, as in 12,34,567.
_DIGITS = {
    ".": re.compile(r"(?:[1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})+|[1-9]\d{0,2}(?:[ ']\d{3})+|\d*)(?:\.\d*)?"),
    ",": re.compile(r"(?:[1-9]\d{0,2}(?:[. ']\d{3})+|\d*)(?:,\d+)?"),
}
_WHOLE = re.compile(r"(-?(?:0|[1-9]\d*))\.0+")
_PUNCTUATION = str.maketrans({"−": "-", "’": "'", "\u200b": None, "\ufeff": None, "\0": None})
_MAX_NUMBER_CHARACTERS = 400
_MAX_CACHED_CHARACTERS = 100
_MAX_SHOWN_CHARACTERS = 60


def tidy(text: str) -> str:
    """Fold full-width forms and odd spaces, and unwrap the ="007" that portals write to keep zeros in Excel."""
    if not text.isascii() or "\0" in text:
        text = unicodedata.normalize("NFKC", text.encode(errors="replace").decode()).translate(_PUNCTUATION)
    text = " ".join(text.split())
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text


def column_key(name: str) -> str:
    """What two spellings of a name share: " Online Rate" and "online_rate" both give "online_rate"."""
    return _short_key(name) if len(name) < _MAX_CACHED_CHARACTERS else _short_key.__wrapped__(name)


@lru_cache(maxsize=4096)
def _short_key(name: str) -> str:
    return "_".join(tidy(name).casefold().replace("_", " ").split())


def identifier_key(name: str) -> str:
    """What spellings of an id share that differ only in case or width: "ab1" and "ＡＢ１" both give "ab1"."""
    return tidy(name).casefold()


def is_missing(cell: object) -> bool:
    """Whether a cell among numbers or dates says that there is no value."""
    if isinstance(cell, str):
        return tidy(cell).casefold() in _NO_VALUE
    return cell is None or cell != cell


def is_word_for_no_value(cell: object) -> bool:
    """Whether a person typed something like "tbc" or "none", which might also have meant zero."""
    folded = tidy(cell).casefold() if isinstance(cell, str) else ""
    return folded in _NO_VALUE and folded not in _NO_TEXT and any(map(str.isalpha, folded))


def shown(cell: object) -> str:
    """A cell as a message quotes it."""
    text = repr(cell)
    return text if len(text) <= _MAX_SHOWN_CHARACTERS else text[: _MAX_SHOWN_CHARACTERS - 3] + "..."


def number_readings(text: str) -> tuple[float | None, float | None, str]:
    """Tidy text's value with a decimal point and with a decimal comma, where it has one, and its currency or %."""
    bracketed = text.startswith("(") and text.endswith(")")
    found = len(text) < _MAX_NUMBER_CHARACTERS and _DRESSED.fullmatch(text[1:-1] if bracketed else text)
    if not found:
        boolean = _BOOLEANS.get(text.casefold())
        return boolean, boolean, ""
    signs = found["lead"] + found["inner"] + found["trail"] + ("-" if bracketed else "")
    if len(signs) > 1:
        return None, None, ""

    def value(mark: DecimalMark) -> float | None:
        if not _DIGITS[mark].fullmatch(found["digits"]):
            return None
        digits = re.sub(rf"[^\d{mark}]", "", found["digits"]).replace(",", ".")
        number = float(signs + digits + (found["exponent"] or ""))
        return number if math.isfinite(number) else None

    return value("."), value(","), found["before"] or found["after"] or ""


def to_number(cell: object, decimal: DecimalMark | None = None) -> float:
    """Read a cell on its own: NaN for "no value", 98.7 for "98.7%", and ValueError for what isn't a finite number.

    Without `decimal`, "1.234" has a decimal point, as in JSON, and "1,234" is refused.
    """
    if cell is None:
        return math.nan
    if isinstance(cell, int | float):
        if abs(cell) > sys.float_info.max:
            raise ValueError("the number is too large")
        return float(cell)
    if not isinstance(cell, str):
        raise ValueError("a list or an object is not a number")
    if is_missing(cell):
        return math.nan
    with_point, with_comma, _ = number_readings(tidy(cell))
    if decimal is None and "," in tidy(cell) and with_point is not None and with_comma not in (None, with_point):
        raise ValueError(f"{shown(cell)} could be {with_point:g} or {with_comma:g}")
    number = with_comma if decimal == "," or (decimal is None and with_point is None) else with_point
    if number is None:
        raise ValueError(f"{shown(cell)} is not a number")
    return number


def to_category(cell: object) -> str | None:
    """Read a cell as a category, or None for "no value". 220, 220.0 and " 220" agree; "007" keeps its zeros."""
    if cell is None:
        return None
    if not isinstance(cell, str | int | float):
        raise ValueError("a list or an object is not a category")
    text = tidy(str(cell))
    folded = text.casefold()
    if folded in _NO_TEXT:
        return None
    if folded in _BOOLEANS:
        return folded
    whole = text.endswith("0") and _WHOLE.fullmatch(text)
    return whole[1] if whole else text
