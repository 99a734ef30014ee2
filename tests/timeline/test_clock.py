import numpy as np
import pytest

from gridseer.timeline.clock import Clock


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("Europe/London", "2025-03-30", 23),
        ("Europe/London", "2025-10-26", 25),
        ("America/Santiago", "2025-09-07", 23),
        ("Australia/Lord_Howe", "2025-04-06", 24.5),
        (None, "2025-03-30", 24),
    ],
)
def test_a_day_is_as_long_as_its_clock_makes_it(zone, day, hours):
    assert Clock(zone).day_seconds(np.array([day], "datetime64[D]").astype(np.int64)) == hours * 3600


def test_skipped_and_repeated_times_are_told_apart():
    wall = np.array(["2025-03-30T01:30", "2025-10-26T01:30", "2025-10-26T02:00"], "datetime64[s]").astype(np.int64)
    assert Clock("Europe/London").moves(wall).tolist() == [-3600, 3600, 0]


def test_a_stated_offset_holds_until_another_is_stated():
    clock = Clock.stated(None, np.array([100, 200, 300, 400]), np.array([0, 0, 3600, 0]))
    assert clock.offsets(np.array([50, 250, 300, 399, 400, 900])).tolist() == [0, 0, 3600, 3600, 0, 0]
