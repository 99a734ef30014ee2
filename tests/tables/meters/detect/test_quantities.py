import numpy as np
import pandas as pd
import pytest

from tests.tables.meters.exports import TIMES, VALUES, read

OTHER = np.random.default_rng(1).integers(1, 200, 48) / 100
THIRD = np.random.default_rng(2).integers(1, 200, 48) / 100


def file_of(columns):
    return pd.DataFrame(columns, TIMES).round(4).to_csv(index_label="time")


def names(content, kind="interval", **options):
    return [one.channel or one.meter_id for one in read(content, kind, **options).readings]


NOT_READINGS = {
    "Duration": 60,
    "Leto": 2025,
    "Mesec": 1,
    "Day": TIMES.day,
    "Blok": 1 + TIMES.hour // 8,
    "Tariff": 1 + (TIMES.hour > 7),
    "Rate": np.where(TIMES.hour > 7, 0.31, 0.12),
    "GSRN MM": 383111500000000017,
    "Sorszám": np.arange(48) + 1,
    "Energy charges": VALUES * 0.3,
    "Teplota": OTHER - 1,
    "Strom L1 (A)": OTHER,
    "Power factor": OTHER / 2,
    "Total (V)": 230 + OTHER,
    "Demand": VALUES * 4,
    "Consumption (Wh)": VALUES * 1000,
    "Daily total (kWh)": np.repeat(VALUES.reshape(2, 24).sum(axis=1), 24),
}


@pytest.mark.parametrize("name", NOT_READINGS)
def test_what_is_no_reading_is_left_out_and_named(name):
    file = read(file_of({"Import (kWh)": VALUES, name: NOT_READINGS[name], "Export (kWh)": OTHER * 0}))
    assert [one.channel for one in file.readings] == ["Import (kWh)", "Export (kWh)"]
    assert any(repr(name) in finding["message"] for finding in file.findings)


@pytest.mark.parametrize(
    ("columns", "kept"),
    [
        ({"Net": VALUES - OTHER, "Import": VALUES, "Export": OTHER}, ["Import", "Export"]),
        ({"Import": VALUES, "Export": OTHER, "Energy": VALUES - OTHER}, ["Import", "Export"]),
        ({"Import": VALUES, "Export": OTHER * 0, "Net": VALUES}, ["Import", "Export"]),
        ({"Total": VALUES + OTHER, "Day": VALUES, "Night": OTHER}, ["Day", "Night"]),
        ({"A": VALUES, "B": OTHER, "C": THIRD, "Site": VALUES + OTHER + THIRD}, ["A", "B", "C"]),
    ],
)
def test_a_column_that_restates_others_is_left_out_unless_the_caller_keeps_it(columns, kept):
    assert names(file_of(columns)) == kept
    assert names(file_of(columns), keep_totals=True) == list(columns)


@pytest.mark.parametrize(
    "columns",
    [
        {"Main": VALUES, "Check": VALUES},
        {"M1": VALUES, "M2": VALUES * 2, "M3": VALUES * 3},
        {"A": VALUES, "B": OTHER, "Feeder": (VALUES + OTHER) * 1.01},
        {"Chiller": VALUES, "Lifts": OTHER, "Kitchen": THIRD, "Solar production": VALUES[::-1]},
        {"Import": VALUES, "Net": np.where(TIMES.hour == 12, VALUES - OTHER, VALUES)[::-1]},
    ],
    ids=["check meter", "one profile", "feeder with losses", "submeters", "net with no export"],
)
def test_columns_that_say_something_of_their_own_stay(columns):
    assert names(file_of(columns)) == list(columns)


def test_arithmetic_tells_power_from_energy_where_no_unit_does():
    content = file_of({"Energija": VALUES, "Moč": VALUES * 4})
    assert (names(content), names(content, "power")) == (["Energija"], ["Moč"])
