"""Sum up a backtest for the version's record."""

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.flow.records import flow_record
from gridseer.intervals import LevelCoverage
from gridseer.online_rate.forecast.backtest import LEVELS, REMEMBERED_DAYS, Fitted, Walk
from gridseer.online_rate.forecast.forecaster import NO_FALLBACK
from gridseer.online_rate.forecast.judge import standard_error
from gridseer.online_rate.forecast.recent import INGREDIENTS, NAIVE_METHODS
from gridseer.online_rate.records import Backtest, DistrictScore, HorizonScore, OutageScore, PastForecast

MOST_LISTED_FORECASTS = 2_800
USUAL_LEVEL = LEVELS.index(0.8)


class _Scored:
    """The backtest's errors in points, origins × horizons, with NaN where the outcome is unknown."""

    def __init__(self, walk: Walk) -> None:
        days = walk.recent.days
        rows = (days >= max(walk.refits[1], days[-1] - REMEMBERED_DAYS)) & ~np.isnan(walk.actual).all(axis=1)
        self.recent, self.actual = walk.recent[rows], 100 * walk.actual[rows]
        self.value, *bounds = 100 * walk.quantiles[:, rows]
        self.lower, self.upper = np.split(np.array(bounds), 2)
        self.errors = np.abs(self.value - self.actual)
        self.anchor_errors = np.abs(100 * walk.anchor[rows] - self.actual)
        self.learned_errors = np.abs(100 * (walk.anchor + walk.corrections)[rows] - self.actual)
        self.naive_errors = np.abs(100 * self.recent.naive(self.actual.shape[1]).transpose(2, 0, 1) - self.actual)
        inside = (self.lower - 1e-4 <= self.actual) & (self.actual <= self.upper + 1e-4)
        self.covered = np.where(np.isnan(self.actual), np.nan, inside)


def backtest_record(walk: Walk, fitted: Fitted) -> Backtest:
    scored, of_districts = _Scored(walk), walk.panel is not walk.whole
    known = ~np.isnan(scored.actual)
    first, last = walk.panel.iso_dates(scored.recent.days[[0, -1]])
    chosen = [fitted.names[column] for column in fitted.learned.selected] if fitted.learned else []
    return Backtest(
        first_origin=first,
        last_origin=last,
        refits=walk.panel.iso_dates(np.array(walk.refits[1:])),
        horizons=[_horizon(scored, fitted, int(horizon)) for horizon in np.flatnonzero(known.any(axis=0))],
        error=_mean(scored.errors),
        error_margin=standard_error(scored.errors[known], scored.recent.days[np.nonzero(known)[0]]),
        naive_errors=dict(zip(NAIVE_METHODS, map(_mean, scored.naive_errors), strict=True)),
        coverage=[
            LevelCoverage(level=level, covered=_mean(c)) for level, c in zip(LEVELS, scored.covered, strict=True)
        ],
        note=_note(fitted.forecaster.verdicts.learned_weights),
        learned_features=chosen if fitted.forecaster.correction else [],
        outages=_outages(scored),
        learned=flow_record(fitted.learned, fitted.names) if fitted.learned else None,
        anchor_weights=dict(zip(INGREDIENTS, fitted.forecaster.blend.T.round(4).tolist(), strict=True)),
        forecasts=[] if of_districts else _past_forecasts(walk, scored),
        districts=_districts(walk, scored) if of_districts else [],
    )


def _horizon(scored: _Scored, fitted: Fitted, horizon: int) -> HorizonScore:
    verdicts = fitted.forecaster.verdicts
    weight, fallback = float(verdicts.learned_weights[horizon]), verdicts.fallbacks[horizon]
    return HorizonScore(
        horizon_days=horizon + 1,
        forecasts=int((~np.isnan(scored.actual[:, horizon])).sum()),
        error=_mean(scored.errors[:, horizon]),
        anchor_error=_mean(scored.anchor_errors[:, horizon]),
        learned_error=_mean(scored.learned_errors[:, horizon]),
        naive_errors=dict(zip(NAIVE_METHODS, map(_mean, scored.naive_errors[..., horizon]), strict=True)),
        coverage=_mean(scored.covered[USUAL_LEVEL, :, horizon]),
        learned_weight=weight,
        method=NAIVE_METHODS[fallback] if fallback != NO_FALLBACK else "anchor+learned" if weight else "anchor",
    )


def _note(weights: FloatArray) -> str:
    if not weights.any():
        return "Causes and the calendar did not clearly improve past forecasts, so they have no weight."
    if weights.all():
        return "Causes, the calendar or patterns in the rates improved past forecasts of every day ahead."
    days = ", ".join(str(horizon + 1) for horizon in np.flatnonzero(weights))
    return f"Causes, the calendar or patterns in the rates improved past forecasts of days {days} ahead only."


def _past_forecasts(walk: Walk, scored: _Scored) -> list[PastForecast]:
    origins = walk.panel.iso_dates(scored.recent.days)
    return [
        PastForecast(
            origin=origins[row],
            value=scored.value[row].round(4).tolist(),
            lower=scored.lower[USUAL_LEVEL, row].round(4).tolist(),
            upper=scored.upper[USUAL_LEVEL, row].round(4).tolist(),
            actual=[None if np.isnan(rate) else rate for rate in scored.actual[row].round(4).tolist()],
        )
        for row in range(len(origins))[-MOST_LISTED_FORECASTS // scored.actual.shape[1] :]
    ]


def _districts(walk: Walk, scored: _Scored) -> list[DistrictScore]:
    scores = []
    for series in np.unique(scored.recent.series):
        rows = scored.recent.series == series
        scores.append(
            DistrictScore(
                district=walk.panel.names[series],
                forecasts=int((~np.isnan(scored.actual[rows])).sum()),
                error=_mean(scored.errors[rows]),
                naive_error=min(map(_mean, scored.naive_errors[:, rows])),
                coverage=_mean(scored.covered[USUAL_LEVEL, rows]),
            )
        )
    return scores


def _outages(scored: _Scored) -> OutageScore | None:
    rows = scored.recent.shift < 0
    if not rows.any():
        return None
    return OutageScore(
        forecasts=int((~np.isnan(scored.actual[rows])).sum()),
        error=_mean(scored.errors[rows]),
        naive_error=min(map(_mean, scored.naive_errors[:, rows])),
        coverage=_mean(scored.covered[USUAL_LEVEL, rows]),
    )


def _mean(values: FloatArray) -> float:
    return round(float(np.nanmean(values)), 6)
