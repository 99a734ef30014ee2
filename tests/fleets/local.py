"""A fleet whose jobs run in the test's own process, and generated readings to deliver to it."""

from io import BytesIO

import numpy as np
import pandas as pd

from gridseer.db.migrate import migrate_own_tables
from gridseer.fleets import decisions
from gridseer.fleets.options import DeliveryOptions, FleetOptions
from gridseer.fleets.records import runs
from gridseer.fleets.records.deliveries import withdraw_delivery
from gridseer.fleets.records.fleets import fleet_row, job_request, put_fleet
from gridseer.fleets.records.meters import describe_meters
from gridseer.fleets.views import readings, totals
from gridseer.fleets.views.exceptions import ExceptionsQuery, exceptions
from gridseer.fleets.views.history import HistoryQuery, history
from gridseer.fleets.views.publication import OfMeterDays, Publication
from gridseer.gaps.facts import ChannelFacts
from gridseer.online_rate.tabulation.options import RosterEntry
from gridseer.settings import Settings
from gridseer.storage.store import open_store
from gridseer.workflows.fleets.downloads import csv_pieces
from gridseer.workflows.fleets.inline import InlineJob, deliver_inline, run_inline
from gridseer.workflows.fleets.upkeep_flow import keep_up

FIRST_DAY = pd.Timestamp("2026-01-05")


def day(number):
    """The date so many days after the first."""
    return f"{FIRST_DAY + pd.Timedelta(days=number):%F}"


def loads(days, meters="ABC", freq="h", seed=0, start=FIRST_DAY, zone=None):
    """Well-behaved kWh, with a column for each meter."""
    end = pd.Timestamp(start) + pd.Timedelta(days=days)
    stamps = pd.date_range(start, end, freq=freq, inclusive="left", tz=zone, name="timestamp")
    shape = 1.5 + np.sin(stamps.hour.to_numpy() * np.pi / 12)
    noise = np.random.default_rng(seed).uniform(0.85, 1.15, (len(stamps), len(meters)))
    return pd.DataFrame((shape[:, None] * noise).round(3), stamps, pd.Index(list(meters), name="meter_id"))


def export(wide, header="kwh", **columns):
    return wide.stack().dropna().rename(header).reset_index().assign(**columns).to_csv(index=False).encode()


def parsed(content):
    table = pd.read_csv(BytesIO(content), dtype={"meter_id": str})
    return table.set_index(["meter_id", "timestamp"]).sort_index()


class LocalFleet:
    name = "test"

    def __init__(self, folder, **options):
        self.folder = folder
        self.restart()
        migrate_own_tables(self.store.db)
        self.set(**options)

    def restart(self):
        self.store = open_store(Settings(data_dir=self.folder, database_url=None, files_url=None))

    def set(self, **options):
        put_fleet(self.store.db, self.name, FleetOptions(**{"kind": "interval", "step": "PT1H", **options}))

    def describe(self, roster=(), facts=()):
        stays, entries = [RosterEntry(**one) for one in roster], [ChannelFacts(**one) for one in facts]
        return describe_meters(self.store.db, self.name, stays, entries)

    def deliver(self, file, **options):
        content = file if isinstance(file, bytes) else export(file)
        return deliver_inline(self.store, self.name, content, "readings.csv", DeliveryOptions(**options))

    def withdraw(self, number):
        return withdraw_delivery(self.store.db, self.name, number, "tester", "A test.")

    def run(self, as_of):
        return run_inline(self.store, self.name, day(as_of) if isinstance(as_of, int) else as_of)

    def night(self, file, as_of):
        self.deliver(file)
        return self.run(as_of)

    def job(self, **request):
        return InlineJob(self.store, job_request(fleet_row(self.store.db, self.name)) | request)

    def compact(self):
        return self.job(fewest_files=2).do(keep_up)

    def decide(self, meter_id, start, end, action, **fields):
        new = decisions.NewDecision(meter_id=meter_id, start=start, end=end, action=action, reason="A test.", **fields)
        return decisions.decide(self.store, self.name, new, "tester")

    def undo(self, number):
        return decisions.undo_decision(self.store.db, self.name, number, "tester", "A test.")

    def as_of(self, run=None):
        return Publication(self.store, self.name, run)

    def _table(self, view, query):
        publication = self.as_of(query.get("run"))
        return parsed(b"".join(csv_pieces(view(publication, OfMeterDays(**query)), publication.options.kind)))

    def readings(self, **query):
        return self._table(readings.readings, query)

    def changes(self, **query):
        return self._table(readings.changes, query)

    def totals(self, **query):
        return totals.totals_page(self.as_of(query.get("run")), totals.TotalsQuery(**query))["items"]

    def exceptions(self, **query):
        return exceptions(self.as_of(query.get("run")), ExceptionsQuery(**query))["items"]

    def history(self, meter_id, at, **query):
        return history(self.as_of(query.get("run")), HistoryQuery(meter_id=meter_id, at=at, **query))

    def rates(self, run=None):
        return pd.DataFrame(runs.as_rates(runs.stored_counts(self.store.db, self.name, self.as_of(run).number)))

    def worklist(self, run=None):
        return runs.read_worklist(self.store.files, self.as_of(run).run)
