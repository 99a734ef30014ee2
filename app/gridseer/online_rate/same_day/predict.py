"""Estimate rates from raw JSON rows. This is the path of every prediction, so it uses NumPy alone."""

from typing import Any

import numpy as np

from gridseer.arrays import BoolArray, FloatArray
from gridseer.columns.cells import column_key
from gridseer.columns.rows import RawRows, category_lists, number_matrix
from gridseer.errors import InvalidInput
from gridseer.findings import OUTSIDE_TRAINING_RANGE, Finding
from gridseer.online_rate.answers import RatePredictions
from gridseer.online_rate.daily.layout import DailyLayout, checked_size
from gridseer.online_rate.rates import FULL
from gridseer.online_rate.same_day.estimator import SameDay, Term, term_values

STOOD_IN = "so its usual value stands in and the bounds are wider"


class SameDayPredictor:
    def __init__(self, stored: dict[str, Any], layout: DailyLayout) -> None:
        self.model = SameDay.from_dict(stored["model"])
        self._full = FULL[layout.scale]
        self._size = layout.size if any(term.per_size for term in self.model.terms) else None
        inputs = stored["inputs"]
        self._levels: dict[str, list[str]] = {one["name"]: one["levels"] for one in inputs if one["kind"] == "category"}
        ranges = {one["name"]: (one["low"], one["high"]) for one in inputs if one["kind"] == "number"}
        self._numbers: list[str] = list(ranges)
        self._low, self._high = np.array(list(ranges.values())).reshape(-1, 2).T
        by_column = {cause.column: cause for cause in layout.causes}
        numeric = [by_column[name] for name in self._numbers]
        self._is_count = [cause.kind == "size" or Term(cause, per_size=True) in self.model.terms for cause in numeric]
        self._categories = [term.cause for term in self.model.terms if term.cause.kind == "category"]
        self._causes = numeric + self._categories

    @property
    def inputs(self) -> list[str]:
        return [*self._numbers, *self._levels]

    def predict(self, rows: RawRows, level: float) -> RatePredictions:
        if not rows:
            raise InvalidInput("`rows` is empty. Send at least one row.", "empty_table")
        values = number_matrix(rows, self._numbers)
        sizes = values[:, self._numbers.index(self._size)] if self._size else np.ones(len(rows))
        findings = self._check(values, sizes)
        if self._levels:
            values = np.column_stack([values, self._indicators(rows, findings)])
        estimates = self.model.estimate(term_values(self.model.terms, self._causes, values, sizes), level)
        scaled = (np.array(estimates) * self._full).round(10).tolist()
        return RatePredictions(
            predictions=[{"value": v, "lower": low, "upper": high} for v, low, high in zip(*scaled, strict=True)],
            findings=findings,
        )

    def _check(self, values: FloatArray, sizes: FloatArray) -> list[Finding]:
        if ((self._low <= values) & (values <= self._high)).all():
            return []
        findings = []
        for name, column, low, high, is_count in zip(
            self._numbers, values.T, self._low, self._high, self._is_count, strict=True
        ):
            checked_size(column, name)
            if is_count and (column < 0).any():
                row = (column < 0).argmax()
                message = f"Column {name!r}, row {row + 1}: a count can't be {column[row]:g}. Correct it, or send null."
                raise InvalidInput(message, "bad_cell")
            outside = f"lies outside the training range of {low:g} to {high:g}, so the estimate is less certain"
            findings += _finding(OUTSIDE_TRAINING_RANGE, name, (column < low) | (column > high), outside)
            findings += _finding("missing_value", name, np.isnan(column), f"is empty, {STOOD_IN}")
        if (sizes < 1).any():
            row = (sizes < 1).argmax()
            message = f"Column {self._size!r}, row {row + 1}: a day with no meters expected has no rate. Leave it out."
            raise InvalidInput(message, "no_meters_expected")
        return findings

    def _indicators(self, rows: RawRows, findings: list[Finding]) -> FloatArray:
        cells: dict[str, list[str | None]] = {}
        for (name, levels), column in zip(self._levels.items(), category_lists(rows, list(self._levels)), strict=True):
            spellings = {column_key(level): level for level in levels}
            cells[name] = [cell if cell in levels else spellings.get(column_key(cell or "")) for cell in column]
        known = {name: np.array([cell is not None for cell in column]) for name, column in cells.items()}
        for name, is_known in known.items():
            findings += _finding("unseen_category", name, ~is_known, f"is empty or new, {STOOD_IN}")
        return np.column_stack(
            [np.where(known[c.column], [cell == c.level for cell in cells[c.column]], np.nan) for c in self._categories]
        )


def _finding(code: str, column: str, rows: BoolArray, text: str) -> list[Finding]:
    if not rows.any():
        return []
    first, count = int(rows.argmax()) + 1, int(rows.sum())
    where = f"row {first}" + (f" and {count - 1:,} more" if count > 1 else "")
    return [Finding(code=code, message=f"In {where}, {column!r} {text}.", column=column, row=first)]
