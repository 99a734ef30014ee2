"""Pick out, among many meters at once, those whose newest readings need no closer look.

Each test is a stricter and cheaper form of one in the full screen. A false alarm only costs that screen.
"""

import numpy as np

from gridseer.arrays import BoolArray, FloatArray
from gridseer.error_codes import ABSURD, LONG_CODE_RATIO
from gridseer.gaps.screen import levels, repeats, spikes
from gridseer.gaps.screen.day_levels import FEWEST_READINGS, FEWEST_USUAL_DAYS, base_and_top, common_shift, median
from gridseer.readings import Kind
from gridseer.timeline.units import DAY_SECONDS

CAUTION = 0.85  # the share of a threshold at which a meter is passed on
USUAL_EXPORT_SHARE = 0.02


def ordinary(values: FloatArray, new_steps: int, kind: Kind, step_seconds: int) -> BoolArray:
    """Say of each row whether its last `new_steps` are complete and like the weeks before. They end at midnight."""
    load = np.diff(values.clip(-ABSURD, ABSURD)) if kind == "register" else values
    per_day, rest = divmod(DAY_SECONDS, step_seconds)
    new_days = -(-new_steps // max(per_day, 1))
    if rest or not new_steps or load.shape[1] < (FEWEST_USUAL_DAYS + new_days) * per_day:
        return np.zeros(len(values), bool)
    days = load[:, load.shape[1] % per_day :].reshape(len(load), -1, per_day)
    is_complete = ~np.isnan(load[:, -new_steps:]).any(axis=1)
    has_history = (~np.isnan(days[:, :-new_days])).sum(axis=(1, 2)) >= FEWEST_USUAL_DAYS * per_day
    is_ordinary: BoolArray = is_complete & has_history & _signs_are_usual(days, new_days, kind)
    is_ordinary &= _has_no_spike(np.abs(load), new_steps) & _has_no_new_run(days, new_days, step_seconds)
    return is_ordinary & _levels_are_usual(np.abs(days), new_days)


def _signs_are_usual(days: FloatArray, new_days: int, kind: Kind) -> BoolArray:
    """A new negative reading is usual only at a time of day when the meter often has one."""
    exports = np.zeros_like(days[:, 0]) if kind == "register" else (days[:, :-new_days] < 0).mean(axis=1)
    first_week = days[:, :FEWEST_USUAL_DAYS]
    is_new = (days[:, -new_days:] < 0).any(axis=1) & ((exports < USUAL_EXPORT_SHARE) | ~(first_week < 0).any(axis=1))
    is_new |= (days[:, -new_days:] > 0).any(axis=1) & (first_week < 0).all(axis=1)
    return np.asarray(~is_new.any(axis=1))


def _has_no_spike(sizes: FloatArray, new_steps: int) -> BoolArray:
    ordered, count = np.fmax(sizes, 0), sizes.shape[1]
    np.minimum(ordered, ABSURD, out=ordered).sort()
    middle = ordered[np.arange(len(sizes)), count - 1 - (ordered > 0).sum(axis=1) // 2]
    top = ordered[:, -max(spikes.FEWEST_TOP, int(spikes.TOP_SHARE * count)) - 1 :]
    stands_out = spikes.excesses(top, middle[:, None]) > CAUTION * spikes.SPIKE_EXCESS
    lowest_spike = np.where(stands_out, top[:, 1:], np.inf).min(axis=1)
    earlier = np.fmax.reduce(sizes[:, :-new_steps], axis=1)
    newest = sizes[:, -new_steps:].max(axis=1)
    return np.asarray((newest < lowest_spike) & (newest <= min(spikes.CATCH_UP_RATIO, LONG_CODE_RATIO) * earlier))


def _has_no_new_run(days: FloatArray, new_days: int, step_seconds: int) -> BoolArray:
    """A repeated value is usual where the first two weeks often had it at that time of day."""
    recent, early = days[:, -new_days - repeats.SHORTEST_STUCK_STEPS :], days[:, : 2 * FEWEST_USUAL_DAYS]
    steps = recent.reshape(len(days), -1)
    window = max(repeats.SHORTEST_ZEROS_STEPS, repeats.SHORTEST_STUCK_SECONDS // step_seconds) - 1
    repeated = np.cumsum(np.diff(steps, prepend=np.nan) == 0, axis=1)
    ends_run = (repeated[:, window:] - repeated[:, :-window] == window)[:, -new_days * days.shape[2] :]
    meter, step = np.nonzero(ends_run)
    value, time_of_day = days[:, -new_days:].reshape(len(days), -1)[meter, step], step % days.shape[2]
    is_rare = (early[meter, :, time_of_day] != value[:, None]).mean(axis=1) >= CAUTION * repeats.NEARLY_ALWAYS
    return ~np.isin(np.arange(len(days)), meter[is_rare])


def _levels_are_usual(sizes: FloatArray, new_days: int) -> BoolArray:
    """No day may look like a change of scale, and the new ones must be like both the first weeks and the last."""
    day_levels, counts = base_and_top(np.where(sizes > 0, sizes, np.nan))
    day_levels = np.log(np.where(counts >= min(FEWEST_READINGS, sizes.shape[2]), day_levels, np.nan))
    is_usual = np.ones(len(sizes), bool)
    for compared in (day_levels[..., :FEWEST_USUAL_DAYS], day_levels):
        middle = (~np.isnan(compared)).sum(axis=2, keepdims=True) // 2
        usual = np.take_along_axis(np.sort(compared), middle, axis=2)
        shifts = np.nan_to_num(day_levels - usual)
        is_usual &= (common_shift(shifts) < levels.SCALE_COMMON).all(axis=1)
        # A shift is marked only once it has lasted some days.
        recent = shifts[..., -new_days - levels.SHORTEST_SHIFT_DAYS + 1 :]
        scatter = median(np.abs(np.diff(shifts.mean(axis=0)))) / 2  # from day to day, so that no shift adds to it
        least = np.clip(levels.STEADY_SCATTERS * scatter, levels.STEADY_SHIFT_COMMON, levels.SHIFT_COMMON)[:, None]
        is_shifted = common_shift(recent) >= CAUTION * least
        is_shifted |= np.abs(recent.mean(axis=0)) >= CAUTION * levels.LARGE_SHIFT
        is_usual &= is_shifted.sum(axis=1) < levels.SHORTEST_SHIFT_DAYS - 1
        is_usual &= (recent[1, :, -new_days:] < levels.SCALE_SHIFT).all(axis=1)
        on_standby = day_levels[1] < np.minimum(
            usual[0] + levels.STANDBY_ABOVE_BASE, usual[1] - levels.STANDBY_BELOW_TOP
        )
        is_usual &= ~on_standby[:, -FEWEST_USUAL_DAYS:].all(axis=1)
    return is_usual
