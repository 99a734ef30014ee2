"""Totals by meter and period, and how those of a closed period have moved since."""

from collections.abc import Iterator
from datetime import date
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field
from sqlalchemy import RowMapping
from typing_extensions import TypedDict

from gridseer.db.paging import Page, Paging, page_of
from gridseer.fleets.layers.columns import LEDGER
from gridseer.fleets.run.output import BILLED
from gridseer.fleets.run.steps import ledger_of
from gridseer.fleets.views.publication import OfMeter, OfMeterDays, Publication
from gridseer.fleets.views.readings import with_rows
from gridseer.gaps.ledger import MeterTotal, Total
from gridseer.gaps.totals import total_of

Period = tuple[date, date]
_COLUMNS = [*LEDGER, "in_service"]


class TotalsQuery(OfMeterDays, Paging):
    by: Literal["day", "month"] | None = Field(default=None, description="Give a total for each of these.")


class PeriodTotal(MeterTotal):
    """One series' total for one period. `period_not_settled` holds a period that runs past the run's `as_of`."""

    start: date
    end: date


class Adjustment(TypedDict):
    """A series of a closed period in which `steps` have changed, last in `run`. `difference` is `now` less `closed`."""

    meter_id: str
    channel: str
    unit: str
    steps: int
    run: int
    difference: float
    closed: Total
    now: Total


class AdjustmentsQuery(OfMeter, Paging):
    pass


def totals_page(publication: Publication, query: TotalsQuery) -> Page[PeriodTotal]:
    series, periods = _asked_for(publication, query)
    first, skipped = divmod(query.offset, len(periods))
    on_page = series.iloc[first : (query.offset + query.limit - 1) // len(periods) + 1]
    items = list(_totals(publication, on_page, periods))[skipped : skipped + query.limit]
    return page_of(items, query, len(series) * len(periods))


def all_totals(publication: Publication, query: TotalsQuery) -> Iterator[PeriodTotal]:
    return _totals(publication, *_asked_for(publication, query))


def _asked_for(publication: Publication, query: TotalsQuery) -> tuple[pd.DataFrame, list[Period]]:
    start, end = publication.dates(query)
    series = publication.serving(query.meter_id, publication.days.end(start), publication.days.end(end))
    # Days that no run has reached are not listed one by one.
    inside = pd.date_range(max(start, publication.run["first_day"]), min(end, publication.run["as_of"]))
    edges = inside if query.by == "day" else inside[inside.day == 1] if query.by else inside[:0]
    if end <= start:
        return series.iloc[:0], [(start, end)]
    return series, list(pairwise(sorted({start, end, *edges.date})))


def _totals(publication: Publication, series: pd.DataFrame, periods: list[Period]) -> Iterator[PeriodTotal]:
    days, options = publication.days, publication.options.for_filling()
    edges = [days.end(periods[0][0]), *(days.end(end) for _, end in periods)]
    for own, rows in publication.each("published", series, _COLUMNS, start=edges[0], end=edges[-1]):
        served = rows[rows["in_service"]]
        ledger, places = ledger_of(served), np.searchsorted(served["instant"], edges)
        for (start, end), (low, high) in zip(periods, pairwise(places), strict=True):
            total = total_of(ledger.take(slice(low, high)), options)
            beyond = {
                "period_erased": start < publication.kept_from,
                "period_not_settled": end > publication.run["as_of"],
            }
            total["holds"] += [code for code, applies in beyond.items() if applies]
            total["billable"] = not total["holds"]
            yield PeriodTotal(
                meter_id=own["meter_id"], channel=own["channel"], unit=own["unit"], start=start, end=end, **total
            )


def adjustments(publication: Publication, period: RowMapping, query: AdjustmentsQuery) -> Page[Adjustment]:
    """List the series whose steps differ from those that the period was closed with, largest difference first."""
    # Steps that the retention period has erased are absent from both sides, and so are no change.
    span = {"start": publication.days.end(period["start"]), "end": publication.days.end(period["end"])}
    series = with_rows(
        publication, publication.series(query.meter_id), "published", first_number=period["run"] + 1, **span
    )
    columns, options = [*_COLUMNS, *BILLED], publication.options.for_filling()
    then = publication.each("published", series, columns, last_number=period["run"], **span)
    items = []
    for (own, new), (_, old) in zip(publication.each("published", series, columns, **span), then, strict=True):
        latest_run, (new, old) = int(new["number"].max()), (rows[rows["in_service"]] for rows in (new, old))
        both = pd.concat([new, old])[["instant", *BILLED]]
        if steps := both.drop_duplicates(keep=False)["instant"].nunique():
            closed, now = (total_of(ledger_of(rows), options) for rows in (old, new))
            items.append(
                Adjustment(
                    meter_id=own["meter_id"],
                    channel=own["channel"],
                    unit=publication.energy_unit(own["unit"]),
                    steps=steps,
                    run=latest_run,
                    difference=round(now["value"] - closed["value"], 9),
                    closed=closed,
                    now=now,
                )
            )
    items.sort(key=lambda item: -abs(item["difference"]))
    return page_of(items[query.offset : query.offset + query.limit], query, len(items))
