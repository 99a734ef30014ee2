"""Tell which columns of a meter file hold readings, and which say whose they are."""

from dataclasses import dataclass, field

import pandas as pd

from gridseer.columns.cells import shown
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.readings import Kind
from gridseer.tables.header import Content
from gridseer.tables.meters.decode.units import of_kind
from gridseer.tables.meters.detect import words
from gridseer.tables.meters.detect.roles import (
    climbs,
    describes_readings,
    has_few_whole_numbers,
    holds_channels,
    holds_identifiers,
    holds_marks,
    holds_readings,
    holds_units,
    unit_of,
)
from gridseer.tables.meters.detect.sample import Column, named
from gridseer.tables.meters.detect.timing import Timing, find_timing, has_clock
from gridseer.tables.meters.options import MeterFileOptions


@dataclass
class MeterLayout:
    timing: Timing
    values: list[Column] = field(default_factory=list)
    meter: Column | None = None
    channels: list[Column] = field(default_factory=list)
    units: list[Column] = field(default_factory=list)
    statuses: list[Column] = field(default_factory=list)
    columns_are_meters: bool = False
    findings: list[Finding] = field(default_factory=list)

    @property
    def labels(self) -> list[Column]:
        return [*filter(None, [self.meter]), *self.channels, *self.units, *self.statuses]

    def beside(self, value: Column, labels: list[Column]) -> list[Column]:
        """Units or marks that stand among the readings belong to those on their left; others to the whole row."""
        first, last = self.values[0].at, self.values[-1].at
        if len(labels) < 2 or not (first == last or any(first < label.at < last for label in labels)):
            return labels
        right = [label for label in labels if label.at > value.at]
        next_to = [label for gap, label in enumerate(right) if label.at == right[0].at + gap]
        return next_to or labels


def find_layout(columns: list[Column], options: MeterFileOptions, kind: Kind | None) -> MeterLayout:
    timing = find_timing(columns, options)
    layout = MeterLayout(timing)
    chosen = [column for name in options.value_columns if (column := named(columns, name, "value_columns"))]
    taken = {*timing.start, *timing.end, *timing.slots, *timing.others, *chosen}
    free = [column for column in columns if column not in taken]
    _find_labels(layout, columns, free, options)
    free = [c for c in free if c not in layout.labels]
    if not layout.meter or not layout.channels:
        _find_labels_by_repeats(layout, free, has_values=bool(chosen or timing.slots))
    free = [column for column in free if column not in layout.labels]
    layout.values = list(timing.slots) or _find_values(layout, list(dict.fromkeys(chosen)), free, kind)
    if not timing.slots and not layout.meter and not layout.channels:
        described = sum(describes_readings(column.label) or not column.written for column in layout.values)
        by_names = 2 * described < len(layout.values) and (len(layout.values) > 1 or not unit_of(layout.values[0]))
        layout.columns_are_meters = by_names if options.layout is None else options.layout == "meter_columns"
    layout.findings = [_description(layout), *layout.findings, *_multipliers(free)]
    return layout


def _find_labels(layout: MeterLayout, columns: list[Column], free: list[Column], options: MeterFileOptions) -> None:
    layout.meter = named(columns, options.meter_column, "meter_column")
    channel = named(columns, options.channel_column, "channel_column")
    status = named(columns, options.status_column, "status_column")
    free = [column for column in free if column not in (layout.meter, channel, status)]
    layout.units = [column for column in free if holds_units(column)]
    free = [column for column in free if column not in layout.units]
    layout.statuses = [status] if status else [column for column in free if holds_marks(column, options)]
    if not layout.meter and options.layout != "meter_columns":
        names = (c for known in words.METER for c in free if c not in layout.statuses and known.within(c.name))
        layout.meter = next(filter(holds_identifiers, names), None)
    labels = [column for column in free if column not in layout.labels]
    layout.channels = [channel] if channel else [column for column in labels if holds_channels(column)]


def _find_labels_by_repeats(layout: MeterLayout, free: list[Column], has_values: bool) -> None:
    """Where the same time comes again and again, a column of unknown name must tell the series apart."""
    keys = [column for column in (*layout.timing.start, layout.meter, *layout.channels, *layout.units) if column]
    candidates = [c for c in free if c.content == Content.TEXT or has_few_whole_numbers(c)][:20]
    if not has_values and all(column in candidates for column in free if holds_readings(column)):
        candidates = [column for column in candidates if column.content == Content.TEXT or column is not free[-1]]

    def repeats(*more: Column) -> float:
        cells = {column.at: column.cells for column in (*keys, *more)}
        return float(pd.DataFrame(cells).duplicated().mean()) if cells else 1.0

    while candidates and (before := repeats()) > 0.2:
        best = min(candidates, key=lambda column: (round(repeats(column), 2), column.content != Content.TEXT))
        if repeats(best) > before - 0.05:
            return
        if _counts_through_a_day(best) and not layout.timing.slots and not any(map(has_clock, layout.timing.start)):
            raise InvalidInput(
                f"Column {shown(best.name)} could number the intervals of a day, or meters. Name it in `time_column`, "
                "`meter_column` or `channel_column`.",
                "unknown_layout",
                fields=["time_column", "meter_column", "channel_column"],
            )
        if layout.meter or any(map(describes_readings, best.texts)):
            layout.channels.append(best)
        else:
            layout.meter = best
        keys.append(best)
        candidates.remove(best)


def _counts_through_a_day(column: Column) -> bool:
    if column.content == Content.TEXT:
        return column.cells.nunique() in (24, 25, 48, 50, 96, 100) and all(text[0].isdigit() for text in column.texts)
    return len(column.numbers) >= 23 and bool(column.numbers.max() <= 2400)


def _find_values(layout: MeterLayout, chosen: list[Column], free: list[Column], kind: Kind | None) -> list[Column]:
    if chosen:
        for column in chosen:
            of_kind([(column.name, unit_of(column))], kind, by_name=False)
        return chosen
    numeric = [c for c in free if holds_readings(c) or words.VALUE.are(c.name) or (c.content == Content.EMPTY)]
    values = [c for c in numeric if unit_of(c) or not words.OTHER_QUANTITY.within(c.name)]
    values = [
        column for column in values if not words.MONEY.search(column.label) and not words.PRICE.within(column.name)
    ]
    if layout.meter or layout.units or layout.channels:
        plain = [column for column in values if words.VALUE.are(column.name)]
        values = plain or [column for column in values if describes_readings(column.label) or unit_of(column)] or values
    if all(column.content == Content.EMPTY and not describes_readings(column.name) for column in values):
        raise InvalidInput(
            "No column of the file holds readings. Name them in `value_columns`.",
            "no_value_column",
            fields=["value_columns"],
        )
    fitting = of_kind([(column.name, unit_of(column)) for column in values], kind, climbs=lambda at: climbs(values[at]))
    values = [column for column, fits in zip(values, fitting, strict=True) if fits]
    taken = set(values)
    if left_out := [column for column in numeric if column not in taken and column.content != Content.EMPTY]:
        message = (
            f"Not taken as {kind or 'meter'} readings: {_listed(left_out)}. Name any in `value_columns` to fill it."
        )
        layout.findings.append(Finding(code="columns_left_out", message=message, fields=["value_columns"]))
    return values


def _multipliers(columns: list[Column]) -> list[Finding]:
    """Some portals apply a meter's multiplier and some only state it, and the file doesn't say which."""
    stated = [c for c in columns if words.MULTIPLIER.within(c.name) and holds_readings(c) and (c.numbers != 1).any()]
    message = f"Readings and fills are not multiplied by {_listed(stated)}. Apply it if the source has not."
    return [Finding(code="multiplier_not_applied", message=message)] if stated else []


def _listed(columns: list[Column]) -> str:
    names = ", ".join(shown(column.name) for column in columns[:6])
    return names + (f" and {len(columns) - 6:,} more" if len(columns) > 6 else "")


def _description(layout: MeterLayout) -> Finding:
    roles = {
        "a meter in each of" if layout.columns_are_meters else "readings in": layout.values,
        "times in": layout.timing.start,
        "meters in": [layout.meter] if layout.meter else [],
        "channels in": layout.channels,
        "marks in": layout.statuses,
    }
    found = "; ".join(f"{role} {_listed(columns)}" for role, columns in roles.items() if columns)
    if step := layout.timing.numbered_step_seconds:
        found += f"; intervals of {step // 60} minutes, number {layout.timing.first_number} starting at midnight"
    return Finding(code="layout", message=f"The file was read with {found}.")
