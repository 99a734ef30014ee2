"""The fill methods behind one interface: a load with NaN for unknown steps goes in, and guesses come out."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.gaps.methods.days import Days
from gridseer.gaps.methods.kriging import Kriging
from gridseer.gaps.methods.lowess import TunedLowess
from gridseer.gaps.methods.meter import Meter
from gridseer.gaps.methods.profiles import like_days, mixed_profiles, profile_basis, signed_root, similar_days, spread
from gridseer.gaps.options import MethodName
from gridseer.gaps.result import CodeArray, Method
from gridseer.timeline.runs import Runs
from gridseer.timeline.units import HOUR_SECONDS

VEE_LINE_SECONDS = 2 * HOUR_SECONDS
FEWEST_FOR_AUTO = 12
PERSISTENCE = 0.9  # the share of a deviation that kriging is assumed to carry to the next step


@dataclass(frozen=True)
class Filler:
    """Tuned on one meter. `guess` takes its load, perhaps with more hidden, and the steps to guess."""

    guess: Callable[[FloatArray, IntArray], FloatArray]  # gives a row for each method
    methods: list[Method | CodeArray]  # an array where a rule uses different methods for different gaps
    unbiased_row: int = 0  # a guess that is right on average, to measure the others' lean against


def make_filler(name: MethodName, load: FloatArray, meter: Meter, is_register: bool) -> Filler:
    """`load` is the meter's, normalised."""
    days = meter.days
    # A straight line between a register's readings is a constant load.
    line = constant if is_register else straight_line
    if name == "auto" and np.count_nonzero(~np.isnan(load)) >= FEWEST_FOR_AUTO:
        return _auto(load, days, meter.references)
    if name == "lowess":
        lowess = TunedLowess(load)
        return Filler(lambda hidden, at: lowess.predict(hidden, at)[None], [Method.LOWESS])
    if name == "like_day":
        return _like_day_rule(load, days, line, longest_line=0)
    if name == "vee":
        had_power_cut = days.fold(meter.power_cut.astype(float))[0].sum(axis=1) > 0
        return _like_day_rule(load, days, line, VEE_LINE_SECONDS // days.step_seconds + is_register, had_power_cut)
    return Filler(lambda hidden, at: line(hidden)[None, at], [Method.LINEAR])


def straight_line(load: FloatArray) -> FloatArray:
    known = np.flatnonzero(~np.isnan(load))
    return np.interp(np.arange(len(load)), known, load[known])


def constant(load: FloatArray) -> FloatArray:
    return np.where(np.isnan(load), np.nanmean(load), load)


def convex_weights(errors: FloatArray, ridge: float) -> FloatArray:
    """Return the weights, none negative and adding up to 1, that blend rows of errors to the least squared error."""
    products = errors @ errors.T
    sizes = np.diag(products)
    if sizes.min() <= 1e-12 * sizes.max():
        return np.array([float(row == sizes.argmin()) for row in range(len(errors))])
    root = np.linalg.cholesky(products / sizes.min() + ridge * np.eye(len(errors))).T
    weights: FloatArray = nnls(np.vstack([root, np.ones(len(errors))]), np.append(np.zeros(len(errors)), 1))[0]
    return weights / float(weights.sum())


def _like_day_rule(
    load: FloatArray,
    days: Days,
    line: Callable[[FloatArray], FloatArray],
    longest_line: int,
    skipped_rows: BoolArray | None = None,
) -> Filler:
    def from_like_days(hidden: FloatArray) -> FloatArray:
        gaps, filled = Runs.of(np.isnan(hidden)), like_days(hidden, days, skipped_rows)
        filled[gaps.where(gaps.lengths <= longest_line).members] = np.nan
        return filled

    def guess(hidden: FloatArray, at: IntArray) -> FloatArray:
        filled = from_like_days(hidden)
        return np.where(np.isnan(filled), line(hidden), filled)[None, at]

    return Filler(guess, [np.where(np.isnan(from_like_days(load)), Method.LINEAR, Method.LIKE_DAY).astype(np.uint8)])


def _auto(load: FloatArray, days: Days, references: FloatArray) -> Filler:
    basis, root = profile_basis(load, days), signed_root(load)
    level_mix, detail_mix = _profile_mixes(load, basis)
    mixes, root_mix = np.array([np.eye(len(basis))[0], level_mix, detail_mix]), (level_mix + detail_mix)[None] / 2
    own_profiles, own_root_profile = mixes @ basis, mixed_profiles(root, days, root_mix)[0]
    off_level, deviation = load - own_profiles[1:]
    scale = spread(off_level, days)
    kriging = Kriging.fit(np.array([deviation, off_level / scale, root - own_root_profile]), days.per_day)
    lean_on_references = _reference_model(load, days, references, detail_mix, deviation) if len(references) else None

    def guess(hidden: FloatArray, at: IntArray) -> FloatArray:
        root = signed_root(hidden)
        usual, level, profile = own_profiles if hidden is load else mixed_profiles(hidden, days, mixes)
        root_profile = own_root_profile if hidden is load else mixed_profiles(root, days, root_mix)[0]
        similar = similar_days(hidden, days) if days.per_day > 1 else level
        deviations = np.array([hidden - profile, (hidden - similar) / scale, root - root_profile])
        plain, scaled, rooted = kriging.fill(deviations, at)
        # On the scale of square roots, a kettle beside the gap counts for less.
        from_roots = _signed_square(root_profile[at] + rooted)
        lost_by_rooting = (level[at] + profile[at]) / 2 - _signed_square(root_profile[at])
        known = np.flatnonzero(~np.isnan(hidden))
        guesses = [
            np.interp(at, known, hidden[known]),
            usual[at] + np.interp(at, known, (hidden - usual)[known]),
            profile[at] + plain,
            from_roots,
            from_roots + lost_by_rooting,
            similar[at] + scale[at] * scaled,
        ]
        if lean_on_references:
            guesses.append(lean_on_references(hidden, profile, at))
        return np.array(guesses)

    methods = [Method.LINEAR, Method.PROFILE, *[Method.KRIGING] * 3, Method.SIMILAR_DAYS]
    if lean_on_references:
        return Filler(guess, [*methods, Method.REFERENCE], unbiased_row=len(methods))
    return Filler(guess, [*methods], unbiased_row=methods.index(Method.KRIGING))


def _signed_square(roots: FloatArray) -> FloatArray:
    return roots * np.abs(roots)


def _profile_mixes(load: FloatArray, basis: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the blend of profiles that best gives a step's load, and the one that best gives its change."""
    errors = basis - load
    changes = errors[:, 1:] - PERSISTENCE * errors[:, :-1]
    level_mix, paired = convex_weights(errors.compress(~np.isnan(load), axis=1), ridge=0.005), ~np.isnan(changes[0])
    if paired.sum() < FEWEST_FOR_AUTO:
        return level_mix, level_mix
    return level_mix, convex_weights(changes.compress(paired, axis=1), ridge=0.002)


def _reference_model(
    load: FloatArray, days: Days, references: FloatArray, mix: FloatArray, deviation: FloatArray
) -> Callable[[FloatArray, FloatArray, IntArray], FloatArray]:
    """Regress the meter's deviation from its profile on the references' deviations from theirs."""

    def deviations(hidden: FloatArray) -> FloatArray:
        rows = np.zeros_like(references)
        for row, reference in zip(rows, references, strict=True):
            # Built from the same days as the meter's, a reference's profile is wrong in the same way.
            alike = np.where(np.isnan(hidden), np.nan, reference)
            if not np.isnan(alike).all():
                row[:] = np.nan_to_num(reference - mixed_profiles(alike, days, mix[None])[0])
        return rows

    known, explaining = ~np.isnan(load), deviations(load)
    slopes = np.linalg.lstsq(explaining[:, known].T, deviation[known], rcond=1e-6)[0]
    kriging = Kriging.fit((deviation - slopes @ explaining)[None], days.per_day)

    def guess(hidden: FloatArray, profile: FloatArray, at: IntArray) -> FloatArray:
        expected: FloatArray = profile + slopes @ deviations(hidden)
        return expected[at] + kriging.fill((hidden - expected)[None], at).ravel()

    return guess
