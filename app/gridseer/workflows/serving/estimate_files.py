"""Give a user's table back with a model's answers as further columns."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Any

import pandas as pd

from gridseer.access.keys import Caller
from gridseer.columns.cells import column_key, shown
from gridseer.columns.options import ReadOptions
from gridseer.errors import TooLarge
from gridseer.findings import Finding
from gridseer.presentation.figures import as_typed, significant
from gridseer.tables.read import read_table
from gridseer.tables.write import with_estimates
from gridseer.workflows.services import Services
from gridseer.workflows.serving.answer import RowJob
from gridseer.workflows.sources import MAX_ROWS

# "value" would say too little beside a user's own columns.
COLUMN_NAMES = {"value": "estimate"}
PER_UNIT_NAMES = {"value": "per_unit", "lower": "per_unit_lower", "upper": "per_unit_upper"}
MOST_GROUP_FINDINGS = 20


@dataclass(frozen=True)
class EstimatedFile:
    table: pd.DataFrame
    findings: list[Finding]
    answer: Mapping[str, Any]
    items: Sequence[Mapping[str, Any]]  # the answer's, one for each row
    own_columns: list[str]  # the user's, with which the table starts

    @property
    def sheets(self) -> dict[str, pd.DataFrame]:
        """What a workbook has besides the table, with each number in a cell of its own."""
        sheets = {name: _listed(self.items, name) for name in ("drivers", "sensitivity", "similar")}
        if total := self.answer.get("total"):
            sheets["totals"] = [_total_row(own) for own in [{"group": "(all)", **total}, *total.get("groups", [])]]
        if batch := self.answer.get("batch"):
            sheets["batch"] = [batch]
        return {name: pd.DataFrame(rows) for name, rows in sheets.items() if rows}


def _listed(items: Sequence[Mapping[str, Any]], field: str) -> list[dict[str, Any]]:
    """One line for each entry of each row's list. `project` is the row's number in the table."""
    return [
        {"project": row, **{name: _as_text(cell) for name, cell in entry.items()}}
        for row, item in enumerate(items, 1)
        for entry in item.get(field, [])
    ]


def _total_row(total: Mapping[str, Any]) -> dict[str, Any]:
    cells = {name: cell for name, cell in total.items() if not isinstance(cell, list)}
    return cells | {f"P{100 * one['probability']:g}": one["value"] for one in total["quantiles"]}


def _as_text(cell: Any) -> Any:
    """Put an explanation, which is a list of records, on one line."""
    if isinstance(cell, list):
        return "; ".join(map(str, map(_as_text, cell)))
    if isinstance(cell, dict):
        return ", ".join(f"{name}={_as_text(_shortened(part))}" for name, part in cell.items() if part is not None)
    return cell


def _shortened(part: Any) -> Any:
    return as_typed(significant(part)) if isinstance(part, float) else part


def _added_columns(answer: Mapping[str, Any], items: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    names = dict.fromkeys(name for item in items for name in item if name not in ("flags", "per_unit"))
    columns = {COLUMN_NAMES.get(name, name): [_as_text(item.get(name)) for item in items] for name in names}
    if "per_unit" in items[0]:
        for part, name in PER_UNIT_NAMES.items():
            columns[name] = [item["per_unit"] and item["per_unit"][part] for item in items]
    # What holds for the whole answer, such as the version and the unit, goes on each row, so that it travels.
    columns |= {name: [cell] * len(items) for name, cell in answer.items() if isinstance(cell, str | int | float)}
    codes: defaultdict[int, list[str]] = defaultdict(list)
    for finding in answer["findings"]:
        codes[finding.get("row", 0)].append(finding["code"])
    # Findings are cut short in a long table, where a row's own flags are not.
    noted = (dict.fromkeys(item.get("flags") or codes[row]) for row, item in enumerate(items, 1))
    return columns | {"finding": [" ".join(row_codes) for row_codes in noted]}


def _totals(answer: Mapping[str, Any]) -> list[Finding]:
    """Give totals as findings: as last rows, they would be summed with the others."""
    if not (total := answer.get("total")):
        return []
    findings = [Finding(code="total", message=f"All the projects together cost {_in_words(total)}")]
    for group in total.get("groups", [])[:MOST_GROUP_FINDINGS]:
        message = f"Those with {shown(group['group'] or '')} cost {_in_words(group)}"
        findings.append(Finding(code="group_total", message=message))
    return findings


def _in_words(total: Mapping[str, Any]) -> str:
    unit = f" {total['unit']}" if "unit" in total else ""
    quantiles = ", ".join(f"P{100 * one['probability']:g} {one['value']:,.2f}" for one in total["quantiles"])
    return (
        f"{total['value']:,.2f}{unit}, with bounds of {total['lower']:,.2f} to {total['upper']:,.2f} and a mean of "
        f"{total['mean']:,.2f}. {quantiles}; contingency to P80 {total['contingency']:,.2f}. "
        f"Price year: {total['price_year']}."
    )


def estimate_file(
    services: Services, job: RowJob, source: IO[bytes], options: ReadOptions, caller: Caller
) -> EstimatedFile:
    """`options` holds the job's own fields too, such as `model`."""
    table = read_table(source, options)
    if len(table.frame) > MAX_ROWS:
        raise TooLarge(f"The file has more than {MAX_ROWS:,} rows. Split it.", "too_many_rows")
    fields = options.model_dump(include=set(job.request.model_fields))
    answer = job.answer(services, job.request(**fields, rows=table.to_rows()), caller)
    added = _added_columns(answer, answer[job.listed_in])
    if any(
        column_key(str(name)) == "cost" and column.tolist() == added.get("cost") for name, column in table.frame.items()
    ):
        del added["cost"]
    findings = [*_totals(answer), *table.findings, *answer["findings"]]
    return EstimatedFile(
        with_estimates(table, added), findings, answer, answer[job.listed_in], list(table.frame.columns)
    )
