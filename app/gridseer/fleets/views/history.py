"""Everything that was ever received or published for one step, and why."""

from datetime import UTC, datetime
from typing import Any

import numpy as np
from pydantic import Field
from sqlalchemy import RowMapping
from typing_extensions import TypedDict

from gridseer.db.schema import fleet_decisions, fleet_deliveries, fleet_runs
from gridseer.errors import NotFound
from gridseer.fleets.decisions import Decision, as_decision
from gridseer.fleets.layers.columns import UNDATED, StepCause
from gridseer.fleets.layers.layout import Layer
from gridseer.fleets.records.entries import Revocation, newest_first, revocation_of
from gridseer.fleets.views.publication import MeterName, OfRun, Publication
from gridseer.gaps.result import FINDING_NAMES, METHOD_NAMES, STATUS_NAMES, hold_codes
from gridseer.readings import Quality
from gridseer.timeline.periods import Moment

WHY = {
    StepCause.FIRST_PUBLISHED: "The step was settled for the first time.",
    StepCause.READING_ARRIVED: "A reading for this step arrived.",
    StepCause.DELIVERY_WITHDRAWN: "The delivery of its reading was withdrawn.",
    StepCause.DECISION: "A person decided.",
    StepCause.DECISION_UNDONE: "A decision was undone.",
    StepCause.FACTS_CHANGED: "The meter's facts changed.",
    StepCause.SERVICE_CHANGED: "The meter's time in service changed.",
    StepCause.REGISTER_READ: "The register reads around it changed.",
    StepCause.READINGS_NEARBY: "The readings around it changed, as when a gap closes.",
}


class HistoryQuery(OfRun):
    meter_id: MeterName = Field(description="The meter.", examples=["north-01"])
    channel: str | None = Field(default=None, max_length=200, description="Its channel, if it has several.")
    at: Moment = Field(description="The step's `timestamp`.", examples=["2026-02-10T12:00"])


class ReceivedReading(TypedDict):
    """What one delivery said. `updated` is the source's own time for it."""

    delivery: int
    arrived_at: datetime
    by: str
    filename: str
    value: float | None
    quality: str
    final: bool
    updated: datetime | None
    withdrawn: Revocation | None


class PublishedValue(TypedDict):
    """What a run made of the step. `delivery` brought the reading that stood then, if there was one."""

    run: int
    published_at: datetime
    value: float | None
    status: str
    method: str | None
    lower: float | None
    upper: float | None
    finding: str | None
    holds: list[str]
    delivery: int | None
    decision: int | None
    cause: str
    why: str


class StepHistory(TypedDict):
    """Each list is oldest first, so the last of `published` is what stands."""

    meter_id: str
    channel: str
    unit: str
    timestamp: str
    published: list[PublishedValue]
    received: list[ReceivedReading]
    decisions: list[Decision]


def history(publication: Publication, query: HistoryQuery) -> StepHistory:
    series, clock = publication.one_series(query.meter_id, query.channel).iloc[0], publication.days.clock
    instant, db, fleet, run = clock.instant(query.at), publication.store.db, publication.fleet, publication.number

    def rows_of(layer: Layer, **limits: int) -> dict[int, dict[Any, Any]]:
        rows = publication.layers.rows(
            layer, publication.selection([query.meter_id], start=instant, end=instant + 1, **limits)
        )
        return {row["number"]: row for row in rows[rows["channel"] == series["channel"]].to_dict("records")}

    published, received = rows_of("published"), rows_of("received", last_number=np.iinfo(np.int32).max)
    if not published:
        message = f"Run {run} has no step of this meter at {clock.iso(instant)}. Give a `timestamp` of its readings."
        raise NotFound(message, "unknown_step", ["at"])
    runs = db.all(newest_first("run", fleet).where(fleet_runs.c.number.in_(published)))
    own_deliveries = fleet_deliveries.c.number.in_(received), fleet_deliveries.c.run <= run
    own_decisions = newest_first("decision", fleet).filter_by(meter_id=query.meter_id, channel=series["channel"])
    covering = fleet_decisions.c.start <= instant, fleet_decisions.c.end > instant, fleet_decisions.c.run <= run
    decisions = [as_decision(row, clock) for row in reversed(db.all(own_decisions.where(*covering)))]
    return StepHistory(
        meter_id=query.meter_id,
        channel=series["channel"],
        unit=series["unit"],
        timestamp=clock.iso(instant),
        published=[_published(published[row["number"]], row) for row in reversed(runs)],
        received=[
            _received(received[row["number"]], row, run)
            for row in reversed(db.all(newest_first("delivery", fleet).where(*own_deliveries)))
        ],
        decisions=[{**one, "undone": _as_of(one["undone"], run)} for one in decisions],
    )


def _as_of(revocation: Revocation | None, run: int) -> Revocation | None:
    return revocation if revocation and revocation["run"] and revocation["run"] <= run else None


def _number(amount: float) -> float | None:
    return None if np.isnan(amount) else amount


def _published(step: dict[Any, Any], run: RowMapping) -> PublishedValue:
    cause = StepCause(step["cause"])
    return PublishedValue(
        run=run["number"],
        published_at=run["created_at"],
        value=_number(step["value"]),
        status=STATUS_NAMES[step["status"]] if step["in_service"] else "out_of_service",
        method=METHOD_NAMES[step["method"]] or None,
        lower=_number(step["lower"]),
        upper=_number(step["upper"]),
        finding=FINDING_NAMES[step["finding"]] or None,
        holds=hold_codes(step["holds"]),
        delivery=step["delivery"] or None,
        decision=step["decision"] or None,
        cause=cause.name.lower(),
        why=WHY[cause],
    )


def _received(reading: dict[Any, Any], delivery: RowMapping, run: int) -> ReceivedReading:
    return ReceivedReading(
        delivery=delivery["number"],
        arrived_at=delivery["created_at"],
        by=delivery["by"],
        filename=delivery["request"]["filename"],
        value=_number(reading["value"]),
        quality=Quality(reading["quality"]).name.lower(),
        final=reading["final"],
        updated=None if reading["updated"] == UNDATED else datetime.fromtimestamp(reading["updated"], UTC),
        withdrawn=_as_of(revocation_of(delivery), run),
    )
