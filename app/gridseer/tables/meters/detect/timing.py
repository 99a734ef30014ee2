"""Tell where a meter file keeps its times: in columns, in the header, or in both."""

import re
from dataclasses import dataclass, field

from gridseer.columns.cells import shown, tidy
from gridseer.columns.dates import dates_from_numbers, is_date_name
from gridseer.columns.stamps import split_period, split_stamp
from gridseer.errors import InvalidInput
from gridseer.tables.header import Content
from gridseer.tables.meters.detect import words
from gridseer.tables.meters.detect.durations import holds_durations
from gridseer.tables.meters.detect.roles import SHORTEST_DAY_HOURS
from gridseer.tables.meters.detect.sample import Column, named
from gridseer.tables.meters.detect.slots import (
    SHEET_MIDNIGHTS,
    clock_in,
    dated_columns,
    evenly_spaced,
    loose_clock,
    numbered_columns,
)
from gridseer.tables.meters.options import MeterFileOptions
from gridseer.timeline.steps import Step
from gridseer.timeline.units import DAY_SECONDS

COMPACT_MONTH = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])", re.ASCII)
MOST_EXPORT_DATES = 4
FEWEST_SLOTS, MOST_NUMBERED = 12, 300
_STEPS_BY_COUNT = ((25, 3600), (50, 1800), (100, 900), (150, 600), (300, 300))


@dataclass
class Timing:
    """A stamp is the text of the `start` columns, joined with that of the reading's own header if it has a slot."""

    start: list[Column] = field(default_factory=list)
    end: list[Column] = field(default_factory=list)
    slots: dict[Column, str] = field(default_factory=dict)
    numbered_step_seconds: int | None = None  # where the intervals of a day are numbered
    first_number: int = 1
    has_loose_clock: bool = False  # such as 14.30 or 14-15
    named_as_end: bool = False
    in_utc: bool = False
    date_parts: int = 0  # how many of the `start` columns hold a year, a month and a day
    duration: Column | None = None  # of each reading's length
    updated: Column | None = None  # of when the source last changed each reading
    others: list[Column] = field(default_factory=list)  # further columns about time, which hold no readings


def find_timing(columns: list[Column], options: MeterFileOptions) -> Timing:
    duration = next((c for c in columns if holds_durations(c) and c.name != options.time_column), None)
    columns = [column for column in columns if column is not duration]
    stamped = [column for column in columns if column.content == Content.STAMP or _has_numeric_dates(column)]
    usable = [column for column in stamped if not words.BOOKKEEPING_TIME.within(column.name)] or stamped
    clocks = [column for column in usable if has_clock(column) and not has_day(column)]
    days = [column for column in usable if column not in clocks]
    if any(
        column.cells.nunique() > MOST_EXPORT_DATES for column in days
    ):  # the export's own period may stand on every row
        days = [column for column in days if len(set(column.texts)) > 1]
    if own := named(columns, options.timestamp_column, "timestamp_column"):
        days = [own]
    if own := named(columns, options.time_column, "time_column"):
        clocks = [own]
    timing = Timing(duration=duration, others=[*stamped, *filter(None, [duration])])
    # A column of whole days beside one of full stamps is only a help to the eye.
    days.sort(key=lambda column: (words.END.within(column.name), not has_clock(column)))
    if days and not clocks and not options.timestamp_column and not _starts_period(days):
        days.sort(key=lambda column: not has_clock(column))
    clocks.sort(key=lambda column: words.END.within(column.name))
    timing.start = days[:1] or _date_parts(columns)
    timing.date_parts = 0 if days else len(timing.start)
    rest = [column for column in columns if column not in stamped and column not in timing.start]
    if not timing.start:
        timing.slots = dated_columns(rest)
        timing.start = clocks[:1]
    elif options.time_column or not (has_clock(days[0]) if days else timing.date_parts < len(words.DATE_PARTS)):
        _add_time_of_day(timing, clocks, rest, options)
    _add_end(timing, days, clocks)
    revised = (c for c in stamped if words.UPDATED.within(c.name) and c not in (*timing.start, *timing.end))
    timing.updated = next(filter(has_day, revised), None)
    timing.in_utc = any(words.UTC.within(c.label) and not re.search(r"[-+] ?\d", c.label) for c in timing.start)
    return timing


def _add_time_of_day(timing: Timing, clocks: list[Column], rest: list[Column], options: MeterFileOptions) -> None:
    if options.layout in (None, "day_rows") and not options.time_column and _add_slots(timing, rest, options):
        return
    named_as_time = clocks[:1] or [c for c in rest if _is_named_as_time(c)]
    loose = [column for column in named_as_time if column.texts and all(map(loose_clock, column.texts))]
    if loose:
        loose.sort(key=_is_end)
        timing.start.append(loose[0])
        timing.end = [column for column in loose[1:2] if _is_end(column)]
        timing.has_loose_clock = True
        return
    if clocks and clocks[0].content != Content.NUMBER:
        timing.start.append(clocks[0])
        return
    counters = [c for c in rest if c.content == Content.NUMBER and (words.HOUR.are(c.name) or words.PERIOD.are(c.name))]
    if column := next(iter(clocks or [counter for counter in counters if len(counter.numbers) > 1]), None):
        timing.start.append(column)
        minutes = [other for other in rest if words.MINUTE.are(other.name)]
        highest = column.numbers.max()
        if minutes:
            timing.start.append(minutes[0])
        elif (column.numbers % 1 == 0).all() and highest <= MOST_NUMBERED:
            timing.numbered_step_seconds = _numbered_step(column, options)
            timing.first_number = int(column.numbers.min() > 0)


def _numbered_step(column: Column, options: MeterFileOptions) -> int:
    highest = column.numbers.max()
    if highest >= SHORTEST_DAY_HOURS or words.HOUR.are(column.name):
        return next(step for count, step in _STEPS_BY_COUNT if highest <= count)
    if options.step and (step := Step.parse(options.step).seconds) * highest <= DAY_SECONDS:
        return step
    raise InvalidInput(
        f"Column {shown(column.name)} numbers fewer periods than a day has, so their length is unknown. "
        "Give it in `step`, send whole days, or give times in a column and name it in `time_column`.",
        "unknown_layout",
        fields=["step", "time_column"],
    )


def _add_slots(timing: Timing, rest: list[Column], options: MeterFileOptions) -> bool:
    """Look for a column for each interval of the day, named by its time or by its number."""
    rest = [column for column in rest if column.content != Content.TEXT]
    timed = {column: clock for column in rest if (clock := clock_in(column.written))}
    if len(set(timed.values())) >= FEWEST_SLOTS and evenly_spaced(list(timed.values())):
        last = list(timed)[-1]
        if split_stamp(timed[last])[1] == (0, None):
            timed[last] = "24:00"
        timing.slots = timed
        return True
    numbered = numbered_columns(rest, any_prefix=options.layout == "day_rows")
    if options.layout == "day_rows" and options.value_columns:
        numbered = {
            c: n for n, name in enumerate(options.value_columns, 1) if (c := named(rest, name, "value_columns"))
        }
    step = next((step for count, step in _STEPS_BY_COUNT if DAY_SECONDS // step <= len(numbered) <= count), None)
    if step is None and options.layout == "day_rows":
        raise InvalidInput(
            "`layout` is `day_rows`, but the file has no 24, 48, 96, 144 or 288 columns named by time or number. "
            "List them in order in `value_columns`.",
            "unknown_layout",
            fields=["layout", "value_columns"],
        )
    if step:
        timing.slots = {column: str(number) for column, number in numbered.items()}
        timing.numbered_step_seconds, timing.first_number = step, min(numbered.values())
    return step is not None


def _is_named_as_time(column: Column) -> bool:
    name = column.name
    return words.HOUR.within(name) or words.TIME.within(name) or words.START.are(name) or words.END.are(name)


def _starts_period(days: list[Column]) -> bool:
    """Whether the first column is a start at midnight, and the others are its ends."""
    return words.START.within(days[0].name) and all(_is_end(column) for column in days[1:])


def _is_end(column: Column) -> bool:
    return words.END.within(column.name) and not words.START.within(column.name)


def _add_end(timing: Timing, days: list[Column], clocks: list[Column]) -> None:
    if not timing.start and not timing.slots:
        raise InvalidInput(
            "No column of the file holds dates. Name it in `timestamp_column`, or set `header_row`.",
            "no_time_column",
            fields=["timestamp_column", "header_row"],
        )
    if timing.start and _is_end(timing.start[-1]):
        is_period = any(split_period(tidy(text).lower())[1] for text in timing.start[-1].texts[:5])
        timing.named_as_end = not is_period and (len(timing.start) > 1 or has_clock(timing.start[0]))
    elif not timing.slots and not timing.numbered_step_seconds:
        end_days, end_clocks = [c for c in days if _is_end(c)][:1], [c for c in clocks if _is_end(c)][:1]
        timing.end = end_days + (end_clocks or timing.end)


def _date_parts(columns: list[Column]) -> list[Column]:
    """The columns of a year, a month and, unless the readings are monthly, a day."""
    year, month, day = (next((c for c in columns if part.are(c.name)), None) for part in words.DATE_PARTS)
    if not year or not month:
        return []
    return [year, month, day] if day and all(text.isdigit() for text in day.texts) else [year, month]


def _has_numeric_dates(column: Column) -> bool:
    if words.DATE_PARTS[1].within(column.name) and column.texts and all(map(COMPACT_MONTH.fullmatch, column.texts)):
        return True
    about_time = is_date_name(column.name) or words.START.within(column.name) or words.END.are(column.name)
    about_time = (about_time or words.TIME.within(column.name)) and not words.ENERGY.within(column.name)
    return about_time and column.content == Content.NUMBER and dates_from_numbers(column.numbers) is not None


def has_day(column: Column) -> bool:
    parts = [split_stamp(split_period(tidy(text).lower())[0])[0] for text in column.texts]
    return 2 * sum(bool(day) and day not in SHEET_MIDNIGHTS for day in parts) > len(parts)


def has_clock(column: Column) -> bool:
    """Whether the column has times of day other than midnight."""
    if column.content == Content.NUMBER:
        dates = dates_from_numbers(column.numbers)
        return dates is not None and bool((dates.times != dates.times.astype("datetime64[D]")).any())
    texts = [*column.texts, *map(str, column.cells.iloc[:5])]
    clocks = (split_stamp(split_period(tidy(text).lower())[0])[1] for text in texts)
    return any(clock and clock.seconds for clock in clocks)
