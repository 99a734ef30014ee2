from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from gridseer.columns.numbers import read_numbers

cells = st.one_of(st.from_regex(r"-?[0-9]{0,5}[.,]?[0-9]{0,4}", fullmatch=True), st.floats(), st.integers(), st.none())


@given(st.lists(cells, min_size=1, max_size=30))
def test_a_long_column_is_read_like_its_cells_one_by_one(column):
    short, long = read_numbers(column), read_numbers(column * 70)
    assert_array_equal(long.with_point[: len(column)], short.with_point)
    assert_array_equal(long.with_comma[: len(column)], short.with_comma)
    assert (long.filled, len(long.stray)) == (70 * short.filled, 70 * len(short.stray))
