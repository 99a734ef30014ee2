"""Total a ledger: energy with bounds for the sum, maximum demand, tariff bands, and what holds the bill."""

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.error_codes import ABSURD
from gridseer.gaps.ledger import BandTotal, Demand, Ledger, Total
from gridseer.gaps.options import FillOptions
from gridseer.gaps.result import Flag, hold_bit, hold_codes
from gridseer.gaps.tariff import Tariff
from gridseer.timeline.calendars import day_types
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS

PART_EXPONENT = 0.75  # a share f of a gap has f to this power of the whole gap's error
GAP_CORRELATION = 0.02  # between the errors of different gaps, which share one fitted profile
MAX_SPLIT_SHARE = 0.25  # of the steps; with more of them across a band's edge, the bands are a guess
DIGITS = 12  # a sum of decimals carries rounding noise beyond these
NEWTON_ROUNDS = 4


def total_of(ledger: Ledger, options: FillOptions) -> Total:
    """Total any rows of one series. Only `level`, `tariff` and the holidays of `options` matter."""
    ledger = ledger if ledger.hours.all() else ledger.take(ledger.hours > 0)
    holds = np.bitwise_or.reduce(ledger.holds) if ledger.holds.size else hold_bit(Flag.NO_READINGS)
    shares = _band_shares(ledger, options.tariff, options) if options.tariff else {}
    if shares and np.mean(np.max(list(shares.values()), axis=0) < 1) > MAX_SPLIT_SHARE:
        holds |= hold_bit(Flag.STEP_SPANS_BANDS)
    whole = _band_total("", ledger, np.ones(len(ledger.hours)), options.level)
    total = Total(
        value=whole["value"],
        lower=whole["lower"],
        upper=whole["upper"],
        estimated_share=whole["estimated_share"],
        billable=not holds,
        holds=hold_codes(holds),
        demand=whole["demand"],
    )
    if options.tariff:
        total["bands"] = [
            _band_total(name, ledger.take(share > 0), share[share > 0], options.level) for name, share in shares.items()
        ]
    return total


def _band_shares(ledger: Ledger, tariff: Tariff, options: FillOptions) -> dict[str, FloatArray]:
    if not ledger.hours.size:
        return {}
    starts = ledger.starts.astype("datetime64[s]").astype(np.int64)
    ends = starts + np.rint(ledger.hours * HOUR_SECONDS).astype(np.int64)
    # A step of days ends at the same time on the clock, even if it is an hour longer or shorter.
    is_days = ends - starts >= DAY_SECONDS - HOUR_SECONDS
    ends[is_days] = (starts + np.rint((ends - starts) / DAY_SECONDS) * DAY_SECONDS)[is_days]
    dates = np.arange(starts.min() // DAY_SECONDS, ends.max() // DAY_SECONDS + 1)
    holiday = day_types(dates.astype("datetime64[D]"), options.country, options.holidays).holiday
    return tariff.shares(starts, ends, dates, holiday)


def _band_total(name: str, ledger: Ledger, shares: FloatArray, level: float) -> BandTotal:
    """`shares` says how much of each step counts."""
    energy = np.where(np.isnan(ledger.energy), 0, ledger.energy).clip(-ABSURD, ABSURD) * shares
    sizes = np.abs(energy)
    value, (below, above) = energy.sum(), _sum_errors(ledger, shares)
    if energy.min(initial=0) >= 0:
        below = min(below, energy[ledger.gap_share > 0].sum())
    return BandTotal(
        name=name,
        value=_tidy(value),
        lower=_tidy(value - below),
        upper=_tidy(value + above),
        estimated_share=float(sizes[ledger.estimated].sum() / sizes.sum() if sizes.any() else ledger.estimated.any()),
        demand=_demand(ledger, level),
    )


def _sum_errors(ledger: Ledger, shares: FloatArray) -> FloatArray:
    """Return the distance to each bound. Errors within a gap move together, and those of different gaps hardly do."""
    at = np.flatnonzero(ledger.gap_share > 0)
    if not at.size:
        return np.zeros(2)
    _, first, gap = np.unique(ledger.gap[at], return_index=True, return_inverse=True)
    part, below, above = (np.bincount(gap, c[at] * shares[at]) for c in (ledger.gap_share, ledger.below, ledger.above))
    left_out = np.maximum(1 - part, 0).round(6)
    # With its total known, a gap's part is wrong only as far as the rest is wrong the other way.
    of_whole = np.where(ledger.has_total[at[first]], np.sqrt(part * left_out), part**PART_EXPONENT)
    errors = np.stack([below, above]) / part * of_whole
    variance = (1 - GAP_CORRELATION) * (errors**2).sum(axis=1) + GAP_CORRELATION * errors.sum(axis=1) ** 2
    distances: FloatArray = np.sqrt(variance)
    return distances


def _demand(ledger: Ledger, level: float) -> Demand | None:
    """Fills are means and hide peaks, so each gap's highest step is estimated from the meter's trials instead."""
    power = ledger.energy.clip(-ABSURD, ABSURD) / ledger.hours
    if np.isnan(power).all():
        return None
    highest = int(np.nanargmax(power))
    quantiles = np.full(3, power[highest])
    in_gaps = np.flatnonzero(ledger.peak_scale > 0)
    if in_gaps.size:
        peaks, scales = (column[in_gaps] / ledger.hours[in_gaps] for column in (ledger.peak, ledger.peak_scale))
        chances = np.array([(1 - level) / 2, 0.5, (1 + level) / 2])
        quantiles = np.maximum(_highest_of(peaks, scales, chances), quantiles)
    lower, value, upper = quantiles
    is_measured = bool(value == power[highest] and not ledger.estimated[highest])
    at = str(ledger.starts[highest].astype("datetime64[s]")) if is_measured else None
    return Demand(value=_tidy(value), lower=_tidy(lower), upper=_tidy(upper), measured=is_measured, at=at)


def _highest_of(peaks: FloatArray, scales: FloatArray, chances: FloatArray) -> FloatArray:
    """Return the powers that no step exceeds with these chances, by Newton's method on the expected count."""
    scales = np.maximum(scales, 1e-12 * max(np.abs(peaks).max(), scales.max(), 1e-100))
    log_counts = np.log(-np.log(chances))
    powers: FloatArray = (peaks - np.outer(log_counts, scales)).max(axis=1)
    for _ in range(NEWTON_ROUNDS):
        counts = np.exp(np.minimum((peaks - powers[:, None]) / scales, log_counts[:, None])) + 1e-300
        count = counts.sum(axis=1)
        powers += (np.log(count) - log_counts) * count / (counts / scales).sum(axis=1)
    return np.sort(powers)


def _tidy(amount: float) -> float:
    return float(f"{amount:.{DIGITS}g}") + 0.0
