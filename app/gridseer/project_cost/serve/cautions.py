"""Findings about the rows of a request."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from gridseer.arrays import BoolArray, FloatArray
from gridseer.columns.cells import column_key, shown
from gridseer.columns.rows import RawRows, column_cells, column_names
from gridseer.findings import OUTSIDE_TRAINING_RANGE, Finding
from gridseer.project_cost.data.schema import Schema
from gridseer.project_cost.fit.predictor import CostPredictor, Doubts
from gridseer.project_cost.serve.ignored import IgnoredInput

MOST_FINDINGS_OF_A_KIND = 20
MOST_LISTED_LEVELS = 8
# From half the estimate to double it is the roughest class of estimate that the trade has a name for.
TOO_WIDE_RATIO = 4.0


@dataclass
class Cautions:
    """Findings, capped for each code, and the codes that apply to each row (counted from 0)."""

    findings: list[Finding] = field(default_factory=list)
    flags: dict[int, list[str]] = field(default_factory=dict)

    def about_cells(
        self, doubts: Doubts, rows: RawRows, raw: FloatArray, schema: Schema, predictor: CostPredictor
    ) -> None:
        def outside(row: int, column: int) -> str:
            values = (raw[row, column], predictor.lows[column], predictor.highs[column])
            value, low, high = (_written(schema.cell(column, value)) for value in values)
            return f"{value} is outside the range of past projects, {low} to {high}. The bounds are wider for it."

        def unseen(row: int, column: int) -> str:
            cell = shown(column_cells([rows[row]], schema.names[column])[0])
            known = ", ".join(map(shown, schema.levels[column][:MOST_LISTED_LEVELS]))
            if len(schema.levels[column]) > MOST_LISTED_LEVELS:
                known += ", ..."
            return f"No past project has {cell}; they have {known}. It counts as their average, with wider bounds."

        def empty(row: int, column: int) -> str:
            share = predictor.empty_shares[column]
            like = f", as in {100 * share:.0f} % of past projects" if round(100 * share) else ""
            return f"The cell is empty{like}. The bounds are wider for it."

        kinds = ((OUTSIDE_TRAINING_RANGE, outside), ("unseen_category", unseen), ("empty_driver", empty))
        for (code, describe), cells in zip(kinds, doubts, strict=True):
            if cells.any():
                self._add_cells(code, cells, describe, schema.names)

    def about_ignored(self, ignored: list[IgnoredInput], rows: RawRows) -> None:
        present = set(map(column_key, column_names(rows)))
        sent = [one for one in ignored if column_key(one.name) in present]
        columns = [column_cells(rows, one.name) for one in sent]

        def no_effect(row: int, column: int) -> str:
            return (
                f"{shown(columns[column][row])} was unusual among past projects, but the model doesn't read this "
                "column, so the estimate makes no allowance for it."
            )

        unusual = np.array([one.unusual(cells) for one, cells in zip(sent, columns, strict=True)])
        if unusual.any():
            self._add_cells("ignored_input", unusual.T, no_effect, [one.name for one in sent])

    def about_rows(self, code: str, marked: BoolArray, describe: Callable[[int], str]) -> None:
        if not (rows := marked.nonzero()[0].tolist()):
            return
        self.findings += [
            Finding(code=code, message=f"Row {row + 1}: {describe(row)}", row=row + 1)
            for row in rows[:MOST_FINDINGS_OF_A_KIND]
        ]
        self._flag(code, rows, len(rows))

    def _add_cells(self, code: str, cells: BoolArray, describe: Callable[[int, int], str], names: list[str]) -> None:
        rows = np.flatnonzero(cells.any(axis=1))
        first = rows[:MOST_FINDINGS_OF_A_KIND]
        for place, column in np.argwhere(cells[first])[:MOST_FINDINGS_OF_A_KIND].tolist():
            row = int(first[place])
            message = f"Column {shown(names[column])}, row {row + 1}: {describe(row, column)}"
            self.findings.append(Finding(code=code, message=message, column=names[column], row=row + 1))
        self._flag(code, rows.tolist(), int(cells.sum()))

    def _flag(self, code: str, rows: list[int], count: int) -> None:
        for row in rows:
            self.flags.setdefault(row, []).append(code)
        if count > MOST_FINDINGS_OF_A_KIND:
            message = f"{count - MOST_FINDINGS_OF_A_KIND:,} more like these aren't listed. See each estimate's `flags`."
            self.findings.append(Finding(code=code, message=message))


def _written(cell: float | str | None) -> str:
    return f"{cell:.10g}" if isinstance(cell, float) else str(cell)
