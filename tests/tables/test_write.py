import csv
import io

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook
from pandas.testing import assert_frame_equal

from gridseer.columns.typed import table_from_rows
from gridseer.tables.read import read_table
from gridseer.tables.write import with_estimates, write_table
from tests.tables.files import as_file

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1+1", "#N/A"]


def test_no_csv_cell_starts_a_formula_and_numbers_stay_numbers():
    frame = pd.DataFrame({"=name": [*FORMULAS, 'a,"b"\nc;=1', "-5"], "value": -1.5})
    rows = list(csv.reader(io.StringIO(write_table(frame).decode())))
    assert [row[0] for row in rows] == ["'=name", *(f"'{text}" for text in FORMULAS[:5]), "#N/A", 'a,"b"\nc;=1', "-5"]
    assert rows[1][1] == "-1.5"


def test_workbook_text_is_stored_as_text():
    content = write_table(pd.DataFrame({"=name": [*FORMULAS, "a\x01b"]}), "xlsx", [{"code": "x", "message": "=1"}])
    book = load_workbook(io.BytesIO(content))
    assert [cell.value for (cell,) in book["result"]] == ["=name", *FORMULAS, "a b"]
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s"}


@pytest.mark.parametrize("file_format", ["csv", "xlsx"])
def test_a_written_table_reads_back_the_same(file_format):
    rows = [
        {"id": "007", "day": "2025-04-03", "at": "2025-04-03T10:15:00", "cost": 0.1234567891},
        {"id": "区", "cost": 2},
    ]
    frame = table_from_rows(rows).frame
    assert_frame_equal(read_table(as_file(write_table(frame, file_format))).frame, frame)


def test_estimates_never_overwrite_the_users_columns():
    table = read_table(as_file("Estimate,rate,area\n1,98%,5 m²\n2,,n/a\n"))
    result = write_table(with_estimates(table, {"estimate": np.array([7.5, 8]), "lower": [6, 7]}))
    assert result.decode() == "Estimate,rate,area,estimate_2,lower\n1,98%,5 m²,7.5,6\n2,,n/a,8,7\n"


def test_long_whole_numbers_are_written_in_full():
    assert write_table(pd.DataFrame({"id": [1234567890123.0, 0.5]})) == b"id\n1234567890123\n0.5\n"
