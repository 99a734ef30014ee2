"""A fleet's meters: the list, one meter's chart with the form that decides on it, and one value's history."""

from datetime import datetime, time, timedelta
from typing import Annotated, Any

from fastapi import Query, Request, Response

from gridseer.access.keys import Scope
from gridseer.api.routes.fleets.common import Decider
from gridseer.api.routing import AnyCaller, heavy
from gridseer.console.addresses import ROWS_A_PAGE, Entries, Offset, address, go_to
from gridseer.console.fleets.shown import FleetDep, ShownFleet
from gridseer.console.forms import Form
from gridseer.console.rendering import page, page_router
from gridseer.console.zoom import From, Until, Zoom
from gridseer.fleets.decisions import NewDecision, decide
from gridseer.fleets.records.meters import MeterSearch, describe_meters, list_meters
from gridseer.fleets.views.exceptions import ExceptionsQuery, exceptions
from gridseer.fleets.views.history import HistoryQuery, history
from gridseer.fleets.views.publication import MeterName, OfDays, OfMeterDays, Publication
from gridseer.fleets.views.readings import readings
from gridseer.gaps.result import FINDING_NAMES, STATUS_NAMES, FilledSeries, Status, nullable
from gridseer.online_rate.tabulation.missed import in_order
from gridseer.presentation.labels import Label
from gridseer.workflows.dispatch.lists import read_roster
from gridseer.workflows.filling.facts_file import read_facts

FIRST_VIEW = timedelta(days=14)
MOST_STEPS_LISTED = 200
LABELS = {
    "start": Label("From", "Such as 24 Feb 2026 06:00."),
    "end": Label("Until", "The end of the last step."),
    "values": Label("Values to enter", "One a line for each step, as the meter should have sent it."),
    "enter": Label("Enter values"),
    "reason": Label("Reason", "For whoever audits this later."),
}

Meter = Annotated[MeterName, Query()]

router = page_router(Scope.READ)


@router.get("/fleets/{fleet}/meters")
def find_meter(request: Request, fleet: FleetDep, entries: Entries, find: str = "", offset: Offset = 0) -> Response:
    return _list_page(request, fleet, Form(entries), find, offset)


@router.post("/fleets/{fleet}/meters")
def describe_from_files(request: Request, fleet: FleetDep, entries: Entries, _caller: Decider) -> Response:
    form = Form(entries)
    with form.keeping_refusal():
        if form.text("list") == "facts":
            changed = describe_meters(fleet.store.db, fleet.name, [], read_facts(form.upload().file))
        else:
            changed = describe_meters(fleet.store.db, fleet.name, in_order(read_roster(form.upload().file, None)), [])
        return go_to(request, address(f"{fleet.path}/meters", changed.items()))
    return _list_page(request, fleet, form)


def _list_page(request: Request, fleet: ShownFleet, form: Form, find: str = "", offset: int = 0) -> Response:
    meters = None
    with form.keeping_refusal():
        search = MeterSearch(meter_id=find.strip() or None, limit=ROWS_A_PAGE, offset=offset)
        meters = list_meters(fleet.store.db, fleet.name, search)
    return page(request, "fleets/meters.html", form, fleet=fleet, meters=meters, offset=offset)


@router.api_route("/fleets/{fleet}/meter", methods=["GET", "POST"])
@heavy
def show_fleet_meter(
    request: Request,
    fleet: FleetDep,
    meter: Meter,
    entries: Entries,
    caller: AnyCaller,
    channel: str | None = None,
    start: From = None,
    end: Until = None,
) -> Response:
    from gridseer.reports.fill_plot import fill_plot

    if request.method == "POST":
        caller.require(Scope.DECIDE)
    publication = fleet.publication()
    channels = list(publication.series(meter)["channel"])
    channel = channel if channel in channels else channels[0]
    form = Form(entries, NewDecision, without=["meter_id", "channel"], labels=LABELS)
    if request.method == "POST":
        with form.keeping_refusal():
            decide(fleet.store, fleet.name, form.options(NewDecision, meter_id=meter, channel=channel), caller.name)
            return go_to(request, f"{fleet.path}/exceptions")
    zoom = _zoom(publication, start, end)
    days = OfMeterDays(meter_id=meter, start=zoom.start.date(), end=zoom.end.date() + timedelta(days=1))
    series = next((one for one in readings(publication, days) if one.channel == channel), None)
    held = exceptions(publication, ExceptionsQuery(meter_id=meter))["items"]
    return page(
        request,
        "fleets/meter.html",
        form,
        fleet=fleet,
        meter=meter,
        channel=channel,
        channels=channels,
        zoom=zoom,
        plot=series and fill_plot(series, zoom.steps(series.timestamps)),
        steps=_steps_in_view(series, zoom) if series else [],
        held=[span for span in held if span["channel"] == channel],
    )


@router.get("/fleets/{fleet}/history")
@heavy
def show_history(request: Request, fleet: FleetDep, meter: Meter, entries: Entries) -> Response:
    form = Form(entries, HistoryQuery, without=["run", "meter_id"])
    with form.keeping_refusal():
        step = history(fleet.publication(), form.options(HistoryQuery, meter_id=meter))
        return page(request, "fleets/history.html", fleet=fleet, step=step)
    raise form.refused()


def _zoom(publication: Publication, start: datetime | None, end: datetime | None) -> Zoom:
    first, last = (datetime.combine(day, time()) for day in publication.dates(OfDays()))
    return Zoom.within(first, last, start or last - FIRST_VIEW, end)


def _steps_in_view(series: FilledSeries, zoom: Zoom) -> list[dict[str, Any]]:
    """List every step where there are few, and else the first of those that weren't plainly measured."""
    window = zoom.steps(series.timestamps)
    amounts = {name: nullable(getattr(series, name)[window]) for name in ("values", "lower", "upper", "original")}
    stamps, status, finding = series.iso_timestamps(window), series.status[window], series.finding[window]
    places = [at for at in range(len(stamps)) if len(stamps) <= MOST_STEPS_LISTED or status[at] != Status.MEASURED]
    return [
        {"at": stamps[at], "status": STATUS_NAMES[status[at]], "finding": FINDING_NAMES[finding[at]]}
        | {name: column[at] for name, column in amounts.items()}
        for at in places[:MOST_STEPS_LISTED]
    ]
