import numpy as np
import pytest

from gridseer.gaps.batch import fill_batch, place
from gridseer.gaps.facts import MeterFacts
from gridseer.gaps.options import FillOptions
from tests.gaps.meters import DAY, MONDAY, codes, holds, office, readings, rmse, span, without


def fill_all(loads, facts=None, **fields):
    options = FillOptions(kind="interval", **fields)
    meters = [load if hasattr(load, "meter_id") else readings(load, meter_id=str(n)) for n, load in enumerate(loads)]
    return fill_batch([place(meter, options, MeterFacts(**facts or {})) for meter in meters], options)


def test_a_meter_that_stops_early_is_held_and_filled_only_within_a_period():
    loads = [office(), office()[: 24 * DAY], office()[:-5]]
    whole, early, nearly = fill_all(loads)
    assert (holds(whole), holds(nearly), holds(early), codes(early)) == ([], [], ["ends_early"], ["ends_early"])
    assert (len(early.values), early.findings[0]["at"]) == (24 * DAY, "2026-01-28T23:30:00")
    early = fill_all(loads, period={"start": MONDAY, "end": "2026-02-02"})[1]
    assert (holds(early), early.total["value"]) == (["ends_early"], pytest.approx(office().sum(), rel=0.01))
    assert holds(fill_all(loads, period={"start": MONDAY, "end": "2026-01-29"})[1]) == []
    assert holds(fill_all(loads, {"power_cuts": [span(24 * DAY)]})[1]) == []


def test_one_mistyped_date_makes_no_other_meter_end_early():
    stamps = np.datetime64(f"{MONDAY}T00:00:00") + 1800 * np.r_[np.arange(28 * DAY), 20_000]
    assert holds(fill_all([office(), readings(np.r_[office(), 2], stamps=stamps)])[0]) == []


def test_pooling_the_batch_follows_what_its_meters_share():
    weather = np.repeat(np.random.default_rng(0).uniform(0.75, 1.25, 28), DAY)
    loads = [office(seed=seed) * weather * (1 + seed) for seed in range(12)]
    sent = [without(loads[0], slice(15 * DAY, 18 * DAY)), *loads[1:]]
    alone, pooled = (fill_all(sent, reference_meters=names)[0] for names in ([], ["*"]))
    assert rmse(pooled, loads[0]) < 0.6 * rmse(alone, loads[0])
    assert codes(pooled) == []
    assert codes(fill_all(sent[:1], reference_meters=["*"])[0]) == ["reference_unused"]


def test_meters_on_one_grid_keep_their_own_calendars():
    day_off = slice(15 * DAY, 16 * DAY)
    sent = [without(office(), day_off)]
    working, shut, again = (fill_all(sent, holidays=days)[0].values[day_off] for days in ([], ["2026-01-20"], []))
    assert working.sum() == again.sum() == pytest.approx(office()[day_off].sum(), rel=0.1)
    assert shut.sum() == pytest.approx(2 * DAY, rel=0.1)
