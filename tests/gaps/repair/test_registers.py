import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gridseer.gaps.result import Status
from tests.gaps.meters import DAY, codes, dial, estimated, fill, holds, household, office, readings, solar, without

LOAD = household()
DIAL = dial(LOAD)
AT = 700
GLITCHES = [
    ("register_spike", 1, DIAL[AT] + 1330),
    ("register_spike", 1, DIAL[AT] + 5),
    ("register_spike", 3, 99_999.9),
    ("register_spike", 1, 1e308),
    ("register_spike", 2, 12.5),
    ("register_zero", 1, 0),
    ("register_zero", 100, 0),
    ("register_backward_step", 1, DIAL[AT - 1] - 0.04),
]


def register(values, **options):
    return fill(values, "register", **options)


@pytest.mark.parametrize(("code", "count", "value"), GLITCHES)
def test_a_glitch_is_reported_and_neither_anchors_nor_consumes(code, count, value):
    gap = slice(AT + count, AT + count + 4)
    sent = without(DIAL, gap)
    sent[AT : AT + count] = value
    filled, blanked = register(sent, replace_suspect=False), register(without(sent, slice(AT, AT + count)))
    assert codes(filled) == [code]
    assert (filled.values[AT : AT + count] == value).all()
    assert (filled.status[AT : AT + count] == Status.SUSPECT).all()
    assert_array_equal(filled.values[gap], blanked.values[gap])
    assert_array_equal(filled.consumption, blanked.consumption)
    assert np.nansum(filled.consumption) == pytest.approx(LOAD.sum(), abs=1e-8)


def test_high_readings_straight_after_an_outage_add_no_consumption():
    sent = without(DIAL, slice(300, AT))
    sent[AT : AT + 2] += 100
    filled = register(sent)
    assert codes(filled) == ["register_spike"]
    assert np.nansum(filled.consumption) == pytest.approx(LOAD.sum())


def test_a_replaced_glitch_leaves_a_rising_dial():
    sent = DIAL.copy()
    sent[AT] = 0
    filled = register(sent)
    assert holds(filled) == []
    assert (np.diff(filled.values) >= 0).all()
    assert filled.fills[0]["original"] == [0]


@pytest.mark.parametrize("gap", [slice(0), slice(AT - 30, AT + 30)])
def test_consumption_counts_on_across_a_rollover(gap):
    sent = without((DIAL - DIAL[AT] + 0.01).round(3) % 100_000, gap)
    filled = register(sent, decimals=3)
    assert codes(filled) == ["register_rollover"]
    assert np.nansum(filled.consumption) == pytest.approx(LOAD.sum(), abs=1e-6)
    assert 0 <= filled.values.min() < filled.values.max() < 100_000
    assert (np.diff(filled.values) < 0).sum() == 1


@pytest.mark.parametrize(
    ("code", "new_dial"), [("meter_exchange", 0), ("meter_exchange", 4900), ("register_jump", 7e4)]
)
def test_a_change_of_meter_adds_no_consumption(code, new_dial):
    sent = DIAL.copy()
    sent[AT:] += new_dial - DIAL[AT]
    filled = register(without(sent, 900))
    assert codes(filled) == [code]
    assert np.isnan(filled.consumption[AT])
    assert np.nansum(filled.consumption) == pytest.approx(LOAD.sum() - LOAD[AT - 1])
    assert sent[899] <= filled.values[900] <= sent[901]


def test_a_gap_across_an_exchange_stays_empty():
    sent = without(np.r_[DIAL[:AT], DIAL[AT:] - DIAL[AT]], slice(AT - 5, AT + 5))
    filled = register(sent)
    assert codes(filled) == ["meter_exchange", "gap_at_exchange"]
    assert_array_equal(filled.values, sent)


@pytest.mark.parametrize("last", [DIAL[-1] + 900, DIAL[-1] - 900, DIAL[-2] - 0.01, 0])
def test_an_implausible_last_reading_is_provisional_and_not_consumed(last):
    filled = register(np.r_[DIAL[:-1], last], replace_suspect=False)
    assert filled.provisional[-1]
    assert filled.status[-1] == Status.SUSPECT
    assert np.nansum(filled.consumption) == pytest.approx(LOAD[:-1].sum())


@pytest.mark.parametrize("first", [0, DIAL[0] + 900])
def test_a_wrong_first_reading_is_not_consumed(first):
    filled = register(np.r_[first, DIAL[1:]], replace_suspect=False)
    assert filled.status[0] == Status.SUSPECT
    assert np.nansum(filled.consumption) == pytest.approx(LOAD[1:].sum())


@pytest.mark.parametrize(
    ("values", "code", "total"),
    [
        ([99_997, 99_998, 99_999, 2, 3], "register_rollover", 6),
        ([100, 101, 5000, 103, 104], "register_spike", 4),
        ([100, 101, 0, 103, 104], "register_zero", 4),
        ([100, 101, 100.9, 103, 104], "register_backward_step", 4),
        ([4100, 4101, 4102, 1, 2], "meter_exchange", 3),
        ([100, 101, 102, 5000], "implausible_last_reading", 2),
    ],
)
def test_faults_are_recognised_in_a_handful_of_readings(values, code, total):
    filled = register(values, replace_suspect=False)
    assert codes(filled)[0] == code
    assert np.nansum(filled.consumption) == pytest.approx(total)


def test_registers_that_stand_still_or_catch_up_lose_nothing():
    frozen, new = DIAL.copy(), dial(solar(), start=0)
    frozen[300:900] = DIAL[300]
    assert codes(register(new)) == codes(register(np.full(500, 1234.5))) == []
    assert np.nansum(register(frozen).consumption) == pytest.approx(LOAD.sum())


@pytest.mark.parametrize(("rise", "total"), [(2.5, 2.5), (5000, 0)])
def test_a_dial_that_stood_still_may_move_but_not_leap(rise, total):
    filled = register(np.r_[np.full(100, 1234.5), 1234.5 + rise])
    assert np.nansum(filled.consumption) == total


def test_an_outage_of_any_length_keeps_its_total():
    load = office(80)
    filled = register(without(dial(load), slice(17 * DAY + 1, 63 * DAY)))
    outage = slice(17 * DAY, 63 * DAY)
    assert filled.consumption[1:][outage].sum() == pytest.approx(load[outage].sum(), abs=1e-8)
    assert_allclose(filled.consumption[1:][outage], load[outage], rtol=0.3)


def test_both_ends_are_extended_and_only_the_last_is_provisional():
    filled = register(without(DIAL, slice(10), slice(-10, None)))
    assert [record["provisional"] for record in filled.fills] == [False, True]
    assert codes(filled) == ["provisional", "before_first_reading"]
    assert (np.diff(filled.values) >= 0).all()
    assert_allclose(filled.values, DIAL, atol=4)


def test_two_readings_are_joined_by_the_days_of_each_month():
    filled = register(readings([0, np.nan, np.nan, 90], "2026-01-01", "MS"))
    assert_allclose(filled.values, [0, 31, 59, 90])
    assert estimated(filled).sum() == 2


WRAPPING = (DIAL - DIAL[AT] + 0.01).round(3) % 100_000


@pytest.mark.parametrize(
    ("code", "at", "value", "gap"),
    [
        ("register_backward_step", AT - 1, WRAPPING[AT - 4], slice(0)),
        ("register_spike", AT - 2, 9999.9, slice(0)),
        ("register_spike", AT + 150, 99_999.99, slice(0)),
        ("register_spike", AT + 30, 5000, slice(AT - 30, AT + 30)),
        ("register_spike", AT - 31, 150_000, slice(AT - 30, AT + 30)),
    ],
)
def test_a_glitch_beside_a_rollover_costs_no_energy(code, at, value, gap):
    sent = without(WRAPPING, gap)
    sent[at] = value
    filled = register(sent, replace_suspect=False)
    assert sorted(codes(filled)) == sorted([code, "register_rollover"])
    assert np.flatnonzero(filled.status == Status.SUSPECT).tolist() == [at]
    assert np.nansum(filled.consumption) == pytest.approx(LOAD.sum())


def test_a_week_of_readings_in_another_unit_is_bridged():
    sent = DIAL.copy()
    sent[AT : AT + 7 * DAY] *= 1000
    assert np.nansum(register(sent).consumption) == pytest.approx(LOAD.sum())


def test_an_exchange_for_a_higher_dial_during_an_outage_is_not_billed():
    sent = without(DIAL, slice(AT - 100, AT))
    sent[AT:] += 3000
    filled = register(sent)
    assert "register_jump" in codes(filled)
    assert np.nansum(filled.consumption) == pytest.approx(LOAD.sum() - LOAD[AT - 101 : AT].sum())


def test_an_outage_that_holds_months_of_energy_is_pointed_out():
    sent = without(DIAL, slice(AT - 200, AT))
    sent[AT:] += 300
    assert codes(register(sent)) == ["register_surge"]


@pytest.mark.parametrize("load", [LOAD, solar()])
def test_a_count_that_starts_again_every_day_is_no_register(load):
    filled = register(load.reshape(-1, DAY).cumsum(axis=1).ravel())
    assert codes(filled) == ["wrong_kind"]
    assert np.isnan(filled.consumption).all()


def test_a_zero_every_midnight_is_no_daily_count():
    sent = DIAL.copy()
    sent[DAY:-1:DAY] = 0
    assert np.nansum(register(sent).consumption) == pytest.approx(LOAD.sum())


def test_a_register_that_froze_and_caught_up_gets_its_usual_shape():
    frozen = dial(office())
    frozen[300:500] = frozen[300]
    filled = register(frozen)
    assert (codes(filled), holds(filled)) == (["possible_catch_up"], [])
    assert_allclose(filled.consumption[1:], office(), rtol=0.25)


def test_a_register_that_stands_still_for_days_holds_the_bill():
    frozen = np.minimum(DIAL, DIAL[-4 * DAY])
    filled = register(without(frozen, slice(-10, None)))
    assert holds(filled) == ["register_standstill", "doubtful_level"]
    assert_array_equal(filled.values, frozen)
    replaced = register(frozen, replace_suspect=True)
    assert (holds(replaced), replaced.total["value"]) == ([], pytest.approx(LOAD.sum(), rel=0.05))
