import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from gridseer.columns.options import CellOptions
from gridseer.columns.typed import MAX_COLUMNS, table_from_rows
from gridseer.errors import InvalidInput, TooLarge


def table_of(options=None, **columns):
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    return table_from_rows(rows, CellOptions(**options or {}))


def test_columns_get_their_types():
    table = table_of(day=["2025-04-03", None], rate=["98.7%", "n/a"], site=["007", "12"], empty=[None, None])
    assert table.to_rows()[0] == {"day": "2025-04-03", "rate": 98.7, "site": "007", "empty": None}
    assert [(column["type"], column["missing"]) for column in table.describe()] == [
        ("date", 1),
        ("number", 1),
        ("category", 0),
        ("number", 2),
    ]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ([1, "abt 3", 2], "row 2: 'abt 3' is not a number"),
        (["1.5", "2.5", "3,5"], "row 3: '3,5' doesn't have the decimal mark"),
        (["$1", "€2", "$3"], "row 2: the column mixes"),
        (["98%", 0.97, "99%"], "row 2: 0.97 stands among per cents"),
        (["2025-04-03", "2025-04-04", "soon"], "row 3: 'soon' is not a date"),
        ([f"{length} km" for length in range(20)] + ["5 m"], "row 1: '0 km' is not a plain number"),
        ([1, 2, "500 m"], "row 3: '500 m' is not a number"),
        (["1,234", "2,500"], "`decimal`"),
    ],
)
def test_a_column_that_cannot_be_trusted_stays_text_and_says_why(cells, cause):
    table = table_of(x=cells)
    assert cause in table.unreadable["x"]
    assert table.findings[0]["message"] == table.unreadable["x"]
    assert table.describe()[0]["type"] == "category"


def test_a_neighbour_or_a_field_settles_the_decimal_mark():
    assert table_of(a=["1,234"], b=["0,5"]).frame["a"][0] == 1.234
    assert table_of(a=["1,234"], b=["0.5"]).frame["a"][0] == 1234
    assert table_of({"decimal": "."}, a=["1,234"]).frame["a"][0] == 1234


def test_numbers_are_dates_only_under_a_name_that_says_so():
    row = table_of(date=[45750], cost_to_date=[45750], permit_date=[68.58]).to_rows()[0]
    assert row == {"date": "2025-04-03", "cost_to_date": 45750, "permit_date": 68.58}


def test_long_identifiers_and_chosen_columns_stay_text():
    row = table_of({"text_columns": ["KV"]}, ean=[541448820052377134], kv=[220.0]).to_rows()[0]
    assert row == {"ean": "541448820052377134", "kv": "220"}


def test_spellings_of_one_name_are_one_column():
    table = table_from_rows([{"Cost ": 1}, {"cost": 2}])
    assert table.frame[table.find("COST")].tolist() == [1, 2]
    with pytest.raises(InvalidInput, match="nearest names are 'Cost'"):
        table.find("costs")


def test_nested_cells_and_too_many_columns_are_refused():
    with pytest.raises(InvalidInput, match="Column 'x', row 2"):
        table_of(x=[1, [2]])
    with pytest.raises(TooLarge, match="columns"):
        table_from_rows([dict.fromkeys(map(str, range(MAX_COLUMNS + 1)))])


cells = st.one_of(
    st.none(),
    st.floats(-1e12, 1e12),
    st.sampled_from(["north", " south", "007", "1,5", "98%", "n/a", "2025-04-03", "13/04/2025 10:00", "\ud800"]),
)


@given(st.lists(st.fixed_dictionaries({"a": cells, "b": cells}), min_size=1, max_size=6))
def test_a_table_read_back_from_its_json_rows_is_the_same(rows):
    table = table_from_rows(rows)
    assert_frame_equal(table_from_rows(orjson.loads(orjson.dumps(table.to_rows()))).frame, table.frame)
