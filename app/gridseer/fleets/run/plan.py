"""What a run starts from. It is read from the database once, so that every part works on the same state."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any

from sqlalchemy import RowMapping, or_, select
from typing_extensions import TypedDict

from gridseer.db.database import Database
from gridseer.db.schema import fleet_decisions, fleet_deliveries, fleet_meters
from gridseer.errors import Conflict, InvalidInput
from gridseer.fleets.layers.layout import Slots, StoredFile, parts_for, slot_of
from gridseer.fleets.options import FleetOptions
from gridseer.fleets.records.deliveries import delivered_days
from gridseer.fleets.records.files import listed_files
from gridseer.fleets.records.fleets import count_meters, options_of
from gridseer.fleets.records.runs import latest_run

# Estimates can't be unpublished, so a run that is dated further ahead of all readings is taken for a typing error.
MOST_DAYS_PAST_READINGS = 62


class PlannedMeter(TypedDict):
    group: str | None
    known: dict[str, Any] | None
    settled: dict[str, Any] | None


class PlannedDecision(TypedDict):
    number: int
    meter_id: str
    channel: str
    start: int
    end: int
    action: str
    entered: list[tuple[int, float]]  # instants and values
    last_delivery: int
    stands: bool
    stood: bool


@dataclass(frozen=True)
class RunPlan:
    """Dates are ISO 8601 text, since a plan travels as JSON."""

    run: int
    folder: str
    settings: dict[str, Any]
    first_date: str  # nothing is published before this
    first_delivered_date: str
    previous_as_of: str | None
    as_of: str
    files: list[StoredFile]
    deliveries: list[int]  # those that count
    earlier_deliveries: list[int]  # those that counted in the run before
    slots: Slots
    meters: dict[str, PlannedMeter]  # those of which something is known
    decisions: list[PlannedDecision]

    @property
    def options(self) -> FleetOptions:
        return FleetOptions.model_validate(self.settings)

    def parts(self, meters: int) -> list["RunPlan"]:
        parts = parts_for(meters, self.options.steps_a_day)
        firsts = [first for first, _ in parts]
        plans = [replace(self, slots=slots, files=[], meters={}, decisions=[]) for slots in parts]
        for file in self.files:
            for plan in plans[bisect_right(firsts, file["first_slot"]) - 1 : bisect_left(firsts, file["end_slot"])]:
                plan.files.append(file)
        for meter_id, meter in self.meters.items():
            plans[bisect_right(firsts, slot_of(meter_id)) - 1].meters[meter_id] = meter
        for decision in self.decisions:
            plans[bisect_right(firsts, slot_of(decision["meter_id"])) - 1].decisions.append(decision)
        return plans


class TakenIn(TypedDict):
    """The last delivery or decision that a run takes in, and those whose revocation it is the first to see."""

    last: int
    revoked: list[int]


@dataclass(frozen=True)
class Outset:
    plan: RunPlan
    parts: list[RunPlan]
    seen_deliveries: TakenIn
    seen_decisions: TakenIn
    previous: RowMapping | None


def check_order(previous: RowMapping | None, as_of: date) -> None:
    if previous and as_of < previous["as_of"]:
        raise Conflict(
            f"`as_of` is {as_of}, and run {previous['number']} has settled the days before {previous['as_of']}. Send "
            "that date or a later one. To see an earlier state, read with `run`.",
            "as_of_too_early",
            ["as_of"],
        )


def _check_readings(delivered: tuple[date, date] | None, previous: RowMapping | None, as_of: date) -> None:
    if previous and as_of <= previous["as_of"] + timedelta(days=1):
        return
    if not delivered or (as_of <= delivered[0] and not previous):
        message = f"No readings from before {as_of} have been delivered. Deliver some, or correct `as_of`."
        raise InvalidInput(message, "no_readings", ["as_of"])
    settled = max(delivered[1], previous["as_of"]) if previous else delivered[1]
    if as_of > settled + timedelta(days=MOST_DAYS_PAST_READINGS):
        raise InvalidInput(
            f"`as_of` is {as_of}, and the latest reading is from {delivered[1]}, so every meter would get over "
            f"{MOST_DAYS_PAST_READINGS} days of gaps. Set `as_of` to {delivered[1] + timedelta(days=1)}, or deliver "
            "the later readings first.",
            "as_of_too_late",
            ["as_of"],
        )


def plan_run(db: Database, fleet: RowMapping, as_of: date) -> Outset:
    name, previous = fleet["name"], latest_run(db, fleet["name"])
    delivered = delivered_days(db, name, options_of(fleet).kind)
    check_order(previous, as_of)
    _check_readings(delivered, previous, as_of)
    first_delivered = max(delivered[0] if delivered else as_of, fleet["kept_from"] or date.min)
    first_day = max(min(first_delivered, previous["first_day"] if previous else as_of), fleet["kept_from"] or date.min)
    deliveries = db.all(select(*fleet_deliveries.c["number", "run", "revoked_at", "revoked_run"]).filter_by(fleet=name))
    decisions = db.all(select(fleet_decisions).filter_by(fleet=name, revoked_run=None).order_by("number"))
    plan = RunPlan(
        run=previous["number"] + 1 if previous else 1,
        folder=fleet["folder"],
        settings=fleet["options"],
        first_date=first_day.isoformat(),
        first_delivered_date=first_delivered.isoformat(),
        previous_as_of=previous["as_of"].isoformat() if previous else None,
        as_of=as_of.isoformat(),
        files=listed_files(db, name, "received", "dials", "published", "series", "missed"),
        deliveries=[row["number"] for row in deliveries if not row["revoked_at"]],
        earlier_deliveries=[row["number"] for row in deliveries if row["run"] and not row["revoked_run"]],
        slots=(0, 0),
        meters=_known_meters(db, name),
        decisions=[_planned(row) for row in decisions],
    )
    return Outset(plan, plan.parts(count_meters(db, name)), _seen(deliveries), _seen(decisions), previous)


def _known_meters(db: Database, fleet: str) -> dict[str, PlannedMeter]:
    is_known = or_(*(column.is_not(None) for column in fleet_meters.c["group", "known", "settled"]))
    rows = db.all(select(fleet_meters).filter_by(fleet=fleet).where(is_known))
    return {
        row["meter_id"]: PlannedMeter(group=row["group"], known=row["known"], settled=row["settled"]) for row in rows
    }


def _planned(row: RowMapping) -> PlannedDecision:
    state = {"stands": not row["revoked_at"], "stood": row["run"] is not None}
    decision: Any = {name: state[name] if name in state else row[name] for name in PlannedDecision.__annotations__}
    return decision  # type: ignore[no-any-return]


def _seen(entries: list[RowMapping]) -> TakenIn:
    revoked = [row["number"] for row in entries if row["revoked_at"] and not row["revoked_run"]]
    return TakenIn(last=max((row["number"] for row in entries), default=0), revoked=revoked)
