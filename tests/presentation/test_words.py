import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridseer.presentation.words import fitted, number, points, width_px


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (100, "100"),
        (2025, "2025"),
        (12345.6, "12,346"),
        (-0.5, "−0.5"),
        (0.012345, "0.0123"),
        (1e20, "1e+20"),
    ],
)
def test_numbers_are_written_plainly(value, text):
    assert number(value) == text


@given(st.floats(-1e300, 1e300, allow_subnormal=False))
def test_a_written_number_is_within_its_rounding_of_the_value(value):
    assert float(number(value).replace(",", "").replace("−", "-")) == pytest.approx(value, rel=0.0051, abs=0)


def test_errors_keep_their_zeros_so_that_columns_line_up():
    assert [points(error) for error in (0.8, 1.2, 1e-12)] == ["0.80", "1.20", "0"]


@given(st.text(max_size=300), st.integers(20, 400))
def test_a_fitted_name_is_one_line_within_its_room(name, room_px):
    line = fitted(name, room_px)
    assert line.isprintable()
    assert width_px(line) <= room_px


def test_long_names_that_differ_at_their_ends_stay_apart():
    assert fitted("private_building_investment_lag1", 150) != fitted("private_building_investment_lag2", 150)
