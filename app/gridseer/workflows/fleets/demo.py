"""A demo fleet with three weeks of runs behind it, made from generated readings."""

from datetime import date

from sqlalchemy import select

from gridseer.access.keys import LOCAL_USER
from gridseer.db.schema import fleets
from gridseer.fleets.decisions import NewDecision, decide
from gridseer.fleets.examples import FIRST_RUN, LAST_RUN, example_nights, example_roster
from gridseer.fleets.options import DeliveryOptions, FleetOptions
from gridseer.fleets.records.fleets import options_of, put_fleet
from gridseer.fleets.records.meters import describe_meters
from gridseer.fleets.records.periods import BillingPeriod, close_period
from gridseer.fleets.records.runs import latest_run
from gridseer.online_rate.tabulation.options import RosterEntry
from gridseer.storage.store import Store
from gridseer.workflows.fleets.inline import deliver_inline, run_inline

# The spare fleet is there to be changed or erased by the examples that do so.
FLEET, SPARE_FLEET = "demo", "demo-spare"
PEAK = {"name": "peak", "days": ["mon", "tue", "wed", "thu", "fri"], "start": "16:00", "end": "20:00"}
OPTIONS = {"kind": "interval", "step": "PT1H", "target": 0.9, "decimals": 3, "tariff": {"bands": [PEAK]}}
JANUARY = BillingPeriod(start=date(2026, 1, 1), end=date(2026, 2, 1))
DECISION = {
    "meter_id": "north-01",
    "start": "2026-02-03T03:00",
    "end": "2026-02-03T04:00",
    "action": "enter",
    "values": [0.25],
    "reason": "A generated example: the value from a visit to the meter.",
}


def prepare_demo_fleet(store: Store) -> None:
    """Add the fleet, or the nights that a stopped start left out. A fleet of this name that isn't ours stays."""
    options = FleetOptions.model_validate(OPTIONS)
    present = {row["name"]: options_of(row) for row in store.db.all(select(fleets))}
    for name in {FLEET, SPARE_FLEET} - present.keys():
        put_fleet(store.db, name, options)
    run = latest_run(store.db, FLEET)
    if present.get(FLEET, options) != options or (run and run["as_of"] >= LAST_RUN):
        return
    describe_meters(store.db, FLEET, [RosterEntry.model_validate(entry) for entry in example_roster()], [])
    for morning, readings in example_nights():
        if run and morning <= run["as_of"]:
            continue
        export = readings.to_csv(index=False).encode()
        deliver_inline(store, FLEET, export, f"generated-{morning}.csv", DeliveryOptions())
        run_inline(store, FLEET, morning.isoformat())
        if morning == FIRST_RUN:
            close_period(store.db, FLEET, JANUARY, LOCAL_USER.name)
            decide(store, FLEET, NewDecision.model_validate(DECISION), LOCAL_USER.name)
