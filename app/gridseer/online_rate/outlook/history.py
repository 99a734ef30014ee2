"""Read the history that a forecast starts from, and check that it can carry one."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date

import numpy as np

from gridseer.columns.cells import column_key
from gridseer.columns.options import ReadOptions
from gridseer.columns.rows import RawRows, near_names
from gridseer.columns.table import Table
from gridseer.columns.typed import table_from_rows
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.online_rate.daily.cells import read_categories, read_days, read_numbers
from gridseer.online_rate.daily.districts import whole_fleet
from gridseer.online_rate.daily.layout import DailyLayout
from gridseer.online_rate.daily.read import Fleet, read_fleet
from gridseer.online_rate.forecast.recent import WINDOW_DAYS
from gridseer.online_rate.options import MAX_HORIZON_DAYS, ForecastOptions
from gridseer.online_rate.rates import scale_of

FEWEST_HISTORY_DAYS = 14
MOST_DAYS_BETWEEN = 7  # the training table and a history that is joined to it
LONG_STALE_DAYS = 14
# A model keeps the end of its training table: a whole window, and room for `as_of` to step back.
KEPT_DAYS = WINDOW_DAYS + MAX_HORIZON_DAYS


def table_of_rows(rows: RawRows, options: ForecastOptions) -> Table:
    cell_options = ReadOptions(decimal=options.decimal, day_first=options.day_first, text_columns=options.text_columns)
    return table_from_rows(rows, cell_options)


def read_history(
    table: Table | None, layout: DailyLayout, needed: Collection[str], trained: Fleet, options: ForecastOptions
) -> Fleet:
    """Read the training table's columns. Only those in `needed` must be there."""
    if table is None:
        raise _too_short(0)
    present = set(map(column_key, table.frame.columns))
    if layout.size and column_key(layout.size) in present and table.frame[table.find(layout.size)].isna().all():
        present.remove(column_key(layout.size))
    for name in (layout.date, layout.target, *needed):
        if column_key(name) not in present:
            hint = near_names(name, table.frame.columns)
            raise InvalidInput(f"`history` has no column {name!r}, which the forecast uses.{hint}", "missing_column")
    table, findings = _before(table, layout, options)
    scale = scale_of(read_numbers(table, layout.target))
    if scale not in (None, layout.scale):
        example = "98.7" if layout.scale == "per cent" else "0.987"
        raise InvalidInput(
            f"Column {layout.target!r} of `history` is on another scale ({scale}) than the training table's "
            f"({layout.scale}). Send rates like {example}.",
            "other_scale",
        )
    layout = replace(
        layout,
        size=layout.size if column_key(layout.size or "") in present else None,
        group=layout.group if column_key(layout.group or "") in present else None,
        causes=[cause for cause in layout.causes if column_key(cause.column) in present],
    )
    # In a few days a district may add up the others by chance, which training has shown that it doesn't.
    known = set(trained.districts.names) if trained.districts else set()
    all_known = layout.group is not None and known >= set(filter(None, read_categories(table, layout.group)))
    fleet = read_fleet(table, layout, options.keep_totals or all_known)
    return _joined(trained, replace(fleet, findings=findings + fleet.findings), grouped=bool(layout.group))


def _joined(trained: Fleet, sent: Fleet, grouped: bool) -> Fleet:
    """Put the end of the training table before days that follow it, or that overlap it and are too few alone."""
    start, end = trained.whole.first_day, trained.whole.first_day + len(trained.whole.rates)
    follows = end <= sent.whole.first_day <= end + MOST_DAYS_BETWEEN
    overlaps = start < sent.whole.first_day < end and len(sent.whole.rated_days) < FEWEST_HISTORY_DAYS
    if not (follows or overlaps):
        return sent
    districts = trained.districts.overlaid(sent.districts) if trained.districts and sent.districts else sent.districts
    whole = (
        whole_fleet(districts) if grouped and districts and trained.districts else trained.whole.overlaid(sent.whole)
    )
    days = int((sent.whole.first_day - whole.first_day).astype(int)) + len(sent.whole.rates)
    first = str(sent.whole.first_day)
    message = f"The history starts on {first}, so the training table's last days were put before it."
    findings = [*sent.findings, Finding(code="history_joined", message=message, at=first)]
    return Fleet(whole.between(0, days), districts and districts.between(0, days), findings)


def staleness(origin: date, today: date | None) -> list[Finding]:
    if today is None or (today - origin).days <= LONG_STALE_DAYS:
        return []
    message = (
        f"The latest rate is from {origin}, {(today - origin).days:,} days ago, so this is no forecast of the coming "
        "days. Send the latest days; with today's date in `as_of`, a stale history is refused."
    )
    return [Finding(code="stale_history", message=message, at=origin.isoformat(), fields=["history", "as_of"])]


def _before(table: Table, layout: DailyLayout, options: ForecastOptions) -> tuple[Table, list[Finding]]:
    """Empty the rates from `as_of` on, before any check: a half-collected day may hold anything."""
    late = read_days(table, layout.date) >= np.datetime64(options.as_of or "NaT", "D")
    if not late.any():
        return table, []
    if late.all():
        detail = f"`history` has no day before `as_of`, {options.as_of}. Correct `as_of`, or send the days before it."
        raise InvalidInput(detail, "short_history", fields=["as_of"])
    frame = table.frame.copy()
    frame.loc[late, [name for name in frame.columns if name != table.find(layout.date)]] = None
    if table.frame[table.find(layout.target)][late].isna().all():
        return replace(table, frame=frame), []
    message = f"The rows from {options.as_of} on were left out, since that day is still being collected."
    return replace(table, frame=frame), [Finding(code="partial_day", message=message, at=str(options.as_of))]


def up_to_origin(fleet: Fleet, options: ForecastOptions) -> Fleet:
    """Cut the panels to the window that ends on the last day with a rate before `as_of`."""
    whole, days = fleet.whole, fleet.whole.rated_days
    if options.as_of:
        days = days[whole.dates(days) < np.datetime64(options.as_of)]
    in_window = int(np.count_nonzero(days > days.max(initial=0) - WINDOW_DAYS))
    if in_window < FEWEST_HISTORY_DAYS:
        raise _too_short(in_window, *whole.iso_dates(days[-1:]))
    origin = (whole.first_day + days[-1]).item()
    if options.as_of and (age := (options.as_of - origin).days) > options.max_age_days:
        raise InvalidInput(
            f"The history is stale: it ends on {origin}, {age:,} days before `as_of`. Send a `history` that runs up "
            f"to yesterday, or raise `max_age_days` from {options.max_age_days}.",
            "stale_history",
            fields=["as_of", "max_age_days"],
        )
    start, stop = days[-1] + 1 - WINDOW_DAYS, days[-1] + 1
    return Fleet(whole.between(start, stop), fleet.districts and fleet.districts.between(start, stop), fleet.findings)


def _too_short(days: int, last_day: str | None = None) -> InvalidInput:
    """The last day is named because a mistyped date far ahead makes a long history look short."""
    ending = f", up to {last_day}," if last_day else ""
    return InvalidInput(
        f"The history is too short: {days} of its last {WINDOW_DAYS} days{ending} have a rate, and a forecast needs "
        f"{FEWEST_HISTORY_DAYS}. Send the last 120 days in `history`, or all since the training table.",
        "short_history",
    )
