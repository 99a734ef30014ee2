"""What a fill did, in brief: counts, findings, and a row for each meter."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from typing_extensions import TypedDict

from gridseer.findings import Finding
from gridseer.gaps.ledger import MeterTotal
from gridseer.gaps.result import STATUS_NAMES, FilledSeries, Status

MAX_FINDINGS = 500


class FillSummary(TypedDict):
    """What a fill did. `findings` holds the first 500, and `finding_counts` counts all of them by code.

    `meters` has each series' total, worst first: the `held` ones, then those with the largest estimated share.
    """

    series: int
    rows: int
    held: int
    statuses: dict[str, int]
    finding_counts: dict[str, int]
    findings: list[Finding]
    meters: list[MeterTotal]


def summary_of(series: FilledSeries) -> FillSummary:
    counts = np.bincount(series.status if len(series.status) else [Status.MISSING], minlength=len(Status))
    owner = "Meter" if series.meter_id == "meter" else f"Meter {series.meter_id}"
    owner = f"{owner}, {series.channel}" if series.channel else owner
    summary = findings_summary([{**found, "message": f"{owner}: {found['message']}"} for found in series.findings])
    statuses = dict(zip(STATUS_NAMES, counts.tolist(), strict=True))
    row = MeterTotal(meter_id=series.meter_id, channel=series.channel, unit=series.unit, **series.total)
    held = int(not row["billable"])
    return {**summary, "series": 1, "rows": int(counts.sum()), "held": held, "statuses": statuses, "meters": [row]}


def findings_summary(findings: Sequence[Finding]) -> FillSummary:
    """The summary of findings that concern no series, such as how the file was read."""
    counts = dict(Counter(finding["code"] for finding in findings))
    statuses = dict.fromkeys(STATUS_NAMES, 0)
    return FillSummary(
        series=0,
        rows=0,
        held=0,
        statuses=statuses,
        finding_counts=counts,
        findings=list(findings[:MAX_FINDINGS]),
        meters=[],
    )


def add_summaries(summaries: Iterable[FillSummary]) -> FillSummary:
    total = findings_summary([])
    for summary in summaries:
        total["series"] += summary["series"]
        total["rows"] += summary["rows"]
        total["held"] += summary.get("held", 0)  # absent from the parts that a job filled before an upgrade
        total["meters"] += summary.get("meters", [])
        total["findings"] += summary["findings"][: MAX_FINDINGS - len(total["findings"])]
        for key in ("statuses", "finding_counts"):
            for name, count in summary[key].items():
                total[key][name] = total[key].get(name, 0) + count
    total["meters"].sort(key=_worst_first)
    return total


def _worst_first(row: MeterTotal) -> tuple[bool, bool, int, float]:
    has_readings = row["demand"] is not None
    return row["billable"], has_readings, -len(row["holds"]), -row["estimated_share"]


def totals_table(meters: Sequence[MeterTotal]) -> pd.DataFrame:
    """The meters' rows, flat enough for a sheet."""
    rows = []
    for meter in meters:
        row = {name: value for name, value in meter.items() if name not in ("demand", "bands")}
        row["holds"] = " ".join(meter["holds"])
        row |= {f"demand_{name}": value for name, value in (meter["demand"] or {}).items()}
        for band in meter.get("bands", []):
            row |= {
                f"band_{band['name']}_{name}": value
                for name, value in band.items()
                if name in ("value", "lower", "upper")
            }
            row[f"band_{band['name']}_demand"] = band["demand"]["value"] if band["demand"] else None
        rows.append(row)
    return pd.DataFrame(rows)
