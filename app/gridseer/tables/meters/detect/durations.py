"""A column that gives each reading's length."""

import re
from contextlib import suppress

from gridseer.columns.cells import tidy
from gridseer.columns.stamps import split_stamp
from gridseer.errors import InvalidInput
from gridseer.tables.meters.decode.units import unit_in
from gridseer.tables.meters.detect import words
from gridseer.tables.meters.detect.sample import Column
from gridseer.timeline.steps import Step
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS, MINUTE_SECONDS

_ISO_DURATION = re.compile(r"PT?\d{1,5}[SMHD]", re.ASCII)
_WORDED_DURATION = re.compile(r"(\d{1,8}(?:[.,]\d{1,4})?)?[ -]?([^\d:]{0,20})")
_DURATION_UNITS_OF_DAYS = words.Words("d days? daily tage? dagen jours? dias? 天 天数 日")
_DURATION_UNITS = {
    words.Words("s secs? seconds? 秒"): 1,
    words.Words("m min mins minut* 分钟"): MINUTE_SECONDS,
    words.Words("qh quarter_hour* viertelstunde* kwartier"): 15 * MINUTE_SECONDS,
    words.Words("hh half_hour*"): 30 * MINUTE_SECONDS,
    words.Words("h hrs? hour* stunde* uur heures? horas? 小时"): HOUR_SECONDS,
    _DURATION_UNITS_OF_DAYS: DAY_SECONDS,
}
MOST_LENGTHS = 4


def duration_seconds(text: str) -> float:
    """A length such as PT15M, "30 min", "Hour" or 00:15:00; a bare number as it stands; or 0."""
    text = tidy(text)
    if _ISO_DURATION.fullmatch(text):
        with suppress(InvalidInput):
            return Step.parse(text).seconds
    text = text.lower()
    if found := _WORDED_DURATION.fullmatch(text):
        count = float(found[1].replace(",", ".")) if found[1] else 0
        unit = next((seconds for known, seconds in _DURATION_UNITS.items() if known.are(found[2])), 0)
        return (count or 1) * unit if found[2] else count
    day, clock = split_stamp(text)
    return clock.seconds if clock and not day else 0


def holds_durations(column: Column) -> bool:
    if not column.texts or unit_in(column.name) or not all(map(duration_seconds, column.texts)):
        return False
    if all(map(_ISO_DURATION.fullmatch, column.texts)):
        return True
    if not words.DURATION.within(column.name) or words.ENERGY.within(column.name) or words.VALUE.within(column.name):
        return False
    # "Interval" and "Minutes" can also count through the day.
    counts_days = _DURATION_UNITS_OF_DAYS.within(column.name)
    in_runs = (column.cells != column.cells.shift()).sum() <= max(MOST_LENGTHS, len(column.cells) / MOST_LENGTHS)
    return counts_days or bool(in_runs and len(set(column.texts)) <= MOST_LENGTHS)
