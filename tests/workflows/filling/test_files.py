import io

import numpy as np
import pandas as pd
import pytest

from gridseer.errors import InvalidInput, TooLarge
from gridseer.workflows.filling.files import FileFillOptions, fill_file
from tests.tables.files import as_file, lines
from tests.tables.meters.exports import TIMES, VALUES, rows


def fill(content, kind="interval", **options):
    return fill_file(as_file(content), FileFillOptions(kind=kind, **options))


def result(filled):
    return pd.read_csv(io.BytesIO(filled.to_bytes()), dtype={"meter_id": str})


def test_the_table_keeps_measured_values_and_marks_the_rest():
    body = rows("007,{t},{v},kWh,OK")
    body[3] = body[3].replace("OK", "estimated")
    del body[10]
    filled = fill(lines("meter,time,value,unit,status", body), method="linear")
    table = result(filled)
    assert ",".join(table) == "meter_id,channel,timestamp,value,unit,status,method,lower,upper,finding,original"
    assert table["value"].drop(10).tolist() == np.delete(VALUES, 10).tolist()
    gap = table.loc[10]
    assert gap[["meter_id", "timestamp", "unit", "method"]].tolist() == ["007", "2025-01-13T10:00:00", "kWh", "linear"]
    assert gap["lower"] <= gap["value"] == pytest.approx((VALUES[9] + VALUES[11]) / 2) and gap["value"] <= gap["upper"]
    assert table["status"][[2, 3, 10]].tolist() == ["measured", "source_estimated", "estimated"]
    assert (
        filled.summary["statuses"]
        == dict.fromkeys(("suspect", "missing"), 0) | table["status"].value_counts().to_dict()
    )
    assert filled.summary["findings"][0]["code"] == "layout"


def test_a_register_also_gets_its_consumption():
    table = result(fill(lines("time,value", rows("{t},{v}", values=100 + 2 * np.arange(48))), "register"))
    assert table["consumption"][1:].tolist() == [2] * 47


def test_both_passes_of_a_repeated_hour_come_back_with_their_offsets():
    times = pd.date_range("2024-10-27", periods=8, freq="h", tz="America/St_Johns") + pd.Timedelta(days=7)
    content = lines("time,kWh", rows("{t:%F %H:%M},{v}", times))
    table = result(fill(content, timezone="America/St_Johns"))
    assert table["timestamp"].tolist() == [time.isoformat() for time in times]
    assert table["value"].tolist() == VALUES[:8].tolist()


def test_a_bad_or_silent_meter_has_a_row_and_fails_no_other():
    century = ["B,1925-01-13 00:00,1", *rows("B,{t},{v}", pd.date_range(TIMES[0], periods=9, freq="min"))]
    table = result(fill(lines("meter,time,value", rows("A,{t},{v}"), century), meters=["A", "C"]))
    assert (table["meter_id"] == "A").sum() == 48
    assert table[["meter_id", "status", "finding"]][48:].to_numpy().tolist() == [
        ["B", "missing", "grid_too_long"],
        ["C", "missing", "no_readings"],
    ]
    with pytest.raises(TooLarge, match="mistyped date"):
        fill(lines("meter,time,value", century))


def test_a_small_file_cannot_ask_for_a_huge_result():
    stamps = ["2024-01-01 00:00", "2024-01-01 00:01", "2024-01-01 00:02", "2025-06-01 00:00"]
    with pytest.raises(TooLarge, match="steps"):
        fill(lines("meter,time,value", [f"M{meter},{stamp},1" for meter in range(20) for stamp in stamps]))


def test_a_period_is_given_by_two_flat_fields_and_survives_storage():
    options = FileFillOptions(kind="interval", period_start="2025-01-14", period_end="2025-01-15")
    stored = FileFillOptions(**options.model_dump(mode="json"))
    assert (
        result(fill_file(as_file(lines("time,value", rows("{t},{v}"))), stored))["value"].tolist()
        == VALUES[24:].tolist()
    )
    with pytest.raises(ValueError, match="period_end"):
        FileFillOptions(kind="interval", period_start="2025-01-14")


def test_a_reference_meter_must_be_in_the_file():
    with pytest.raises(InvalidInput, match="`reference_meters` names 'Z'"):
        fill(lines("meter,time,value", rows("A,{t},{v}")), reference_meters=["Z"])
