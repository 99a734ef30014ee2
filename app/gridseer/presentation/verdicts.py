"""How good a version is, in words: it opens the report, and is the `verdict` of the version's summary."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from gridseer.presentation.figures import SPACE, percent, points, share
from gridseer.presentation.words import method_name
from gridseer.project_cost.serve.cautions import TOO_WIDE_RATIO

if TYPE_CHECKING:
    from gridseer.intervals import LevelCoverage
    from gridseer.online_rate.records import Backtest, RateRecord
    from gridseer.project_cost.record import CostRecord
    from gridseer.training import Task

# Errors within this share of each other count as level.
LEVEL_MARGIN = 0.05
USUAL_LEVEL = 0.8
# 80 % bounds that held less often than this get a warning.
LEAST_COVERAGE = 0.72
FEW_PROJECTS = 50

Tone = Literal["good", "warn", "bad"]


class Judgement(NamedTuple):
    tone: Tone
    headline: str
    tiles: list[tuple[str, str]]  # a figure, and what it is
    watch: list[str]

    @property
    def text(self) -> str:
        unsaid = self.tiles[1:] if self.tiles[0][0] in self.headline else self.tiles
        evidence = "; ".join(f"{figure} {meaning}" for figure, meaning in unsaid)
        return " ".join([self.headline, f"In tests: {evidence}.", *self.watch])


def verdict_on(task: Task, record: Any) -> Judgement:
    return cost_verdict(record) if task == "project-cost" else rate_verdict(record)


def cost_verdict(record: CostRecord) -> Judgement:
    measured = record["scores"]
    own, *others = measured["scores"]
    rival = min(others, key=lambda score: score["log_error"])
    lower, upper = measured["usual_lower_percent"], measured["usual_upper_percent"]
    tone, comparison = _compare(own["log_error"], rival["log_error"])
    headline = f"Estimates are typically off by {percent(own['error_percent'])}, {comparison} the best standard method."
    if 100 + upper > TOO_WIDE_RATIO * (100 + lower):
        tone, headline = "warn", f"{headline} That is a rough guide only."
    if not measured["predicts"]:
        tone, headline = "bad", "Don't rely on this model: it does little or no better than guessing the median cost."
    tiles = [
        (percent(own["error_percent"]), "typical error on projects that it had not seen"),
        (percent(rival["error_percent"]), f"for the best other method ({_named(rival['model'])})"),
        (f"{lower:+.0f} to {upper:+.0f}{SPACE}%".replace("-", "−"), "around a usual estimate holds 8 costs in 10"),
        (share(usual_coverage(measured["coverage"])), f"of costs fell inside their {share(USUAL_LEVEL)} bounds"),
    ]
    watch = _coverage_warning("The bounds", measured["coverage"])
    if measured["projects"] < FEW_PROJECTS:
        watch.append(f"With only {measured['projects']} projects, these figures are themselves uncertain.")
    if (latest := measured["latest"]) and latest["widening"] > 1:
        watch.append("The latest projects were harder to estimate from earlier ones. Retrain as new ones finish.")
    if record["price_year"] == "unadjusted":
        watch.append("Costs were taken as they stand. If they are in the money of different years, add a price index.")
    return Judgement(tone, headline, tiles, watch)


def rate_verdict(record: RateRecord) -> Judgement:
    backtest, districts, same_day = record["backtest"], record["district_backtest"], record["same_day"]
    method, naive_error = _best_naive(backtest)
    tone, comparison = _compare(backtest["error"], naive_error)
    headline = f"Forecasts miss by {points(backtest['error'])} points on average, {comparison} the best rule of thumb."
    tiles = [
        (points(backtest["error"]), "points of mean error in the fleet's forecast"),
        (points(naive_error), f"points for the best rule of thumb ({_named(method)})"),
        (share(usual_coverage(backtest["coverage"])), f"of days fell inside their {share(USUAL_LEVEL)} bounds"),
    ]
    watch = _coverage_warning("The forecast's bounds", backtest["coverage"])
    if districts:
        watch += _coverage_warning("The districts' bounds", districts["coverage"])
        watch += _rival_warning("the districts' forecasts", districts["error"], *_best_naive(districts))
    if same_day:
        own, *others = same_day["scores"]
        rival = min(others, key=lambda score: score["mae"])
        tiles.append((points(own["mae"]), "points of mean error in the same-day estimate"))
        watch += _coverage_warning("The same-day estimate's bounds", same_day["coverage"])
        watch += _rival_warning("the same-day estimate", own["mae"], rival["method"], rival["mae"])
    watch.append("A sudden outage can't be forecast unless a column warns of it, and may fall far below the bounds.")
    return Judgement(tone, headline, tiles, watch)


def usual_coverage(levels: Sequence[LevelCoverage]) -> float:
    return next(one["covered"] for one in levels if one["level"] == USUAL_LEVEL)


def _named(method: str) -> str:
    name = method_name(method)
    return name[0].lower() + name[1:]


def _best_naive(backtest: Backtest) -> tuple[str, float]:
    return min(backtest["naive_errors"].items(), key=lambda item: item[1])


def _compare(error: float, rival_error: float) -> tuple[Tone, str]:
    # Rounding keeps two errors that are nil but for floating point from being told apart.
    error, rival_error = round(error, 4), round(rival_error, 4)
    if error < (1 - LEVEL_MARGIN) * rival_error:
        return "good", "better than"
    return ("warn", "worse than") if error > (1 + LEVEL_MARGIN) * rival_error else ("good", "about level with")


def _rival_warning(subject: str, error: float, method: str, rival_error: float) -> list[str]:
    if _compare(error, rival_error)[0] == "good":
        return []
    return [
        f"{method_name(method)} beat {subject}, with {points(rival_error)} points of error against {points(error)}."
    ]


def _coverage_warning(subject: str, levels: Sequence[LevelCoverage]) -> list[str]:
    covered = usual_coverage(levels)
    if covered >= LEAST_COVERAGE:
        return []
    return [f"{subject} were too narrow: they held {share(covered)} of the time, not {share(USUAL_LEVEL)}."]
