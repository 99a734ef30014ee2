"""Drop a delivery, withdraw one, and start a run."""

from datetime import date, timedelta

from fastapi import Request, Response
from starlette.datastructures import FormData

from gridseer.access.keys import Scope
from gridseer.api.routes.fleets.common import Deliverer, Number
from gridseer.api.routing import ServicesDep, SubmissionDep
from gridseer.console.addresses import ROWS_A_PAGE, Entries, Offset, go_to
from gridseer.console.fleets.shown import FleetDep, ShownFleet
from gridseer.console.forms import Form
from gridseer.console.rendering import page, page_router
from gridseer.db.paging import Paging
from gridseer.db.schema import now
from gridseer.fleets.decisions import Reasoned
from gridseer.fleets.options import DeliveryOptions, NewRun
from gridseer.fleets.records import deliveries
from gridseer.presentation.figures import day
from gridseer.presentation.labels import Label
from gridseer.workflows.fleets.submit import submit_delivery, submit_run

LABELS = {
    "as_of": Label("Settle the days before", "A day's online rate is counted once, so wait until its readings are in."),
    "again": Label("Deliver it again", "For a file that was delivered and withdrawn."),
}

router = page_router(Scope.READ)


@router.get("/fleets/{fleet}/deliveries")
def list_nights(request: Request, fleet: FleetDep, entries: Entries, offset: Offset = 0) -> Response:
    return _page(request, fleet, Form(entries, DeliveryOptions, labels=LABELS), offset)


@router.post("/fleets/{fleet}/deliveries")
def drop_delivery(
    request: Request,
    fleet: FleetDep,
    entries: Entries,
    _caller: Deliverer,
    submission: SubmissionDep,
    services: ServicesDep,
) -> Response:
    form = Form(entries, DeliveryOptions, labels=LABELS)
    with form.keeping_refusal():
        upload, options = form.upload(), form.options(DeliveryOptions)
        job = submit_delivery(services, fleet.name, upload.file, upload.filename or "", options, submission)
        return go_to(request, f"/jobs/{job['id']}")
    return _page(request, fleet, form)


@router.post("/fleets/{fleet}/runs")
def run_now(
    request: Request,
    fleet: FleetDep,
    entries: Entries,
    _caller: Deliverer,
    submission: SubmissionDep,
    services: ServicesDep,
) -> Response:
    form = Form(entries, NewRun, labels=LABELS)
    with form.keeping_refusal():
        return go_to(request, f"/jobs/{submit_run(services, fleet.name, form.options(NewRun), submission)['id']}")
    return _page(request, fleet, form)


@router.post("/fleets/{fleet}/deliveries/{number}/withdraw")
def take_back_delivery(
    request: Request, fleet: FleetDep, number: Number, entries: Entries, caller: Deliverer
) -> Response:
    form = Form(entries, Reasoned)
    with form.keeping_refusal():
        deliveries.withdraw_delivery(fleet.store.db, fleet.name, number, caller.name, form.options(Reasoned).reason)
        return go_to(request, f"{fleet.path}/deliveries")
    return _page(request, fleet, form)


def _next_morning(fleet: ShownFleet) -> date:
    """Return the day after the last delivered, since today could settle days for which nothing has come yet."""
    options = fleet.info["options"]
    today, delivered = (
        options.local_time(now()).date(),
        deliveries.delivered_days(fleet.store.db, fleet.name, options.kind),
    )
    morning = min(today, delivered[1] + timedelta(days=1)) if delivered else today
    return max(morning, fleet.info["as_of"] or morning)


def _page(request: Request, fleet: ShownFleet, sent: Form, offset: int = 0) -> Response:
    """The page has several forms. The one that was `sent` has the refusal, and the others start afresh."""
    delivering = sent if "again" in sent.fields else Form(FormData(), DeliveryOptions, labels=LABELS)
    typed = {name: text for name, text in request.query_params.items() if name == "as_of"}
    running = sent if "as_of" in sent.fields else Form(FormData(typed), NewRun, labels=LABELS)
    running.suggest({"as_of": day(_next_morning(fleet))})
    listed = deliveries.list_deliveries(fleet.store.db, fleet.name, Paging(limit=ROWS_A_PAGE, offset=offset))
    shown = {"delivering": delivering, "running": running, "deliveries": listed, "offset": offset}
    limit_bytes = fleet.store.settings.max_fleet_upload_bytes
    return page(request, "fleets/deliveries.html", sent, fleet=fleet, limit_bytes=limit_bytes, **shown)
