"""Routes for the exception queue, decisions, and closed periods."""

from typing import Annotated

from fastapi import Body, Query

from gridseer.api.routes.fleets.common import FLEET, TAG, Decider, FleetName, Number, Reader
from gridseer.api.routing import Admin, PagingDep, ServicesDep, example, heavy, make_router
from gridseer.db.paging import Page
from gridseer.fleets import decisions
from gridseer.fleets.decisions import Decision, DecisionsQuery, NewDecision, Reasoned
from gridseer.fleets.records import periods
from gridseer.fleets.records.entries import entry_row
from gridseer.fleets.records.periods import BillingPeriod, ClosedPeriod
from gridseer.fleets.views.exceptions import ExceptionsQuery, HeldSpan, exceptions
from gridseer.fleets.views.publication import Publication
from gridseer.fleets.views.totals import Adjustment, AdjustmentsQuery, adjustments

DECISION_EXAMPLE = {
    "meter_id": "north-02",
    "start": "2026-02-24",
    "end": "2026-02-27",
    "action": "accept",
    "reason": "The customer was away.",
}
PERIOD_EXAMPLE = {"start": "2026-02-01", "end": "2026-03-01"}

router = make_router(TAG)


@router.get(f"{FLEET}/exceptions")
@heavy
def list_exceptions(
    fleet: FleetName, query: Annotated[ExceptionsQuery, Query()], _caller: Reader, services: ServicesDep
) -> Page[HeldSpan]:
    """List what holds bills, with the most energy at stake first."""
    return exceptions(Publication(services.store, fleet, query.run), query)


@router.post(f"{FLEET}/decisions", status_code=201)
@heavy
def decide(
    fleet: FleetName,
    new: Annotated[NewDecision, Body(openapi_examples=example(DECISION_EXAMPLE))],
    caller: Decider,
    services: ServicesDep,
) -> Decision:
    """Accept, replace or enter a meter's values. The next run applies it."""
    return decisions.decide(services.store, fleet, new, caller.name)


@router.get(f"{FLEET}/decisions")
def list_decisions(
    fleet: FleetName, query: Annotated[DecisionsQuery, Query()], _caller: Reader, services: ServicesDep
) -> Page[Decision]:
    """List a fleet's decisions, newest first."""
    return decisions.list_decisions(services.db, fleet, query)


@router.post(f"{FLEET}/decisions/{{number}}/undo")
def undo_decision(
    fleet: FleetName,
    number: Number,
    undoing: Annotated[Reasoned, Body(openapi_examples=example({"reason": "The meter was faulty after all."}))],
    caller: Decider,
    services: ServicesDep,
) -> Decision:
    """Undo a decision, from the next run on. It stays on record."""
    return decisions.undo_decision(services.db, fleet, number, caller.name, undoing.reason)


@router.post(f"{FLEET}/periods", status_code=201)
def close_period(
    fleet: FleetName,
    period: Annotated[BillingPeriod, Body(openapi_examples=example(PERIOD_EXAMPLE))],
    caller: Decider,
    services: ServicesDep,
) -> ClosedPeriod:
    """Close a billing period as the latest run has it. Later changes to it are listed as adjustments."""
    return periods.close_period(services.db, fleet, period, caller.name)


@router.get(f"{FLEET}/periods")
def list_periods(fleet: FleetName, paging: PagingDep, _caller: Reader, services: ServicesDep) -> Page[ClosedPeriod]:
    """List the closed periods, the last closed first."""
    return periods.list_periods(services.db, fleet, paging)


@router.get(f"{FLEET}/periods/{{number}}/adjustments")
@heavy
def list_adjustments(
    fleet: FleetName,
    number: Number,
    query: Annotated[AdjustmentsQuery, Query()],
    _caller: Reader,
    services: ServicesDep,
) -> Page[Adjustment]:
    """List the meters whose readings in a closed period have changed since, largest difference first."""
    publication = Publication(services.store, fleet, query.run)
    return adjustments(publication, entry_row(services.db, "period", fleet, number), query)


@router.delete(f"{FLEET}/periods/{{number}}", status_code=204)
def reopen_period(fleet: FleetName, number: Number, _caller: Admin, services: ServicesDep) -> None:
    """Reopen a period that was closed by mistake."""
    periods.reopen_period(services.db, fleet, number)
