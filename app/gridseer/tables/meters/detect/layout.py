"""Tell which columns of a meter file hold readings, and which say whose they are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pandas as pd

from gridseer.columns.cells import shown
from gridseer.columns.totals import totals_left_out
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.readings import Kind
from gridseer.tables.header import Content
from gridseer.tables.meters.decode.units import of_kind
from gridseer.tables.meters.detect import roles, words
from gridseer.tables.meters.detect.quantities import find_quantities, holds_numbers
from gridseer.tables.meters.detect.sample import Column, listed, named
from gridseer.tables.meters.detect.timing import Timing, find_timing, has_clock
from gridseer.tables.meters.options import MeterFileOptions
from gridseer.timeline.units import MINUTE_SECONDS

# With more rows than this share repeating a time, a column must tell series apart, and remove this share of them.
MOST_REPEATS, LEAST_GAIN = 0.2, 0.05
MOST_CANDIDATES = 20


@dataclass
class MeterLayout:
    timing: Timing
    values: list[Column] = field(default_factory=list)  # in the file's order, with the dials
    dials: list[Column] = field(default_factory=list)  # beside interval readings
    substitutes: dict[Column, Column] = field(default_factory=dict)  # the source's estimates for a column's blanks
    meter: Column | None = None
    channels: list[Column] = field(default_factory=list)
    units: list[Column] = field(default_factory=list)
    statuses: list[Column] = field(default_factory=list)
    group: Column | None = None
    multiplier: Column | None = None
    columns_are_meters: bool = False
    findings: list[Finding] = field(default_factory=list)

    @property
    def labels(self) -> list[Column]:
        return [*filter(None, [self.meter, self.group, self.multiplier]), *self.channels, *self.units, *self.statuses]

    @property
    def readings(self) -> list[Column]:
        return [column for column in self.values if column not in self.dials]

    def named_once(self) -> list[Column]:
        """The columns in which a blank repeats the name above, unless that would give a series a time twice."""
        names = [*filter(None, [self.meter]), *self.channels]
        sparse = [column for column in names if column.is_named_once]
        if not sparse:
            return []
        written = pd.DataFrame({column.at: column.cells for column in (*self.timing.start, *names)})
        filled = pd.DataFrame({**written, **{column.at: column.label_cells for column in sparse}})
        return sparse if filled.duplicated().sum() <= written.duplicated().sum() else []

    def beside(self, value: Column, labels: list[Column]) -> list[Column]:
        """Units or marks that stand among the readings belong to those on their left; others to the whole row."""
        first, last = self.values[0].at, self.values[-1].at
        if len(labels) <= 1:
            return labels
        # "Status A+" is the mark of "Energy A+", wherever it stands.
        if len(self.values) > 1 and (own := [label for label in labels if _last_word(label) == _last_word(value)]):
            return own
        if first != last and not any(first < label.at < last for label in labels):
            return [label for label in labels if _last_word(label) not in map(_last_word, self.values)]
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
    if not layout.meter or not layout.channels:
        _find_labels_by_repeats(layout, _unlabelled(free, layout), has_values=bool(chosen or timing.slots))
    layout.group = layout.group or _first(_unlabelled(free, layout), roles.holds_groups)
    free = _unlabelled(free, layout)
    if timing.slots:
        layout.values = list(timing.slots)
    elif chosen:
        layout.values = list(dict.fromkeys(chosen))
        for column in chosen:
            of_kind([(column.name, roles.unit_of(column))], kind)
    else:
        _find_values(layout, free, options, kind)
    if not timing.slots and not layout.meter and not layout.channels:
        by_names = _named_like_meters(layout.readings)
        layout.columns_are_meters = by_names if options.layout is None else options.layout == "meter_columns"
    layout.findings = [_description(layout), *layout.findings, *_unread_texts(free, layout)]
    return layout


def _unlabelled(columns: list[Column], layout: MeterLayout) -> list[Column]:
    labels = set(layout.labels)
    return [column for column in columns if column not in labels]


def _first(columns: list[Column], fits: Callable[[Column], bool]) -> Column | None:
    return next(filter(fits, columns), None)


def _last_word(column: Column) -> str:
    return column.name.casefold().split()[-1] if " " in column.name else column.name


def _find_labels(layout: MeterLayout, columns: list[Column], free: list[Column], options: MeterFileOptions) -> None:
    layout.meter = named(columns, options.meter_column, "meter_column")
    layout.group = named(columns, options.group_column, "group_column")
    channel = named(columns, options.channel_column, "channel_column")
    status = named(columns, options.status_column, "status_column")
    free = [column for column in _unlabelled(free, layout) if column not in (channel, status)]
    layout.units = [column for column in free if roles.holds_units(column)]
    layout.multiplier = _first(free, roles.holds_multipliers)
    layout.statuses = [status] if status else [c for c in _unlabelled(free, layout) if roles.holds_marks(c, options)]
    free = _unlabelled(free, layout)
    if not layout.meter and options.layout != "meter_columns":
        names = [column for known in words.METER for column in free if known.within(column.name)]
        layout.meter = _first(names, roles.holds_identifiers)
    layout.channels = [channel] if channel else list(filter(roles.holds_channels, _unlabelled(free, layout)))


def _find_labels_by_repeats(layout: MeterLayout, free: list[Column], has_values: bool) -> None:
    """Where the same time comes again and again, a column of unknown name must tell the series apart."""
    timing = layout.timing
    keys = [c for c in (*timing.start, timing.duration, layout.meter, *layout.channels, *layout.units) if c]
    candidates = [c for c in free if c.content == Content.TEXT or roles.has_few_whole_numbers(c)][:MOST_CANDIDATES]
    if not has_values and all(column in candidates for column in free if roles.holds_readings(column)):
        candidates = [column for column in candidates if column.content == Content.TEXT or column is not free[-1]]

    def repeats(*more: Column) -> float:
        cells = pd.DataFrame({column.at: column.label_cells for column in (*keys, *more)})
        if timing.start:  # another table may go on below this one's end
            cells = cells[timing.start[-1].cells != ""]
        return float(cells.duplicated().mean()) if len(cells) else 1.0

    while candidates and (before := repeats()) > MOST_REPEATS:
        best = min(candidates, key=lambda column: (round(repeats(column), 2), column.content != Content.TEXT))
        if repeats(best) > before - LEAST_GAIN:
            return
        if roles.counts_through_a_day(best) and not timing.slots and not any(map(has_clock, timing.start)):
            raise InvalidInput(
                f"Column {shown(best.name)} could number the intervals of a day, or meters. Name it in `time_column`, "
                "`meter_column` or `channel_column`.",
                "unknown_layout",
                fields=["time_column", "meter_column", "channel_column"],
            )
        if layout.meter or any(map(roles.describes_readings, best.texts)):
            layout.channels.append(best)
        else:
            layout.meter = best
        keys.append(best)
        candidates.remove(best)


def _find_values(layout: MeterLayout, free: list[Column], options: MeterFileOptions, kind: Kind | None) -> None:
    numeric = list(filter(holds_numbers, free))
    substitutes = {left: right for left, right in pairwise(numeric) if _stands_in(right, left)}
    numeric = [column for column in numeric if column not in substitutes.values()]
    has_labels = bool(layout.meter or layout.units or layout.channels)
    found = find_quantities(numeric, kind, has_labels, options)
    layout.values, layout.dials = sorted([*found.readings, *found.dials], key=lambda column: column.at), found.dials
    layout.substitutes = {column: other for column, other in substitutes.items() if column in layout.values}
    named_already = {*found.readings, *found.restated}
    if left_out := [column for column in numeric if column not in named_already and column.content != Content.EMPTY]:
        message = (
            f"Not taken as {kind or 'meter'} readings: {listed(left_out)}. Name any in `value_columns` to fill it."
        )
        layout.findings.append(Finding(code="columns_left_out", message=message, fields=["value_columns"]))
    if found.restated:
        message = f"Left out as only restating other columns: {listed(found.restated)}."
        layout.findings.append(totals_left_out("columns_left_out", message))


def _stands_in(column: Column, for_column: Column) -> bool:
    """Whether a column holds the source's estimates for the blanks of the one before it."""
    if (
        not words.ESTIMATE_FLAG.within(column.name)
        or words.PRICE.within(column.name)
        or column.content == Content.EMPTY
    ):
        return False
    return not (~np.isnan(column.first_values) & ~np.isnan(for_column.first_values)).any()


def _named_like_meters(columns: list[Column]) -> bool:
    described = sum(roles.describes_readings(column.label) or not column.written for column in columns)
    return 2 * described < len(columns) and (len(columns) > 1 or not roles.unit_of(columns[0]))


def _unread_texts(free: list[Column], layout: MeterLayout) -> list[Finding]:
    """Words that change from row to row could be marks in a language that isn't known."""
    unread = [c for c in free if c.content == Content.TEXT and c not in layout.values and roles.could_hold_marks(c)]
    message = f"Not read: {listed(unread)}. Name it in `status_column` if it holds marks of quality."
    return [Finding(code="columns_left_out", message=message, fields=["status_column"])] if unread else []


def _description(layout: MeterLayout) -> Finding:
    found: dict[str, Sequence[Column | None]] = {
        "a meter in each of" if layout.columns_are_meters else "readings in": layout.readings,
        "times in": layout.timing.start,
        "lengths in": [layout.timing.duration],
        "meters in": [layout.meter],
        "districts in": [layout.group],
        "channels in": layout.channels,
        "marks in": layout.statuses,
        "estimates in": list(layout.substitutes.values()),
        "dials in": layout.dials,
    }
    parts = [f"{role} {listed(list(filter(None, columns)))}" for role, columns in found.items() if any(columns)]
    if step := layout.timing.numbered_step_seconds:
        first = layout.timing.first_number
        parts.append(f"intervals of {step // MINUTE_SECONDS} minutes, number {first} starting at midnight")
    return Finding(code="layout", message=f"The file was read with {'; '.join(parts)}.")
