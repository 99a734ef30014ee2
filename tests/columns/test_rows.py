import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gridseer.columns.rows import category_lists, has_column, number_matrix
from gridseer.errors import InvalidInput


def test_columns_come_in_the_order_asked_for():
    assert_array_equal(number_matrix([{"a": 1, "b": None}, {"b": 2.5, "a": True}], ["b", "a"]), [[np.nan, 1], [2.5, 1]])


def test_rows_may_spell_a_name_differently_or_leave_it_out():
    rows = [{"length_km": 1}, {"Length km ": "2,5"}, {}]
    assert_array_equal(number_matrix(rows, ["length_km"]), [[1], [2.5], [np.nan]])
    assert has_column(rows, "LENGTH_KM")
    assert not has_column(rows, "length")


def test_a_column_that_no_row_has_is_named_with_its_nearest():
    with pytest.raises(InvalidInput, match=r"'length_km'.*'lenght_km'") as refusal:
        number_matrix([{"lenght_km": 1, "kv": 2}], ["kv", "length_km"])
    assert refusal.value.code == "missing_column"


@pytest.mark.parametrize("cell", ["abt 3", [3], float("inf"), 10**400, "inf"])
def test_a_bad_cell_is_named_by_column_and_row(cell):
    with pytest.raises(InvalidInput, match="Column 'b', row 2"):
        number_matrix([{"a": 1, "b": 1}, {"a": 1, "b": cell}], ["a", "b"])


def test_categories_are_normalised():
    assert category_lists([{"kv": 220}, {"kv": 220.0}, {"kv": "220 "}, {"kv": None}], ["kv"]) == [["220"] * 3 + [None]]
