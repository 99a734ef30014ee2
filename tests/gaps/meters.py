"""Generated meters for the gap-fill tests."""

import numpy as np
import pandas as pd

from gridseer.gaps.facts import MeterFacts
from gridseer.gaps.fill import fill_readings
from gridseer.gaps.options import FillOptions
from gridseer.gaps.result import Status
from gridseer.readings import Readings

METHODS = ["auto", "lowess", "linear", "like_day", "vee"]
MONDAY = "2026-01-05"
DAY = 48


def office(days=28, seed=0, noise=0.05):
    """Half-hourly load that is high on weekdays by day, with errors that persist for a few steps."""
    steps = np.arange(days * DAY)
    open_hours = np.exp(-(((steps % DAY - 26) / 8) ** 2)) * (steps // DAY % 7 < 5)
    drift = np.convolve(np.random.default_rng(seed).normal(0, noise / 2, len(steps)), np.ones(4), "same")
    return ((2 + 8 * open_hours) * np.exp(drift)).round(3)


def household(days=28, seed=0):
    """A low base load with kettles and ovens on top."""
    rng, steps = np.random.default_rng(seed), np.arange(days * DAY)
    awake = 0.03 + 0.25 * np.exp(-(((steps % DAY - 38) / 5) ** 2))
    return (rng.gamma(8, 0.01, len(steps)) + (rng.random(len(steps)) < awake) * rng.gamma(2, 0.4, len(steps))).round(3)


def solar(days=28, seed=0):
    steps = np.arange(days * DAY)
    weather = np.repeat(np.random.default_rng(seed).uniform(0.3, 1.5, days), DAY)
    return (np.maximum(np.cos((steps % DAY - 25) * np.pi / 24) - 0.3, 0) * weather).round(3)


def dial(load, start=5000.0):
    return (start + np.r_[0, np.cumsum(load)]).round(3)


def without(values, *places):
    values = np.array(values, float)
    for place in places:
        values[place] = np.nan
    return values


def changed(values, place, new):
    values = np.array(values, float)
    values[place] = new
    return values


def scaled(values, place, factor):
    return changed(values, place, values[place] * factor)


def moment(step):
    return (pd.Timestamp(MONDAY) + step * pd.Timedelta("30min")).isoformat()


def span(first, end=None):
    return {"start": moment(first), "end": end and moment(end)}


def readings(values, start=MONDAY, freq="30min", stamps=None, meter_id="m", **fields):
    stamps = pd.date_range(start, periods=len(values), freq=freq) if stamps is None else pd.DatetimeIndex(stamps)
    return Readings(meter_id, stamps.to_numpy("datetime64[s]"), np.array(values, float), **fields)


def fill(values, kind="interval", facts=None, **options):
    meter = values if isinstance(values, Readings) else readings(values)
    return fill_readings(meter, FillOptions(kind=kind, **options), facts=MeterFacts(**facts or {}))


def codes(filled):
    return [finding["code"] for finding in filled.findings]


def holds(filled):
    assert filled.total["billable"] == (not filled.total["holds"])
    return filled.total["holds"]


def estimated(filled):
    return filled.status == Status.ESTIMATED


def rmse(filled, truth):
    return np.sqrt(np.mean((filled.values - truth)[estimated(filled)] ** 2))


def fleet_export():
    """Three offices as a CSV. B's last week is in Wh, and C stops four days early."""
    loads = {"A": changed(office(), 5, 9999), "B": scaled(office(), slice(21 * DAY, None), 1000), "C": office()[:-192]}
    rows = [f"{name},{moment(step)},{value:.3f}" for name, load in loads.items() for step, value in enumerate(load)]
    return "\n".join(["meter_id,timestamp,kwh", *rows])


FLEET_FACTS = "meter_id,fact,start,value\nB,multiplier,2026-01-26,0.001\nC,power_cut,2026-01-29,\nD,max_power,,5\n"
NIGHT_TARIFF = '{"bands": [{"name": "night", "start": "00:00", "end": "07:00"}]}'
