"""Build the daily fleet table from raw meter readings."""

from typing import Annotated

import numpy as np
from fastapi import Body, File, Response

from gridseer.api.bodies.tabulate_request import TabulateRequest, TabulateUpload
from gridseer.api.routing import example, heavy, json_answer, make_router
from gridseer.findings import Finding
from gridseer.online_rate.tabulation.tabulate import DailyTable, tabulate
from gridseer.readings import Readings
from gridseer.tables.meters.read import read_meters
from gridseer.timeline.clock_changes import check_skipped_hour
from gridseer.workflows.dispatch.roster import read_roster

_EVERY_12_HOURS = {"start": "2026-01-05T00:00:00", "step": "PT12H"}
READINGS = example(
    {
        "series": [
            {"meter_id": "A1", "group": "north", **_EVERY_12_HOURS, "values": [4.1, 5.2, 3.9, 5.0, 4.4, 5.1]},
            {"meter_id": "A2", "group": "north", **_EVERY_12_HOURS, "values": [2.0, 2.6, 2.1, None, None, None]},
        ]
    }
)

router = make_router("Online rate")


@router.post("/v1/online-rate/tabulate", response_model=DailyTable)
@heavy
def tabulate_readings(body: Annotated[TabulateRequest, Body(openapi_examples=READINGS)]) -> Response:
    """Count each day's meters expected, online, silent and partial. The rows train as they are."""
    channels = body.channels()
    findings = _clock_change(channels, body.timezone)
    table = tabulate(channels, body, body.roster, body.groups(), body.timezone)
    return json_answer(DailyTable(rows=table["rows"], findings=findings + table["findings"]))


@router.post("/v1/online-rate/tabulate/file", response_model=DailyTable)
def tabulate_file(upload: Annotated[TabulateUpload, File()]) -> Response:
    """Build the daily table from a meter export, and a roster if you have one. Try examples/readings.csv."""
    roster = read_roster(upload.roster.file, upload.day_first) if upload.roster else []
    meters = read_meters(upload.file.file, upload, timezone=upload.timezone)
    findings = meters.findings + _clock_change(meters.readings, upload.timezone)
    table = tabulate(meters.readings, upload, roster, timezone=upload.timezone)
    return json_answer(DailyTable(rows=table["rows"], findings=findings + table["findings"]))


def _clock_change(channels: list[Readings], timezone: str | None) -> list[Finding]:
    """Without a zone, the hour that spring skips would make every meter partial for a day."""
    stamps = [one.timestamps[~np.isnan(one.values)] for one in channels if one.utc_offset_seconds is None]
    if timezone or not stamps:
        return []
    return check_skipped_hour(
        np.unique(np.concatenate(stamps).astype("datetime64[s]").astype(np.int64)), numbered=False
    )
