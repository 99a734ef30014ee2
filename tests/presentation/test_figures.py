import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridseer.presentation.figures import chance, figure, number, points


@pytest.mark.parametrize(
    ("value", "text"),
    [(0, "0"), (0.99216, "0.9922"), (-6.43, "-6.430"), (1234567.8, "1,234,568"), (1.5e-9, "1.5e-09")],
)
def test_figures_keep_four_digits_and_the_whole_part(value, text):
    assert figure(value) == text


def test_no_chance_is_rounded_to_a_certainty():
    assert [chance(probability) for probability in (0.004, 0.5, 0.996)] == ["<\xa01\xa0%", "50\xa0%", ">\xa099\xa0%"]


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
