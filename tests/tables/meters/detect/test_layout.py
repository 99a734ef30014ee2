import numpy as np
import pandas as pd
import pytest

from gridseer.errors import InvalidInput
from tests.tables.files import lines, workbook
from tests.tables.meters.exports import HOUR, TIMES, VALUES, assert_readings, day_rows, read, rows

CLOCKS = [f"{hour:02}:00" for hour in range(25)]

# Each holds TIMES and VALUES, and gives this meter, channel and unit.
ONE_SERIES = {
    "long": (lines("meter_id,timestamp,value", rows("007,{t},{v}")), "007||"),
    "no header": (lines(rows("{t},{v}")), "meter||"),
    "newest first": (lines("time,kWh", rows("{t},{v}")[::-1]), "meter||kWh"),
    "Chinese": (
        lines("户号,数据时间,电量（度）", rows("0012,{t.year}-{t.month}-{t.day} {t.hour}:00,{v}")),
        "0012|电量（度）|kWh",
    ),
    "Green Button": (
        lines(
            "Name,A Customer",
            'Address,"1 Road, Town"',
            "Account Number,0042",
            "",
            "TYPE,DATE,START TIME,END TIME,USAGE,UNITS,COST,NOTES",
            rows("Electric usage,{t:%Y-%m-%d},{t:%H:%M},{t:%H}:59,{v},kWh,$0.15,"),
        ),
        "0042|Electric usage|kWh",
    ),
    "periods": (
        lines("Energy time period,Usage(Real energy in kilowatt-hours)", rows(" {t} to {e},{v},,")),
        "meter|Usage(Real energy in kilowatt-hours)|kWh",
    ),
    "start and end with offsets": (
        lines("Consumption (kWh), Estimated Cost (p), Start, End", rows("{v}, 3.1, {t}+00:00, {e}+00:00")),
        "meter|Consumption (kWh)|kWh",
    ),
    "end first": (lines("End,Start,kWh", rows("{e},{t},{v}")), "meter||kWh"),
    "named end": (
        lines(
            "MPRN,Read Value,Read Type,Read Date and End Time", rows("100,{v},Import (kWh),{e:%d-%m-%Y %H:%M}")[::-1]
        ),
        "100|Import (kWh)|kWh",
    ),
    "unnamed end": (lines("Messzeitpunkt;Wert;", rows("{e:%d.%m.%Y %H:%M};{c};")), "meter||"),
    "24:00": (lines("Fecha;Hora;kWh", rows("{t:%Y/%m/%d};{n:02}:00;{c}")), "meter||kWh"),
    "midnight on the old date": (lines("Date,Time,kWh", rows("{t:%Y-%m-%d},{e:%H:%M},{v}")), "meter||kWh"),
    "ends a minute short": (lines("End time,kWh", rows("{t:%Y-%m-%d %H}:59,{v}")), "meter||kWh"),
    "hours from 1": (
        lines("CUPS;Fecha;Hora;Consumo_kWh;Metodo_obtencion", rows("ES1;{t:%d/%m/%Y};{n};{c};R")),
        "ES1|Consumo_kWh|kWh",
    ),
    "date in parts": (lines("Year,Month,Day,Hour,kWh", rows("{t.year},{t.month},{t.day},{t.hour},{v}")), "meter||kWh"),
    "dotted clock": (lines("Datum;Tid;kWh", rows("{t:%F};{t:%H.%M};{c}")), "meter||kWh"),
    "hour ranges": (lines("Datum;Uur;kWh", rows("{t:%F};{t:%H}-{e:%H};{c}")), "meter||kWh"),
    "whole hours": (lines("time,kWh", rows("{t:%F %H},{v}")), "meter||kWh"),
    "days with am and pm": (
        lines(",".join(["Date", *(f"{t:%I %p} kWh Usage" for t in TIMES[:24])]), day_rows("{t:%F},{v}")),
        "meter||kWh",
    ),
    "holder and number": (lines("Account Holder,Account Number,time,kWh", rows("A B,'01,{t},{v}")), "01||kWh"),
    "compact": (lines("date,time,kWh", rows("{t:%Y%m%d},{t:%H%M},{v}")), "meter||kWh"),
    "clock ranges": (lines("Datum;Zeit;kWh", rows("{t:%d.%m.%Y};{t:%H:%M}-{e:%H:%M};{c}")), "meter||kWh"),
    "American": (
        lines("Meter Number,Date,Start Time,Duration,Net", rows('"0500",{t:%m/%d/%Y},{t:%I:%M %p},60,{v}')),
        "0500|Net|",
    ),
    "revision date": (
        lines("ESIID,REVISION_DATE,USAGE_DATE,USAGE_START_TIME,USAGE_KWH", rows("10,{e},{t:%m/%d/%Y},{t:%H:%M},{v}")),
        "10|USAGE_KWH|kWh",
    ),
    "table of titles": (
        lines(
            "Identifiant PRM;Type;Date de debut;Unite",
            "00000000000001;Courbe;13/01/2025;Wh",
            "Horodate;Valeur",
            rows("{e}+01:00;{v}"),
        ),
        "00000000000001||Wh",
    ),
    "period on every row": (
        lines("PRM;Date de début;Date de fin;Horodate;Valeur", rows("1;2025-01-01 06:00;2025-02-01 06:00;{t};{v}")),
        "1||",
    ),
    "flags and weather": (lines("time,kWh,Peak,Temperature", rows("{t},{v},true,{n}.5")), "meter||kWh"),
    "units in cells, total": (lines("time,value", rows("{t},{v} kWh"), "Total,70 kWh"), "meter||kWh"),
    "Unix time": (
        lines("ts,value", [f"{t.value // 10**9},{v}" for t, v in zip(TIMES, VALUES, strict=True)]),
        "meter||",
    ),
    "date on the first row alone": (
        workbook(
            data=[
                ["Date", "Time", "kWh"],
                *([None if t.hour else t.date(), t.time(), v] for t, v in zip(TIMES, VALUES, strict=True)),
            ]
        ),
        "meter||kWh",
    ),
    "parquet": (pd.DataFrame({"id": 7, "at": TIMES, "value": VALUES}).to_parquet(), "7||"),
    "days with starts": (lines(",".join(["Date", *CLOCKS[:24], "Total"]), day_rows("{t:%F},{v},99")), "meter||"),
    "days with ends": (
        lines(",".join(["Customer,Postcode,date", *CLOCKS[1:24], "0:00"]), day_rows("1,2076,{t:%d/%m/%Y},{v}")),
        "1||",
    ),
    "days with numbers": (lines(",".join(["Date", *map(str, range(1, 25))]), day_rows("{t:%F},{v}")), "meter||"),
    "days with hour endings": (
        lines("Energy in MWh", ",".join(["Date", *(f"HE{n:02}" for n in range(1, 26))]), day_rows("{t:%F},{v},")),
        "meter||MWh",
    ),
    "days across": (
        lines("Time,2025-01-13,2025-01-14", [f"{CLOCKS[n]},{VALUES[n]},{VALUES[n + 24]}" for n in range(24)]),
        "meter||",
    ),
}


@pytest.mark.parametrize("layout", ONE_SERIES)
def test_layouts_give_the_same_readings(layout):
    content, names = ONE_SERIES[layout]
    (readings,) = read(content).readings
    assert f"{readings.meter_id}|{readings.channel}|{readings.unit}" == names
    assert_readings(readings)


@pytest.mark.parametrize("name", ["T{t:%H%M}", "{t:%H:%M}-{e:%H:%M}", "P{n}", "第{n}点"])
@pytest.mark.parametrize("per_day", [48, 96])
def test_a_column_for_each_half_or_quarter_hour(name, per_day):
    step = 24 * HOUR / per_day
    times = pd.date_range(TIMES[0], periods=2 * per_day, freq=step)
    names = [name.format(t=t, e=t + step, n=n) for n, t in enumerate(times[:per_day], 1)]
    (readings,) = read(lines(";".join(["YMD", *names]), day_rows("{t:%Y%m%d};{v};", per_day, ";"))).readings
    assert_readings(readings, times, np.resize(VALUES, 2 * per_day))


@pytest.mark.parametrize("names", [["House A", "Meter 7"], ["1001", "1002"], ["MT_001 (kWh)", "MT_002 (kWh)"]])
def test_a_column_for_each_meter(names):
    first, second = read(lines(",".join(["time", *names]), rows("{t},0,{v}"))).readings
    assert [first.meter_id, second.meter_id] == names
    assert_readings(second)


def test_a_row_for_each_meter_and_a_column_for_each_day():
    content = lines("CONS_NO,2025/1/13,2025/1/14,2025/1/15", "A,1,,3", "B,4,5,6", "Total,5,5,9")
    first, second = read(content).readings
    assert (first.meter_id, second.meter_id) == ("A", "B")
    assert_readings(first, ["2025-01-13", "2025-01-14", "2025-01-15"], [1, np.nan, 3])


@pytest.mark.parametrize("labels", [("north", "south"), ("17", "18")])
def test_a_column_of_unknown_name_that_tells_series_apart_names_the_meters(labels):
    content = lines("where,time,kWh", *(rows(label + ",{t},{v}") for label in labels))
    assert tuple(readings.meter_id for readings in read(content).readings) == labels


def test_the_kind_chooses_between_dials_and_usage():
    table = [
        [None, "Stroom [kWh]", None, None, None, "Teruglevering [kWh]"],
        ["Datum", "Meterstand laag", "Verbruik laag", "Geschat?", None, "Terug laag", "Geschat?"],
        *(
            [day.date(), 100 + 3 * n, 3, "NY"[n == 1], None, 50 + n, "NY"[n == 2]]
            for n, day in enumerate(TIMES[::24].append(TIMES[::24] + 48 * HOUR))
        ),
    ]
    (usage,) = read(workbook(data=table)).readings
    dial, export = read(workbook(data=table), "register").readings
    assert (usage.channel, usage.unit, usage.values.tolist()) == ("Verbruik laag", "kWh", [3] * 4)
    assert (dial.values[0], dial.quality.tolist(), export.quality.tolist()) == (100, [0, 1, 0, 0], [0, 0, 1, 0])


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (lines('time,"Consumo, Ativa (kW)"', rows("{t},{v}")), "interval"),
        (lines("数据时间,总有功功率（kw）", rows("{t},{v}")), "register"),
        (lines("time,value,unit", rows("{t},{v},kWh")), "power"),
        (lines("Unit: MW", "time,value", rows("{t},{v}")), "interval"),
        (lines("time,Zählerstand", rows("{t},{v}")), "interval"),
    ],
    ids=range(5),
)
def test_a_kind_that_contradicts_the_file_is_refused(content, kind):
    with pytest.raises(InvalidInput, match="Set `kind` to"):
        read(content, kind)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (lines("x,value", [f"{45670 + n / 24},{v}" for n, v in enumerate(VALUES)]), {"timestamp_column": "x"}),
        (lines("time,cost", rows("{t},{v}")), {"value_columns": ["cost"]}),
        (lines("date,x,value", rows("{t:%F},{n},{v}")), {"time_column": "x"}),
        (lines("time;value", rows("{t};{v}"), "2025-01-15 00:00;kaputt"), {"missing_marks": ["kaputt"]}),
    ],
    ids=range(4),
)
def test_a_refusal_names_the_field_that_settles_it(content, options):
    with pytest.raises(InvalidInput, match=f"`{next(iter(options))}`"):
        read(content)
    (readings,) = read(content, **options).readings
    assert readings.timestamps[47] == TIMES[47]
    assert np.nansum(readings.values) == pytest.approx(VALUES.sum())


@pytest.mark.parametrize(
    ("last_line", "message"),
    [
        ("2025-02-30 00:00,1", "row 50: '2025-02-30' is not a date"),
        ("2025-01-15 25:00,1", "row 50: '2025-01-15 25:00' is not a date or time"),
        ("2025-01-15 00:00,1.2x", "row 50: '1.2x' is not a number"),
        ('2025-01-15 00:00,"1,2"', "row 50: '1,2' doesn't have the decimal mark"),
        ("2025-01-15 00:00Z,1", "some have none"),
        ("time,import,export", "Row 50"),
    ],
)
def test_a_bad_row_is_named(last_line, message):
    with pytest.raises(InvalidInput, match=message):
        read(lines("time,value", rows("{t},{v}"), last_line))


@pytest.mark.parametrize("name", ["有功功率", "Wirkleistung", "Active power"])
def test_power_that_is_named_without_a_unit_is_not_taken_for_energy(name):
    content = lines(f"time,{name}", rows("{t},{v}"))
    with pytest.raises(InvalidInput, match="`kind` to `power`"):
        read(content)
    assert_readings(*read(content, kind="power").readings)
    assert_readings(*read(content, value_columns=[name]).readings)


@pytest.mark.parametrize("multiplier", [1, 80])
def test_a_multiplier_is_pointed_out_and_not_applied(multiplier):
    result = read(lines("户号,时间,综合倍率,电量", rows(f"007,{{t}},{multiplier},{{v}}")))
    assert_readings(*result.readings)
    assert ("multiplier_not_applied" in [finding["code"] for finding in result.findings]) == (multiplier != 1)


@pytest.mark.parametrize("order", [1, -1])
def test_tables_side_by_side_each_have_their_own_times(order):
    table = [["Time", "Import", "Time", "Export"], *zip(TIMES, VALUES, TIMES + 5 * HOUR, VALUES[::-1], strict=True)]
    found = read(lines([",".join(map(str, row[::order])) for row in table])).readings
    taken, fed = found[::order]
    assert_readings(taken)
    assert_readings(fed, TIMES + 5 * HOUR, VALUES[::-1])
