"""Give a user's table back with a model's answers as further columns."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Any

import pandas as pd

from gridseer.access.keys import Caller
from gridseer.columns.options import ReadOptions
from gridseer.errors import TooLarge
from gridseer.findings import Finding
from gridseer.tables.read import read_table
from gridseer.tables.write import with_estimates
from gridseer.workflows.services import Services
from gridseer.workflows.serving.answer import RowJob
from gridseer.workflows.serving.privacy import UNKNOWN_CALLER
from gridseer.workflows.sources import MAX_ROWS

# "value" would say too little beside a user's own columns.
COLUMN_NAMES = {"value": "estimate"}


@dataclass(frozen=True)
class EstimatedFile:
    table: pd.DataFrame
    findings: list[Finding]
    answer: Mapping[str, Any]


def _as_text(cell: Any) -> Any:
    """Put an explanation, which is a list of records, on one line."""
    if isinstance(cell, list):
        return "; ".join(map(str, map(_as_text, cell)))
    if isinstance(cell, dict):
        return ", ".join(f"{name}={_as_text(part)}" for name, part in cell.items())
    return cell


def _added_columns(answer: Mapping[str, Any], items: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    names = dict.fromkeys(name for item in items for name in item if name != "flags")
    columns = {COLUMN_NAMES.get(name, name): [_as_text(item.get(name)) for item in items] for name in names}
    # What holds for the whole answer, such as the version and the unit, goes on each row, so that it travels.
    columns |= {name: [cell] * len(items) for name, cell in answer.items() if isinstance(cell, str | int | float)}
    codes: defaultdict[int, list[str]] = defaultdict(list)
    for finding in answer["findings"]:
        codes[finding.get("row", 0)].append(finding["code"])
    # Findings are cut short in a long table, where a row's own flags are not.
    noted = (dict.fromkeys(item.get("flags") or codes[row]) for row, item in enumerate(items, 1))
    return columns | {"finding": [" ".join(row_codes) for row_codes in noted]}


def _total(answer: Mapping[str, Any]) -> list[Finding]:
    """Give a total as a finding: as a last row, it would be summed with the others."""
    if not (total := answer.get("total")):
        return []
    message = (
        "All the projects together cost {value:,.2f}{unit}, with bounds of {lower:,.2f} to {upper:,.2f} and a mean of "
        "{mean:,.2f}. Price year: {price_year}."
    )
    unit = f" {total['unit']}" if "unit" in total else ""
    return [Finding(code="total", message=message.format_map({**total, "unit": unit}))]


def estimate_file(
    services: Services, job: RowJob, source: IO[bytes], options: ReadOptions, caller: Caller = UNKNOWN_CALLER
) -> EstimatedFile:
    """`options` holds the job's own fields too, such as `model`."""
    table = read_table(source, options)
    if len(table.frame) > MAX_ROWS:
        raise TooLarge(f"The file has more than {MAX_ROWS:,} rows. Split it.", "too_many_rows")
    fields = options.model_dump(include=set(job.request.model_fields))
    answer = job.answer(services, job.request(**fields, rows=table.to_rows()), caller)
    added = _added_columns(answer, answer[job.listed_in])
    return EstimatedFile(with_estimates(table, added), [*_total(answer), *table.findings, *answer["findings"]], answer)
