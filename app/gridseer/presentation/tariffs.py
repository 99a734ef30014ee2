"""A tariff as a person types it: a band a line, such as `peak: mon-fri 16:00-20:00`."""

import re
from collections.abc import Mapping
from typing import Any

from gridseer.columns.cells import shown

DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_HOURS = re.compile(r"(\d\d?)(?::(\d\d))? ?(?:-|–|to) ?(\d\d?)(?::(\d\d))?")


def typed_tariff(text: str) -> dict[str, Any]:
    return {"bands": [_band(line) for line in text.splitlines() if line.strip()]}


def tariff_lines(tariff: Mapping[str, Any]) -> str:
    """The other way round, from a tariff's JSON."""
    return "\n".join(
        f"{band['name']}: {' '.join(band['days'])} {band['start'][:5]}-{band['end'][:5]}" for band in tariff["bands"]
    )


def _band(line: str) -> dict[str, Any]:
    name, _, when = line.partition(":")
    band: dict[str, Any] = {"name": name.strip()}
    if hours := _HOURS.search(when):
        band |= {"start": f"{hours[1]:0>2}:{hours[2] or '00'}", "end": f"{hours[3]:0>2}:{hours[4] or '00'}"}
    words = re.sub(r" ?(-|–|\bto\b) ?", "-", _HOURS.sub(" ", when.casefold(), 1)).replace(",", " ").split()
    days = [_days(word) for word in words]
    if not all(days) or not (days or hours) or name.strip().isdigit():
        raise ValueError(f"{shown(line)} is not a band. Write it like peak: mon-fri 16:00-20:00")
    return band | {"days": [day for some in days for day in some]} if days else band


def _days(word: str) -> list[str]:
    if word.removesuffix("s") == "holiday":
        return ["holiday"]
    first, last = word[:3], word.rpartition("-")[2][:3]
    if first not in DAYS or last not in DAYS:
        return []
    return [
        DAYS[(DAYS.index(first) + n) % len(DAYS)] for n in range((DAYS.index(last) - DAYS.index(first)) % len(DAYS) + 1)
    ]
