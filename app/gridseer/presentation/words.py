"""Names as a reader should see them."""

import unicodedata

METHOD_NAMES = {
    "median": "Guessing the median",
    "ridge": "Linear regression",
    "tuned_svr": "Tuned SVR alone",
    "untuned_svr": "Untuned SVR",
    "knn": "Nearest neighbours",
    "last_value": "Repeating the last day",
    "week_median": "The past week's median",
    "same_weekday": "Repeating the past week",
    "anchor": "Recent level",
    "anchor+learned": "Recent level and SVR",
}
OWN_NAME = "This model"
FONT_PX = 12


def method_name(method: str) -> str:
    return OWN_NAME if method == "gridseer" else METHOD_NAMES.get(method, method.replace("_", " ").capitalize())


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
