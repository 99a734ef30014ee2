"""Build the daily fleet table from raw meter readings."""

from typing import Annotated

from fastapi import Body, File, Response

from gridseer.api.bodies.tabulate_request import TabulateRequest, TabulateUpload
from gridseer.api.routing import example, heavy, json_answer, make_router
from gridseer.online_rate.tabulation.answers import DailyTable
from gridseer.workflows.dispatch.tabulating import tabulate_channels, tabulate_export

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
    return json_answer(tabulate_channels(body.channels(), body, body.roster, body.groups()))


@router.post("/v1/online-rate/tabulate/file", response_model=DailyTable)
def tabulate_file(upload: Annotated[TabulateUpload, File()]) -> Response:
    """Build the daily table from a meter export, and a roster if you have one. Try examples/readings.csv."""
    return json_answer(tabulate_export(upload.file.file, upload, upload.roster.file if upload.roster else None))
