import pytest

from gridseer.presentation.figures import chance, figure


@pytest.mark.parametrize(
    ("value", "text"),
    [(0, "0.000"), (0.99216, "0.9922"), (-6.43, "-6.430"), (1234567.8, "1,234,568"), (1.5e-9, "1.5e-09")],
)
def test_figures_keep_four_digits_and_the_whole_part(value, text):
    assert figure(value) == text


def test_no_chance_is_rounded_to_a_certainty():
    assert [chance(probability) for probability in (0.004, 0.5, 0.996)] == ["< 1 %", "50 %", "> 99 %"]
