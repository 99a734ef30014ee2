"""Where each row of a daily table belongs among days and districts."""

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.columns.table import Table
from gridseer.errors import InvalidInput, TooLarge
from gridseer.findings import Finding
from gridseer.online_rate.daily.cells import read_categories, read_days
from gridseer.online_rate.daily.layout import DailyLayout
from gridseer.online_rate.options import MAX_DISTRICTS

MAX_SPAN_DAYS = 30 * 366
MAX_GRID_CELLS = 20_000_000


class DayGrid:
    """It spans the days from the first rate to the last."""

    def __init__(self, table: Table, layout: DailyLayout, rates: FloatArray) -> None:
        days, rated = read_days(table, layout.date), ~np.isnan(rates)
        groups = read_categories(table, layout.group) if layout.group else ["fleet"] * len(days)
        unnamed = np.array([group is None for group in groups])
        for column, empty in ((layout.date, np.isnat(days)), (layout.group, unnamed)):
            if (empty & rated).any():
                row = (empty & rated).argmax()
                message = f"Column {column!r}, row {row + 1}: the cell is empty. Fill it in, or remove the row."
                raise InvalidInput(message, "bad_cell")
        if not rated.any():
            raise InvalidInput(f"Column {layout.target!r} holds no rate. Send days that have one.", "too_few_days")
        self.rows: IntArray = np.flatnonzero(~np.isnat(days) & ~unnamed & (days >= days[rated].min()))
        self.rows = self.rows[days[self.rows] <= days[rated].max()]
        self.first_day = days[self.rows].min()
        self.days = (days[self.rows] - self.first_day).astype(np.int64)
        self.names = sorted({str(groups[row]) for row in self.rows})
        places = {name: place for place, name in enumerate(self.names)}
        self.series = np.array([places[str(groups[row])] for row in self.rows])
        self.shape = (int(self.days.max()) + 1, len(self.names))
        self.grouped = bool(layout.group)
        unrated = ~rated & table.frame.drop(columns=table.find(layout.date)).notna().any(axis=1)
        if any(cause.known_ahead for cause in layout.causes):  # later rows are there to give those causes
            unrated &= ~(days > days[rated].max())
        self.unrated = int(unrated.sum())
        self.check_size(len(self.names), len(layout.causes))

    def check_size(self, series: int, causes: int) -> None:
        if self.shape[0] > MAX_SPAN_DAYS:
            raise TooLarge(
                f"The days run from {self.first_day} to {self.first_day + self.shape[0] - 1}, which is more than 30 "
                "years. Correct the stray date, or send the later years alone.",
                "too_many_days",
            )
        if series > MAX_DISTRICTS or self.shape[0] * series * (causes + 2) > MAX_GRID_CELLS:
            raise TooLarge(
                f"The table has {series:,} districts, {self.shape[0]:,} days and {causes + 2} columns. The limits are "
                f"{MAX_DISTRICTS} districts and {MAX_GRID_CELLS:,} for the three multiplied. Send a part of it.",
                "too_many_districts",
            )

    def place(self, column: FloatArray, name: str) -> FloatArray:
        """Spread a column over the grid. Rows for the same day may repeat or complete each other, but not differ."""
        values = column[self.rows]
        known = ~np.isnan(values)
        grid = np.full(self.shape, np.nan)
        np.fmax.at(grid, (self.days, self.series), values)
        conflicts = known & ~np.isclose(grid[self.days, self.series], values, rtol=1e-9, atol=0)
        if conflicts.any():
            one = conflicts.argmax()
            day, series = self.days[one], self.series[one]
            other = np.argmax((self.days == day) & (self.series == series) & (values == grid[day, series]))
            first, second = sorted(self.rows[[one, other]] + 1)
            where = f" in {self.names[series]!r}" if self.grouped else ""
            hint = "" if self.grouped else " If they are districts, name the column that tells them apart in `group`."
            raise InvalidInput(
                f"Rows {first} and {second} conflict: both are for {self.first_day + day}{where}, and they differ in "
                f"{name!r}. Keep one row for each day.{hint}",
                "conflicting_rows",
                fields=["group"],
            )
        return grid

    def stack(self, layers: list[FloatArray]) -> FloatArray:
        return np.stack(layers, axis=-1) if layers else np.empty((*self.shape, 0))

    def findings(self) -> list[Finding]:
        repeats = len(self.rows) - len(np.unique(self.days * self.shape[1] + self.series))
        skipped = self.shape[0] - len(np.unique(self.days))
        messages = {
            "repeated_rows": (repeats, "Rows that repeat another for the same day were counted once"),
            "skipped_days": (skipped, "Days that the table skips were left unknown"),
            "rows_without_rate": (self.unrated, "Rows with no rate, or with no meters expected, were left out"),
        }
        return [Finding(code=code, message=f"{text}: {count:,}.") for code, (count, text) in messages.items() if count]
