"""Whatever is done to a fleet, and in whatever order, it agrees with a simple model."""

import tempfile
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from tests.fleets.local import FIRST_DAY, LocalFleet, day, export, loads

METERS, STEPS_A_DAY, FIRST_RUN, LAST_RUN = "AB", 6, 15, 25
TRUTH = loads(LAST_RUN, METERS, "4h")
STEP = pd.Timedelta(hours=4)


def cells_of(wide):
    return {(meter, stamp.isoformat()): value for (stamp, meter), value in wide.stack().dropna().items()}


class Promises(RuleBasedStateMachine):
    @initialize()
    def start(self):
        self.folder = tempfile.TemporaryDirectory()
        self.fleet = LocalFleet(Path(self.folder.name), step="PT4H", method="like_day", replace_suspect=False)
        self.deliveries, self.decisions, self.runs = [], [], []
        self.today, self.disturbed, self.seen_deliveries = FIRST_RUN, set(), 0
        self.send(TRUTH[: FIRST_RUN * STEPS_A_DAY])
        self.run(days=0)

    def teardown(self):
        for run, then in enumerate(self.runs, 1):
            assert self.fleet.readings(run=run).equals(then), f"run {run} reads otherwise than it did"
        self.folder.cleanup()

    def send(self, wide, is_estimate=False):
        file = export(wide, status="estimated" if is_estimate else "actual")
        result = self.fleet.deliver(file)
        assert result["duplicate"] == any(earlier["file"] == file for earlier in self.deliveries)
        if not result["duplicate"]:
            self.deliveries.append({"file": file, "cells": cells_of(wide), "is_estimate": is_estimate, "stands": True})
            self.disturb(cells_of(wide))

    def disturb(self, cells):
        self.disturbed |= {meter for meter, stamp in cells if stamp < day(self.today)}

    def standing(self):
        """Each step's reading: its value, whether the source estimated it, and the delivery that first said so."""
        readings = {}
        for number, delivery in enumerate(self.deliveries, 1):
            for cell, value in delivery["cells"].items() if delivery["stands"] else ():
                before = readings.get(cell)
                is_outranked = before and delivery["is_estimate"] and not before[1]
                if not is_outranked and (not before or before[:2] != (value, delivery["is_estimate"])):
                    readings[cell] = value, delivery["is_estimate"], number
        return readings

    @rule(
        meters=st.sampled_from(["A", "B", "AB"]),
        days_back=st.integers(-1, 4),
        steps=st.integers(2, 2 * STEPS_A_DAY),
        factor=st.sampled_from([1, 1, 1.05]),
        is_estimate=st.sampled_from([False, False, True]),
    )
    def deliver_or_correct(self, meters, days_back, steps, factor, is_estimate):
        first = min(self.today - days_back, LAST_RUN - 2) * STEPS_A_DAY
        self.send((TRUTH[first : first + steps][list(meters)] * factor).round(3), is_estimate)

    @rule(choice=st.integers(0, 99))
    def send_a_file_again(self, choice):
        assert self.fleet.deliver(self.deliveries[choice % len(self.deliveries)]["file"])["duplicate"]

    @precondition(lambda self: len(self.deliveries) > 1)
    @rule(choice=st.integers(0, 99))
    def withdraw(self, choice):
        at = 1 + choice % (len(self.deliveries) - 1)
        self.fleet.withdraw(at + 1)
        self.deliveries[at]["stands"] = False
        self.disturb(self.deliveries[at]["cells"])

    @rule(meter=st.sampled_from(METERS), steps_back=st.integers(1, 20), action=st.sampled_from(["enter", "replace"]))
    def decide(self, meter, steps_back, action):
        start = FIRST_DAY + (self.today * STEPS_A_DAY - steps_back) * STEP
        values = [1.234] if action == "enter" else []
        self.fleet.decide(meter, start, start + STEP, action, values=values)
        cell = meter, start.isoformat()
        self.decisions.append({"cell": cell, "values": values, "after": self.seen_deliveries, "stands": True})
        self.disturb([cell])

    @precondition(lambda self: self.decisions)
    @rule(choice=st.integers(0, 99))
    def undo(self, choice):
        at = choice % len(self.decisions)
        self.fleet.undo(at + 1)
        self.decisions[at]["stands"] = False
        self.disturb([self.decisions[at]["cell"]])

    @rule()
    def compact(self):
        self.fleet.compact()

    @rule()
    def die_while_publishing_and_restart(self):
        dying = patch("gridseer.workflows.fleets.publishing.record_event", side_effect=SystemExit)
        with dying, pytest.raises(SystemExit):
            self.fleet.run(self.today + 1)
        self.fleet.restart()

    @rule(days=st.integers(0, 2))
    def run(self, days):
        self.today = min(self.today + days, LAST_RUN)
        assert self.fleet.run(self.today)["run"] == len(self.runs) + 1
        now, readings = self.fleet.readings(), self.standing()
        self.check_values(now, readings)
        if self.runs:
            self.check_changes(self.runs[-1], now)
        for total in self.fleet.totals():
            assert total["value"] == pytest.approx(now.loc[total["meter_id"], "value"].sum())
        self.runs.append(now)
        self.read_until = {
            one: max(stamp for meter, stamp in readings if meter == one and stamp < day(self.today)) for one in METERS
        }
        self.disturbed, self.seen_deliveries = set(), len(self.deliveries)

    @rule(days=st.integers(0, 1))
    def run_again(self, days):
        """A second rule, so that runs come often enough to show what the others did."""
        self.run(days)

    def check_values(self, now, readings):
        expected = {cell: (value, is_estimate) for cell, (value, is_estimate, _) in readings.items()}
        for decision in self.decisions:
            if decision["stands"] and readings.get(decision["cell"], [0])[-1] <= decision["after"]:
                expected[decision["cell"]] = (*decision["values"], "entered") if decision["values"] else None
        assert len(now) == self.today * STEPS_A_DAY * len(METERS)
        statuses = {False: "measured", True: "source_estimated", "entered": "estimated"}
        for cell, value, status in now[["value", "status"]].itertuples():
            if reading := expected.get(cell):
                assert (value, status) == (reading[0], statuses[reading[1]]), cell
            else:
                assert status == "estimated" and value >= 0, cell

    def check_changes(self, before, now):
        differs = (before[["value", "status"]] != now.loc[before.index, ["value", "status"]]).any(axis=1)
        moved = list(before.index[differs])
        assert list(self.fleet.changes().index) == moved
        # With no news about a meter's past, only a gap that was open may move.
        assert [cell for cell in moved if cell[0] not in self.disturbed and cell[1] <= self.read_until[cell[0]]] == []

    @invariant()
    def nothing_shows_before_a_run(self):
        assert self.fleet.readings().equals(self.runs[-1])


TestPromises = Promises.TestCase
TestPromises.settings = settings(max_examples=8, stateful_step_count=20)
