"""Generated meters, written in every portal layout, come back with the same energy at the same times."""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.tables.files import lines, workbook
from tests.tables.meters.exports import gridded

SEEDS = range(7)  # between them, every clock and every change of step
# A zone, and the day on which its clocks change.
CLOCKS = [
    ("Europe/Vienna", "2024-10-27"),
    ("America/Chicago", "2025-03-09"),
    ("America/Chicago", "2025-11-02"),
    ("Europe/Lisbon", "2025-03-30"),
    ("Australia/Sydney", "2025-04-06"),
    ("Asia/Shanghai", "2025-01-15"),
]
STEPS = [(15, 15), (30, 30), (60, 60), (60, 15), (15, 60), (30, 5), (10, 30), (15, 10), (1440, 15), (30, 1440)]
HOUR = pd.Timedelta(hours=1)


@dataclass
class Meter:
    zone: str
    rows: pd.DataFrame  # start, end, value, dial (at the end), lost

    def sent(self):
        return self.rows[~self.rows["lost"]]


@cache
def generate(seed, changes_step):
    """Eight days around a clock change, with gaps. Every other meter is idle at night, as solar panels are."""
    rng = np.random.default_rng(seed)
    zone, day = CLOCKS[seed % len(CLOCKS)]
    steps = STEPS[3:] if changes_step else STEPS[:3]
    first, second = steps[seed % len(steps)]
    midnights = pd.date_range(pd.Timestamp(day) - pd.Timedelta(days=rng.integers(1, 7)), periods=9, tz=zone)

    def edges(start, end, minutes):
        return pd.date_range(start, end, freq="D" if minutes == 1440 else f"{minutes}min")

    times = edges(midnights[0], midnights[4], first).union(edges(midnights[4], midnights[8], second))
    fine = pd.date_range(times[0], times[-1], freq="5min")
    load = rng.integers(5, 60, len(fine)) * (1 + (fine.hour >= 17))
    load = np.where((fine.hour < 6) & bool(rng.integers(2)), 0, load)
    dial = 7_000_000 + np.r_[0, np.cumsum(load)][fine.get_indexer(times)]
    rows = pd.DataFrame({"start": times[:-1], "end": times[1:], "value": np.diff(dial) / 1000, "dial": dial[1:] / 1000})
    # Stamps alone can't place a gap that touches a change of step or the repeated hour.
    can_be_lost = rows["start"].dt.hour.between(7, 20) & (rows["end"] - rows["start"] <= HOUR)
    in_gap = np.convolve(rng.random(len(rows)) < 0.02, np.ones(3), "same") > 0
    return Meter(zone, rows.assign(lost=can_be_lost & (in_gap | (rng.random(len(rows)) < 0.03))))


def by_row(header, form, order=1, blank=None):
    def write(meter):
        rows = meter.sent() if blank is None else meter.rows
        texts = [
            (blank if row.lost else form).format(
                t=row.start,
                e=row.end,
                old=row.start.tz_localize(None) + (row.end - row.start),
                last=row.end - pd.Timedelta(seconds=1),
                v=row.value,
                c=str(row.value).replace(".", ","),
                dial=row.dial,
                minutes=(row.end - row.start) // pd.Timedelta(minutes=1),
                unix=row.start.value // 10**9,
            )
            for row in rows.itertuples()
        ]
        return lines(header, texts[::order])

    return write


def with_day_totals(meter):
    """Each day's total stands before its readings, and leaves nothing to estimate."""
    body = []
    for _, day in meter.rows.groupby(meter.rows["start"].dt.date):
        body.append(f"{day['start'].iloc[0]:%F %T};{day['end'].iloc[-1]:%F %T};{day['value'].sum():.3f}")
        body += [f"{row.start:%F %T};{row.end:%F %T};{row.value}" for row in day[~day["lost"]].itertuples()]
    return lines("BeginDate;EndDate;kWh", body)


def side_by_side(meter):
    days = meter.rows.groupby(meter.rows["start"].dt.date)["value"].sum()
    left = [f"{row.start:%F %R},{row.value}" for row in meter.sent().itertuples()]
    right = [f"{day},{total:.3f}" for day, total in days.items()]
    return lines("Time,kWh,,Time,kWh", [f"{a},,{b}" for a, b in zip(left, right + [","] * len(left), strict=False)])


def numbered_rows(meter):
    numbers = meter.rows.groupby(meter.rows["start"].dt.date).cumcount() + 1
    return lines(
        "Date,Period,kWh", [f"{row.start:%F},{numbers[row.Index]},{row.value}" for row in meter.sent().itertuples()]
    )


def day_rows(meter):
    days = meter.rows["value"].astype(str).mask(meter.rows["lost"], "").groupby(meter.rows["start"].dt.date)
    width = days.size().max()
    body = [",".join([str(day), *cells, *[""] * (width - len(cells))]) for day, cells in days]
    return lines(",".join(["Date", *(f"P{n + 1}" for n in range(width))]), body)


def sheet(meter):
    rows = [[row.start.date(), row.start.time(), row.value] for row in meter.sent().itertuples()]
    return workbook(data=[["Meter: 17"], ["Date", "Time", "Usage (kWh)"], *rows])


def blocks(meter):
    days = meter.sent().groupby(meter.sent()["start"].dt.date)
    return "".join(
        lines(
            "Detailed usage",
            "Time period,kWh",
            [f"{r.start:%F %R} to {r.end:%F %R},{r.value}" for r in day.itertuples()],
        )
        for _, day in days
    )


def tariff_rows(meter):
    body = [
        f"{row.start:%F %R};Afname {'Dag' if 7 <= row.start.hour < 22 else 'Nacht'};{row.value}"
        for row in meter.sent().itertuples()
    ]
    return lines("Van;Register;Volume", body)


ANY_STEPS = {
    "starts": by_row("meter_id,timestamp,value", "7,{t:%F %R},{v}"),
    "blanks": by_row("time,kWh", "{t:%F %R},{v}", blank="{t:%F %R},"),
    "newest first": by_row("time,kWh", "{t:%F %R},{v}", order=-1),
    "offsets": by_row("time,kWh", "{t:%FT%T%z},{v}"),
    "Unix time": by_row("timestamp,kWh", "{unix},{v}"),
    "ends": by_row("End time,kWh", "{e:%F %R},{v}"),
    "ends, newest first": by_row("End time,kWh", "{e:%F %R},{v}", order=-1),
    "ends with offsets": by_row("End time,kWh", "{e:%FT%T%z},{v}"),
    "start and end": by_row("Von;Bis;Verbrauch", "{t:%d.%m.%Y %R};{e:%d.%m.%Y %R};{c}"),
    "start and end with offsets": by_row("Start,End,kWh", "{t:%FT%T%z},{e:%FT%T%z},{v}"),
    "last second": by_row("DATE_FROM,DATE_TO,VALUE", "{t:%F %T},{last:%F %T},{v}"),
    "one date": by_row("Date,Start time,End time,kWh", "{t:%F},{t:%R},{e:%R},{v}"),
    "dotted times": by_row("Fra dato;Til dato;Mængde", "{t:%F %H.%M};{e:%F %H.%M};{c}"),
    "lengths": by_row("Date,Start Time,Duration,Consumption", "{t:%F},{t:%I:%M %p},{minutes},{v}"),
    "ISO lengths": by_row("Resoluutio;Alkuaika;Määrä", "PT{minutes}M;{t:%FT%T%z};{c}"),
    "sheet": sheet,
    "blocks": blocks,
    "tariffs in rows": tariff_rows,
}
ONE_STEP = {
    "ends on the old clock": by_row("End time,kWh", "{old:%F %R},{v}"),
    "unnamed ends": by_row("Messzeitpunkt;Wert", "{e:%d.%m.%Y %R};{c}"),
    "beside a dial": by_row("time,Zählerstand,Verbrauch", "{e:%F %R},{dial},{v}"),
    "numbered": numbered_rows,
    "day rows": day_rows,
    "day totals": with_day_totals,
    "side by side": side_by_side,
}
HAVE_TOTALS = ["day totals", "side by side"]
CASES = [*product(ANY_STEPS | ONE_STEP, [False]), *product(ANY_STEPS, [True])]


@pytest.mark.parametrize(("layout", "changes_step"), CASES)
@pytest.mark.parametrize("seed", SEEDS)
def test_the_same_energy_comes_back_at_the_same_times(layout, changes_step, seed):
    meter = generate(seed, changes_step)
    (grid,) = gridded((ANY_STEPS | ONE_STEP)[layout](meter), timezone=meter.zone)
    starts, ends = (meter.rows[name].dt.as_unit("s").astype("int64").to_numpy() for name in ("start", "end"))
    edges, lost = grid.axis.edges, meter.rows["lost"].to_numpy()
    assert (edges[0], edges[-1]) == (starts[0], ends[-1])
    assert grid.axis.step.seconds == (ends - starts).min()
    assert not grid.flags.any()

    if layout in HAVE_TOTALS:
        assert grid.values.sum() == pytest.approx(meter.rows["value"].sum())
        assert_array_equal(grid.spread, lost)
        assert_allclose(grid.values[~lost], meter.sent()["value"], atol=1e-9)
        return
    # Compare wherever the grid and the readings share an edge, which for 15 minutes on a grid of 10 is every half hour.
    shared = np.intersect1d(edges[:-1], starts)
    found = np.add.reduceat(grid.values, np.searchsorted(edges, shared))
    expected = np.add.reduceat(meter.rows["value"].mask(lost).to_numpy(), np.searchsorted(starts, shared))
    assert_allclose(found, expected, atol=1e-9)
