import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridseer.columns.cells import column_key, to_category, to_number


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        (" 12 ", 12),
        ("98.7%", 98.7),
        ("$1,234.50", 1234.5),
        ("1.234,5 €", 1234.5),
        ("1\u00a0234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("12,34,567", 1234567),
        ("0,125", 0.125),
        ("1.234", 1.234),
        ("(5)", -5),
        ("5-", -5),
        ("-$5", -5),
        ("−5", -5),
        ("１２．５", 12.5),
        (".5", 0.5),
        ("1.5E+3", 1500),
        ("TRUE", 1),
        (False, 0),
    ],
)
def test_numbers_are_read_as_people_write_them(cell, number):
    assert to_number(cell) == number


@pytest.mark.parametrize("cell", [None, "", " ", "N/A", "null", "-", "#DIV/0!", "NaN", "无", math.nan])
def test_marks_for_no_value_are_nan(cell):
    assert math.isnan(to_number(cell))


@pytest.mark.parametrize(
    "cell", ["1,234", "abt 3", "12 kW", "inf", "1e999", "1_000", "1,2,3", "1 2", "--5", math.inf, 10**400, [1], {}]
)
def test_what_is_no_certain_finite_number_is_refused(cell):
    with pytest.raises(ValueError, match=r"number|could be"):
        to_number(cell)


def test_a_stated_decimal_mark_settles_thousands():
    assert (to_number("1,234", ","), to_number("1,234", ".")) == (1.234, 1234)


@given(st.floats(-1e300, 1e300))
def test_any_float_survives_being_written(number):
    assert to_number(repr(number)) == number


def test_spellings_of_a_category_agree():
    assert {to_category(cell) for cell in (220, 220.0, "220", " 220.0 ", "２２０")} == {"220"}
    assert [to_category(cell) for cell in ('="007"', "None", "n/a", "1.10")] == ["007", "None", None, "1.10"]


def test_names_match_whatever_their_case_and_spaces():
    assert column_key(" Online\u00a0 Rate ") == column_key("online_rate")
    assert column_key("A+") != column_key("A-")
