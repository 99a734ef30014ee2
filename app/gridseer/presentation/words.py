"""Numbers and names as a reader should see them."""

import math
import re
import unicodedata
from datetime import date

METHOD_NAMES = {
    "median": "Guessing the median",
    "ridge": "Linear regression",
    "tuned_svr": "Tuned SVR alone",
    "untuned_svr": "Untuned SVR",
    "knn": "Nearest neighbours",
    "last_value": "Repeating the last day",
    "week_median": "The past week's median",
    "same_weekday": "Repeating the past week",
    "anchor+learned": "Anchor and SVR",
}
OWN_NAME = "This model"
FONT_PX = 12


def method_name(method: str) -> str:
    return OWN_NAME if method == "gridseer" else METHOD_NAMES.get(method, method.replace("_", " ").capitalize())


def measured(value: float, digits: int = 3) -> str:
    """Round to significant digits, but keep every digit before the point."""
    if value == 0:
        return "0"
    power = math.floor(math.log10(abs(value)))
    comma = "," if power > 3 else ""  # a number of four digits may be a year
    text = f"{value:{comma}.{max(0, digits - 1 - power)}f}" if -6 < power < 12 else f"{value:.{digits}g}"
    return text.replace("-", "−")


def number(value: float, digits: int = 3) -> str:
    """Write as `measured` does, without trailing zeros."""
    return re.sub(r"\.0*$|(\.\d*[1-9])0+$", r"\1", measured(value, digits))


def percent(value: float) -> str:
    return f"{measured(value, 3 if 10 <= abs(value) < 20 else 2)}\N{NO-BREAK SPACE}%"


def points(error: float) -> str:
    """Write an error in points of the rate, where less than 0.0001 is nothing."""
    return measured(round(error, 4), 3 if error >= 1 else 1 if error < 0.001 else 2)


def share(fraction: float) -> str:
    return f"{100 * fraction:.0f}\N{NO-BREAK SPACE}%"


def day(iso: str) -> str:
    when = date.fromisoformat(iso[:10])
    return f"{when.day} {when:%b %Y}".replace(" ", "\N{NO-BREAK SPACE}")


def width_px(text: str) -> float:
    """Estimate generously: the reader's browser picks the font, and the server may have none for the script."""
    return FONT_PX * sum(map(_width_em, text))


def fitted(text: str, room_px: float) -> str:
    """Return one line that fits. The middle is what goes, as long names tend to differ at their ends."""
    line = "".join(letter if letter.isprintable() else " " for letter in text)
    if width_px(line) <= room_px:
        return line
    kept = min(len(line), int(room_px) // 4)
    while kept and width_px(short := f"{line[: kept - kept // 3]}…{line[len(line) - kept // 3 :]}") > room_px:
        kept -= 1
    return short if kept else "…"


def _width_em(letter: str) -> float:
    if letter in "MWmw%@…" or unicodedata.east_asian_width(letter) in "WF":
        return 1.0
    if letter in " .,:;'|!iljtfr()":
        return 0.36
    return 0.74 if letter.isupper() else 0.62
