from datetime import UTC, datetime, timedelta

import pytest

from gridseer.fleets.options import FleetOptions
from gridseer.workflows.fleets.schedule import last_due


@pytest.mark.parametrize("first_day", ["2026-03-27", "2026-10-23"])
def test_each_day_has_one_run_even_if_its_time_is_skipped_or_comes_twice(first_day):
    options = FleetOptions(kind="interval", step="PT1H", timezone="Europe/Berlin", run_at="02:30")
    moments = [datetime.fromisoformat(f"{first_day}T12:00Z") + timedelta(minutes=10 * at) for at in range(4 * 144)]
    dues = [last_due(options, moment) for moment in moments]
    assert all(due.astimezone(UTC) <= moment for due, moment in zip(dues, moments, strict=True))
    assert len({due.isoformat() for due in dues}) == len({due.date() for due in dues}) == 5
