"""What people do in spreadsheets gives the same table as clean rows."""

import io

import pytest
from openpyxl import Workbook
from pandas.testing import assert_frame_equal

from gridseer.columns.options import ReadOptions
from gridseer.columns.rows import number_matrix
from gridseer.errors import InvalidInput
from gridseer.tables.read import read_table
from tests.tables.files import as_file, lines, rezipped, workbook

HEADER = "region,line,voltage,length_km"
NORTH = ["North,A,110,48.9", "North,B,110,3", "North,C,220,7.5"]
SOUTH = ["South,D,400,12", "South,E,400,9.25", "South,F,220,30"]
CELLS = [[*row.split(",")[:2], *map(float, row.split(",")[2:])] for row in NORTH + SOUTH]


def read(content, **options):
    return read_table(as_file(content), ReadOptions(**options))


def merged(*ranges):
    book, target = Workbook(), io.BytesIO()
    for row in [HEADER.split(","), *CELLS]:
        book.active.append(row)
    for cells in ranges:
        book.active.merge_cells(cells)
    book.save(target)
    return target.getvalue()


def backwards(rows):
    return [",".join(row.split(",")[::-1]) for row in rows]


def named_once(rows):
    return [rows[0], *(row[5:] for row in rows[1:])]


HABITS = {
    "merged": (merged("A2:A4", "A5:A7", "C2:C3"), "cells_filled_down"),
    "named once": (lines(HEADER, named_once(NORTH), named_once(SOUTH)), "cells_filled_down"),
    "second block": (lines("Northern lines", HEADER, NORTH, "Southern lines", HEADER, SOUTH), "rows_skipped"),
    "title alone": (lines(HEADER, NORTH, "", "Southern lines", SOUTH), "rows_skipped"),
    "wider title": (lines(HEADER, NORTH, "", "South,,,,as of,2025-01-31", HEADER.upper(), SOUTH), "rows_skipped"),
    "other order": (lines(HEADER, NORTH, "", "South", backwards([HEADER, *SOUTH])), "rows_skipped"),
    "table below": (lines(HEADER, NORTH, SOUTH, "", "assumption,value", "inflation,2"), "rows_skipped"),
    "units": (lines(HEADER, ["{},{},{:g}kV,{} km".format(*row) for row in CELLS]), "sign_dropped"),
    "one unit": (lines(HEADER, NORTH[0] + " km", NORTH[1:], SOUTH), "sign_dropped"),
    "case and width": (lines(HEADER, NORTH[:2], "ＮＯＲＴＨ,C,220,7.5", SOUTH), "spellings_joined"),
    "subtotal": (lines(HEADER, NORTH, "North,all lines,,59.4", SOUTH), "rows_skipped"),
}


@pytest.mark.parametrize("habit", HABITS)
def test_a_habit_gives_the_clean_table_and_a_finding(habit):
    content, code = HABITS[habit]
    table = read(content)
    assert_frame_equal(table.frame, read(lines(HEADER, NORTH, SOUTH)).frame)
    assert code in [finding["code"] for finding in table.findings]


def test_the_caller_can_overrule_each_guess():
    assert read(HABITS["named once"][0], keep_blanks=True).frame["region"].count() == 2
    assert read(HABITS["case and width"][0], text_columns=["region"]).frame["region"].nunique() == 3
    assert len(read(HABITS["subtotal"][0], keep_totals=True).frame) == 7


def test_a_second_block_under_other_names_is_refused():
    with pytest.raises(InvalidInput, match="Row 6 of the file starts a second table"):
        read(lines(HEADER, NORTH, "", "region,line,voltage,length_mi", SOUTH))


def test_a_unit_must_be_the_one_in_the_name():
    assert "is not in km" in read(lines("line,length_km", "A,500 m", "B,20 m")).unreadable["length_km"]
    row = {"voltage": "220kV", "length_km": "48.9 km"}
    assert number_matrix([row], list(row)).tolist() == [[220, 48.9]]
    with pytest.raises(InvalidInput, match="'500 m' is not a number"):
        number_matrix([{"length_km": "500 m"}], ["length_km"])


def test_words_for_no_value_are_reported():
    table = read(lines(HEADER, NORTH, "South,D,400,tbc", "South,E,400,"))
    assert table.frame["length_km"].count() == 3
    assert [(finding["code"], finding["row"]) for finding in table.findings] == [("words_as_missing", 4)]


@pytest.mark.parametrize("stored", [b"<v></v>", b"<v>0</v>"])
def test_formulas_that_were_never_calculated_are_empty_and_reported(stored):
    content = workbook(data=[HEADER.split(","), *CELLS, ["South", "G", 110, "=D2*2"]])
    table = read(rezipped(content, {b"</f><v></v>": b"</f>" + stored, b"</f><v />": b"</f>" + stored}))
    assert table.frame["length_km"].isna().tolist() == [False] * 6 + [True]
    (finding,) = table.findings
    assert "cell D8" in finding["message"]


def test_calculated_formulas_give_their_values():
    content = workbook(data=[HEADER.split(","), *CELLS, ["South", "G", 110, "=D2*2"]])
    table = read(rezipped(content, {b"</f><v></v>": b"</f><v>97.8</v>", b"</f><v />": b"</f><v>97.8</v>"}))
    assert (table.frame["length_km"].iloc[-1], table.findings) == (97.8, [])
