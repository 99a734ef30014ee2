import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gridseer.errors import InvalidInput
from gridseer.gaps.facts import ChannelFacts, FactsByMeter
from tests.gaps.meters import (
    DAY,
    changed,
    codes,
    dial,
    fill,
    holds,
    household,
    moment,
    office,
    readings,
    scaled,
    span,
    without,
)

LOAD = office()
DIAL = dial(LOAD)


def test_a_dated_multiplier_is_applied_and_lifts_the_hold():
    sent = without(changed(LOAD, slice(900, None), (LOAD[900:] * 1000).round()), 1000)
    filled = fill(sent, facts={"multipliers": [{"start": moment(900), "value": 0.001}]})
    assert (codes(filled), holds(filled)) == ([], [])
    assert_array_equal(without(filled.values, 1000), without(LOAD, 1000))
    assert_array_equal(filled.original, sent)


def test_an_error_code_is_known_through_a_multiplier():
    assert codes(fill(changed(LOAD, 5, 9999), facts={"multipliers": [{"value": 40}]})) == ["error_code"]


def test_a_registers_multiplier_scales_its_consumption_and_not_its_dial():
    sent = 100 + np.r_[0, np.cumsum(scaled(LOAD, slice(900, None), 1 / 40))]
    facts = {"multipliers": [{"start": moment(900), "value": 40}]}
    filled = fill(without(sent, slice(880, 930), slice(-20, None)), "register", facts)
    assert holds(filled) == []
    assert filled.values == pytest.approx(sent, rel=0.002)
    assert filled.consumption[1:] == pytest.approx(LOAD, rel=0.25)
    assert filled.total["lower"] < LOAD.sum() < filled.total["upper"] + 2
    with pytest.raises(InvalidInput, match="above 0"):
        fill(sent, "register", {"multipliers": [{"value": -1}]})


@pytest.mark.parametrize(("applied", "factor", "held"), [(None, 1, True), (True, 1, False), (False, 40, False)])
def test_a_files_multiplier_holds_the_bill_until_the_caller_says(applied, factor, held):
    filled = fill(readings(LOAD, multiplier=40), multiplier_applied=applied)
    assert filled.total["value"] == pytest.approx(factor * LOAD.sum())
    assert holds(filled) == codes(filled) == (["multiplier_unconfirmed"] if held else [])


@pytest.mark.parametrize(("kind", "most"), [("interval", 26), ("power", 13)])
def test_a_value_over_the_maximum_is_replaced(kind, most):
    filled = fill(changed(LOAD, 700, 13.5), kind, {"max_power": most})
    assert (codes(filled), holds(filled), filled.fills[0]["original"]) == (["over_maximum"], [], [13.5])


def test_a_register_cannot_rise_faster_than_the_maximum():
    filled = fill(dial(changed(LOAD, 700, 14)), "register", {"max_power": 26})
    assert holds(filled) == ["register_jump"]
    assert filled.total["value"] == pytest.approx(LOAD.sum() - LOAD[700])


@pytest.mark.parametrize("gap", [slice(0), slice(680, 730)])
@pytest.mark.parametrize("opening", [0, 90_000])
def test_consumption_counts_on_across_a_declared_exchange(gap, opening):
    sent = changed(DIAL, slice(700, None), (DIAL[700:] - DIAL[700] + opening).round(3))
    facts = {"exchanges": [{"at": moment(700), "closing": DIAL[700], "opening": opening}]}
    filled = fill(without(sent, gap), "register", facts)
    assert (codes(filled), holds(filled)) == ([], [])
    assert filled.consumption[1:701].sum() == pytest.approx(LOAD[:700].sum())
    assert filled.total["value"] == pytest.approx(LOAD.sum())
    assert filled.values == pytest.approx(sent, abs=5)


@pytest.mark.parametrize(("facts", "capacity"), [({"dial_digits": 5}, 1e5), ({}, np.inf)])
def test_fills_at_the_end_wrap_with_a_dial_of_known_size(facts, capacity):
    true = DIAL - DIAL[-10] + 100_000.5
    filled = fill(without(true, slice(-20, None)), "register", facts)
    assert filled.values[-1] == pytest.approx(true[-1] % capacity, abs=4)
    assert filled.total["value"] == pytest.approx(LOAD.sum(), abs=4)


def test_a_dial_that_has_wrapped_before_wraps_again():
    filled = fill(without((DIAL - DIAL[-10] + 0.5) % 1000, slice(-20, None)), "register")
    assert 0 < filled.values[-1] < 30


def test_stated_digits_tell_an_exchange_from_a_rollover():
    sent = (DIAL - DIAL[700] + 0.01).round(3) % 100_000
    assert holds(fill(sent, "register", {"dial_digits": 5})) == []
    assert holds(fill(sent, "register", {"dial_digits": 6})) == ["meter_exchange"]


@pytest.mark.parametrize("replace", [None, True])
def test_zeros_in_a_power_cut_are_real_and_its_gaps_get_no_energy(replace):
    sent = without(changed(LOAD, slice(700, 760), 0), slice(740, 770))
    filled = fill(sent, facts={"power_cuts": [span(700, 760)]}, replace_suspect=replace)
    assert (codes(filled), holds(filled)) == (["power_cut"], [])
    assert not filled.values[700:760].any()
    assert filled.values[760:770] == pytest.approx(LOAD[760:770], rel=0.2)


def test_a_registers_known_total_stays_out_of_a_power_cut():
    load = changed(LOAD, slice(700, 720), 0)
    filled = fill(without(dial(load), slice(690, 730)), "register", {"power_cuts": [span(700, 720)]})
    assert filled.consumption[1:] == pytest.approx(load, rel=0.2)


@pytest.mark.parametrize("replace", [None, True])
@pytest.mark.parametrize("read_days", [0, 4])
def test_a_vacant_houses_gap_is_filled_at_its_own_level(read_days, replace):
    first = 20 * DAY
    sent = without(changed(household(), slice(first, None), 0.05), slice(first + read_days * DAY, None))
    filled = fill(sent, facts={"vacancies": [span(first)]}, replace_suspect=replace)
    assert holds(filled) == []
    assert filled.values[first:] == pytest.approx(0.05, rel=0.1)


def test_a_vacancy_excuses_no_error_code():
    filled = fill(changed(household(), 1000, 9999), facts={"vacancies": [span(900)]})
    assert filled.values[1000] < 1


@pytest.mark.parametrize("new", [0, 400, 9999, LOAD[1000:1200] * 40])
def test_accepted_readings_are_neither_replaced_nor_doubted(new):
    sent = changed(LOAD, slice(1000, 1200), new)
    filled = fill(sent, facts={"accepted": [span(1000, 1200)]}, replace_suspect=True)
    assert (codes(filled), holds(filled), filled.shares["measured"]) == ([], [], 1)


def test_a_channels_facts_add_to_its_meters():
    facts = FactsByMeter(
        [
            ChannelFacts(meter_id="A", channel="export", max_power=4, vacancies=[span(5, 9)]),
            ChannelFacts(meter_id="A", max_power=20, dial_digits=5, vacancies=[span(1, 2)]),
        ]
    )
    export, other = facts.of("A", "export"), facts.of("A", "import")
    assert (export.max_power, export.dial_digits, len(export.vacancies)) == (4, 5, 2)
    assert (other.max_power, len(other.vacancies), facts.of("B", "").max_power) == (20, 1, None)
