"""Published steps in the form of a gap fill's result."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from gridseer.fleets.layers.columns import RESULT_FIELDS
from gridseer.fleets.layers.layout import Layer
from gridseer.fleets.layers.reading import SERIES_KEY, series_places
from gridseer.fleets.run.steps import ledger_of
from gridseer.fleets.views.publication import OfMeterDays, Publication
from gridseer.gaps.result import FilledSeries
from gridseer.gaps.totals import total_of


def readings(publication: Publication, query: OfMeterDays) -> Iterator[FilledSeries]:
    first_day, end_day = publication.dates(query)
    start, end = publication.days.start(first_day), publication.days.end(end_day)
    series = publication.serving(query.meter_id, start, end)
    return (
        _as_filled(publication, own, served, opening=start)
        for own, rows in publication.each("published", series, start=start, end=end)
        if len(served := rows[rows["in_service"]])
    )


def changes(publication: Publication, query: OfMeterDays) -> Iterator[FilledSeries]:
    """A step that has gone out of service is given as missing."""
    first_day, end_day = publication.dates(query)
    limits = {"start": publication.days.start(first_day), "end": publication.days.end(end_day)}
    limits["first_number"] = publication.number
    series = with_rows(publication, publication.series(query.meter_id), "changes", **limits)
    return (_as_filled(publication, own, rows) for own, rows in publication.each("changes", series, None, **limits))


def with_rows(publication: Publication, series: pd.DataFrame, layer: Layer, **limits: int) -> pd.DataFrame:
    """Return those of the series that have any of these rows."""
    has_rows = np.zeros(len(series) + 1, bool)
    for table in publication.layers.scan(layer, publication.selection(None, **limits), SERIES_KEY):
        has_rows[series_places(table.to_pandas(), series)] = True
    return series[has_rows[:-1]]


def _as_filled(
    publication: Publication, own: dict[Any, Any], rows: pd.DataFrame, opening: int | None = None
) -> FilledSeries:
    clock, instants = publication.days.clock, rows["instant"].to_numpy()
    offsets, ledger = clock.offsets(instants), ledger_of(rows)
    # A register's reading at the period's start closes a step from before it.
    consumption = np.where(instants == opening, np.nan, rows["consumption"]) if publication.days.closed else None
    columns: dict[str, Any] = {name: rows[name].to_numpy() for name in RESULT_FIELDS}
    columns |= {"values": columns.pop("value"), "consumption": consumption}
    return FilledSeries(
        meter_id=own["meter_id"],
        channel=own["channel"],
        unit=own["unit"],
        step=publication.options.step,
        timestamps=(instants + offsets).astype("datetime64[s]"),
        utc_offset_seconds=None if clock.is_plain else offsets,
        findings=[],
        ledger=ledger,
        total=total_of(ledger.take(slice(0)), publication.options.for_filling()),
        **columns,
    )
