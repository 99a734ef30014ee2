"""Tell which columns of a meter file hold readings, and which say whose they are."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

import pandas as pd

from gridseer.columns.cells import is_missing, shown
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.readings import Kind
from gridseer.tables.header import Content, Header, content_of, text_of
from gridseer.tables.meters import words
from gridseer.tables.meters.marks import Mark, mark_of
from gridseer.tables.meters.options import MeterFileOptions
from gridseer.tables.meters.sample import Column, named
from gridseer.tables.meters.timing import Timing, find_timing
from gridseer.tables.meters.units import of_kind, unit_in

UNIT_AFTER_NUMBER = re.compile(r"(?<=\d) ?([kmg]?(?:wh?|varh?|vah?)|m[3³])$", re.IGNORECASE)


@dataclass
class Layout:
    timing: Timing
    values: list[Column] = field(default_factory=list)
    meter: Column | None = None
    channels: list[Column] = field(default_factory=list)
    unit: Column | None = None
    statuses: list[Column] = field(default_factory=list)
    columns_are_meters: bool = False
    findings: list[Finding] = field(default_factory=list)

    def statuses_of(self, value: Column) -> list[Column]:
        """Marks that stand among the readings belong to those on their left; any others to the whole row."""
        first, last = self.values[0].at, self.values[-1].at
        if len(self.statuses) < 2 or not any(first < status.at < last for status in self.statuses):
            return self.statuses
        return [status for status in self.statuses if status.at > value.at][:1]


def find_layout(columns: list[Column], options: MeterFileOptions, kind: Kind | None) -> Layout:
    timing = find_timing(columns, options)
    layout = Layout(timing)
    chosen = [column for name in options.value_columns if (column := named(columns, name, "value_columns"))]
    taken = {*timing.start, *timing.end, *timing.slots, *timing.others, *chosen}
    free = [column for column in columns if column not in taken]
    _find_labels(layout, columns, free, options)
    free = [c for c in free if c not in (layout.meter, layout.unit, *layout.channels, *layout.statuses)]
    if not layout.meter or not layout.channels:
        _find_labels_by_repeats(layout, free, has_values=bool(chosen or timing.slots))
    free = [column for column in free if column not in (layout.meter, *layout.channels)]
    layout.values = list(timing.slots) or _find_values(layout, list(dict.fromkeys(chosen)), free, kind)
    if not timing.slots and not layout.meter and not layout.channels:
        described = sum(_describes_readings(column.label) or not column.written for column in layout.values)
        by_names = 2 * described < len(layout.values)
        layout.columns_are_meters = by_names if options.layout is None else options.layout == "meter_columns"
    layout.findings.insert(0, _description(layout))
    return layout


def unit_of(column: Column) -> str:
    """The unit in a column's header, or else the one written after its numbers."""
    written = (found[1] for text in column.texts if (found := UNIT_AFTER_NUMBER.search(text)))
    return unit_in(column.name) or unit_in(column.note) or unit_in(next(written, ""))


def meter_in_titles(titles: list[list[str]]) -> str:
    """The identifier in a title such as "Account Number, 123" or "EAN: 5414"."""
    pairs = [pair for row in titles if len(pair := row if len(row) > 1 else re.split("[:：]", row[0], maxsplit=1)) > 1]
    pairs = [pair for pair in pairs if re.search(r"\d", pair[1]) and not words.NOT_METER.within(pair[0])]
    pairs += [[above[0], below[0]] for above, below in pairwise(titles) if below[0].isdigit()]
    return next((pair[1].strip() for names in words.METER for pair in pairs if names.within(pair[0])), "")


def unit_in_titles(header: Header) -> str:
    units = {unit for row in header.titles for cell in row if (unit := unit_in(cell))}
    return units.pop() if len(units) == 1 else ""


def _find_labels(layout: Layout, columns: list[Column], free: list[Column], options: MeterFileOptions) -> None:
    layout.meter = named(columns, options.meter_column, "meter_column")
    channel = named(columns, options.channel_column, "channel_column")
    status = named(columns, options.status_column, "status_column")
    free = [column for column in free if column not in (layout.meter, channel, status)]
    labels = [column for column in free if not _holds_readings(column)]
    layout.unit = next((c for c in labels if words.UNIT_COLUMN.are(c.name) or _holds_units(c)), None)
    labels = [column for column in labels if column is not layout.unit]
    layout.statuses = [status] if status else [c for c in free if c is not layout.unit and _holds_marks(c, options)]
    if not layout.meter and options.layout != "meter_columns":
        names = [c for c in free if c not in layout.statuses and _holds_identifiers(c)]
        layout.meter = next((c for known in words.METER for c in names if known.within(c.name)), None)
    labels = [column for column in free if column not in (layout.meter, layout.unit, *layout.statuses)]
    layout.channels = [channel] if channel else [column for column in labels if _holds_channels(column)]


def _find_labels_by_repeats(layout: Layout, free: list[Column], has_values: bool) -> None:
    """Where the same time comes again and again, a column of unknown name must tell the series apart."""
    keys = [column for column in (*layout.timing.start, layout.meter, *layout.channels, layout.unit) if column]
    candidates = [c for c in free if c.content == Content.TEXT or _has_few_whole_numbers(c)][:20]
    if not has_values and all(column in candidates for column in free if _holds_readings(column)):
        candidates = [column for column in candidates if column.content == Content.TEXT or column is not free[-1]]

    def repeats(*more: Column) -> float:
        cells = {column.at: column.cells for column in (*keys, *more)}
        return float(pd.DataFrame(cells).duplicated().mean()) if cells else 1.0

    while candidates and (before := repeats()) > 0.2:
        best = min(candidates, key=lambda column: (round(repeats(column), 2), column.content != Content.TEXT))
        if repeats(best) > before - 0.05:
            return
        if layout.meter or any(map(_describes_readings, best.texts)):
            layout.channels.append(best)
        else:
            layout.meter = best
        keys.append(best)
        candidates.remove(best)


def _find_values(layout: Layout, chosen: list[Column], free: list[Column], kind: Kind | None) -> list[Column]:
    if chosen:
        for column in chosen:
            of_kind([(column.name, unit_of(column))], kind, by_name=False)
        return chosen
    numeric = [c for c in free if _holds_readings(c) or words.VALUE.are(c.name) or (c.content == Content.EMPTY)]
    values = [c for c in numeric if unit_of(c) or not words.OTHER_QUANTITY.within(c.name)]
    values = [column for column in values if not words.MONEY.search(column.label)]
    if layout.meter or layout.unit or layout.channels:
        plain = [column for column in values if words.VALUE.are(column.name)]
        values = (
            plain or [column for column in values if _describes_readings(column.label) or unit_of(column)] or values
        )
    if all(column.content == Content.EMPTY and not _describes_readings(column.name) for column in values):
        raise InvalidInput("No column of the file holds readings. Name them in `value_columns`.", "no_value_column")
    fitting = of_kind([(column.name, unit_of(column)) for column in values], kind)
    values = [column for column, fits in zip(values, fitting, strict=True) if fits]
    if left_out := [column for column in numeric if column not in values and column.content != Content.EMPTY]:
        message = (
            f"Not taken as {kind or 'meter'} readings: {_listed(left_out)}. Name any in `value_columns` to fill it."
        )
        layout.findings.append(Finding(code="columns_left_out", message=message))
    return values


def _describes_readings(name: str) -> bool:
    is_unit = words.fold(name) == words.fold(unit_in(name)) != ""
    return is_unit or any(known.within(name) for known in (words.VALUE, words.ENERGY, words.TARIFF, words.REGISTER))


def _holds_readings(column: Column) -> bool:
    bare = [UNIT_AFTER_NUMBER.sub("", text) for text in column.texts]
    numbers = sum(content_of(text) == Content.NUMBER for text in bare)
    return 2 * numbers > len(bare) or (numbers > 0 and bool(unit_in(column.name)))


def _holds_units(column: Column) -> bool:
    return bool(column.texts) and 2 * sum(len(text) < 6 and bool(unit_in(text)) for text in column.texts) > len(
        column.texts
    )


def _holds_identifiers(column: Column) -> bool:
    """Named after meters and repeating itself, unlike the readings of a "Meter 7" or a row's own "id"."""
    if words.NOT_METER.within(column.name) or unit_in(column.name) or column.content == Content.EMPTY:
        return False
    if column.content == Content.TEXT:
        return not _holds_readings(column)
    whole = all(text.isdigit() for text in column.texts) and not re.search(r"\d", column.name)
    is_row_number = words.fold(column.name) == "id" and column.cells.is_unique
    is_long = min(map(len, column.texts)) > 7
    return (
        whole
        and not is_row_number
        and (is_long or not words.ENERGY.within(column.name))
        and (is_long or words.IDENTIFIER.within(column.name) or _has_few_whole_numbers(column))
    )


def _holds_channels(column: Column) -> bool:
    if not words.CHANNEL.within(column.name) or words.NOT_CHANNEL.within(column.name) or unit_in(column.name):
        return False
    if column.content == Content.NUMBER:
        return words.CHANNEL.are(column.name) and _has_few_whole_numbers(column) and column.numbers.max() < 100
    return column.content == Content.TEXT or words.fold(column.name) == "channel"


def _holds_marks(column: Column, options: MeterFileOptions) -> bool:
    distinct = [text_of(cell) for cell in column.cells.unique()[:50] if not is_missing(cell)]
    if _holds_readings(column):
        is_flag = len(distinct) < 10 and all(text.isalnum() for text in distinct) and not unit_in(column.name)
        return is_flag and words.STATUS.within(column.name) and not words.ENERGY.within(column.name)
    marks = {mark_of(text, options, column.name) for text in distinct if len(text) > 2}
    if words.CHANNEL.within(column.name) and any(unit_in(text) or words.ENERGY.within(text) for text in distinct):
        return False
    known = Mark.UNKNOWN not in marks and bool(marks - {Mark.PLAIN})
    return known or words.STATUS.within(column.name)


def _has_few_whole_numbers(column: Column) -> bool:
    if column.content != Content.NUMBER or not all(text.isdigit() for text in column.texts):
        return False
    runs = int((column.cells != column.cells.shift()).sum())
    counts = column.cells.value_counts()
    # An identifier comes in long runs or in turns; whole readings do neither.
    return not unit_in(column.name) and bool(
        runs <= 2 * len(counts) <= len(column.cells) or counts.min() > counts.max() / 2 >= 1
    )


def _listed(columns: list[Column]) -> str:
    names = ", ".join(shown(column.name) for column in columns[:6])
    return names + (f" and {len(columns) - 6:,} more" if len(columns) > 6 else "")


def _description(layout: Layout) -> Finding:
    roles = {
        "a meter in each of" if layout.columns_are_meters else "readings in": layout.values,
        "times in": layout.timing.start,
        "meters in": [layout.meter] if layout.meter else [],
        "channels in": layout.channels,
        "marks in": layout.statuses,
    }
    found = "; ".join(f"{role} {_listed(columns)}" for role, columns in roles.items() if columns)
    return Finding(code="layout", message=f"The file was read with {found}.")
