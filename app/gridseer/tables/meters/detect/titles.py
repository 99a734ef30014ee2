"""What the rows above a header say of the readings under it."""

import re
from itertools import pairwise

from gridseer.columns.cells import number_readings
from gridseer.tables.meters.decode.units import unit_in
from gridseer.tables.meters.detect import words

Titles = list[list[str]]  # the filled cells of each row


def meter_in(titles: Titles) -> str:
    """The identifier in a title such as "Account Number, 123" or "EAN: 5414"."""
    pairs = [
        (name, text) for name, text in _pairs(titles) if re.search(r"\d", text) and not words.NOT_METER.within(name)
    ]
    return next((text for names in words.METER for name, text in pairs if names.within(name)), "")


def multiplier_in(titles: Titles) -> float | None:
    return next((stated_multiplier(text) for name, text in _pairs(titles) if words.MULTIPLIER.within(name)), None)


def stated_multiplier(text: str) -> float | None:
    """A multiplier other than 1, written as 40, x40 or a transformer's 200/5."""
    parts = [number_readings(part.strip(" x×*A")) for part in re.split("[/:]", text, maxsplit=1)]
    numbers = [with_point or with_comma or 0 for with_point, with_comma, _ in parts]
    if min(numbers) <= 0:
        return None
    multiplier = numbers[0] / numbers[1] if len(numbers) > 1 else numbers[0]
    return None if multiplier == 1 else multiplier


def stated_unit(titles: Titles) -> str:
    units = {unit for row in titles for cell in row if (unit := unit_in(cell))}
    return units.pop() if len(units) == 1 else ""


def obis_in(titles: Titles) -> str:
    """The code that says what is measured, such as 1-1:2.8.0 for export."""
    codes = {found[0] for row in titles for cell in row if (found := words.FULL_OBIS.search(cell))}
    return codes.pop() if len(codes) == 1 else ""


def _pairs(titles: Titles) -> list[tuple[str, str]]:
    """Names with their values, which stand beside or below them."""
    rows = [row if len(row) > 1 else re.split("[:：]", row[0], maxsplit=1) for row in titles if row]
    beside = [(row[0], row[1].strip()) for row in rows if len(row) > 1]
    below = [
        (above[0], under[0])
        for above, under in pairwise(titles)
        if under[0].isdigit() or (re.fullmatch(r"[A-Z]{0,3}\d\w{9,}", under[0]) and not re.search(r"\d", above[0]))
    ]
    return beside + below
