from hypothesis import given
from hypothesis import strategies as st

from gridseer.presentation.words import fitted, width_px


@given(st.text(max_size=300), st.integers(20, 400))
def test_a_fitted_name_is_one_line_within_its_room(name, room_px):
    line = fitted(name, room_px)
    assert line.isprintable()
    assert width_px(line) <= room_px


def test_long_names_that_differ_at_their_ends_stay_apart():
    assert fitted("private_building_investment_lag1", 150) != fitted("private_building_investment_lag2", 150)
