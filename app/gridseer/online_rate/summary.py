"""Say in a few figures what a trained version is good for."""

from typing import Any

import numpy as np

from gridseer.findings import Finding
from gridseer.online_rate.daily.layout import DailyLayout
from gridseer.online_rate.daily.read import Fleet
from gridseer.online_rate.model import NO_SAME_DAY, RateModel
from gridseer.online_rate.rates import FULL
from gridseer.online_rate.records import Backtest, DataRecord, DroppedColumn, RateRecord, SameDayRecord
from gridseer.training import VersionFacts

MOST_PLOTTED_DAYS = 1_000
USUAL_LEVEL = 0.8


def data_record(layout: DailyLayout, fleet: Fleet, dropped: list[Finding]) -> DataRecord:
    panel = fleet.whole
    rates = panel.rates[:, 0]
    stretches = np.array_split(panel.rated_days, min(MOST_PLOTTED_DAYS, len(panel.rated_days)))
    lowest = np.array([days[rates[days].argmin()] for days in stretches])
    first_day, last_day = panel.iso_dates(panel.rated_days[[0, -1]])
    return DataRecord(
        first_day=first_day,
        last_day=last_day,
        days=len(panel.rated_days),
        scale=layout.scale,
        fleet_size=layout.size,
        districts=fleet.districts.names if fleet.districts else [],
        dropped=[DroppedColumn(column=one["column"], code=one["code"], reason=one["message"]) for one in dropped],
        dates=panel.iso_dates(lowest),
        rates=(100 * rates[lowest]).round(4).tolist(),
    )


def summarise(payload: dict[str, Any], record: RateRecord, fleet: Fleet, findings: list[Finding]) -> VersionFacts:
    model, backtest, same_day = RateModel(payload), record["backtest"], record["same_day"]
    districts = record["district_backtest"]
    serves = [f"forecast of day {day}" for day in range(1, model.horizon_days + 1)]
    if same_day:
        serves.append("same-day estimate")
    serves += [f"district {name}" for name in record["data"]["districts"] if districts]
    if payload["threshold"] is not None:
        serves.append("forecast against a remembered threshold")
    serves += [f"{name} known ahead" for name in sorted({c.column for c in model.layout.causes if c.known_ahead})]
    metrics = {"days": record["data"]["days"], "forecast": _forecast_metrics(backtest)}
    learned = backtest["learned_features"]
    if districts:
        metrics["district_forecast"] = _forecast_metrics(districts)
        learned = learned + districts["learned_features"]
    if same_day:
        metrics["same_day"] = _same_day_metrics(same_day)
    else:
        findings = [*findings, Finding(code="no_same_day_estimate", message=NO_SAME_DAY)]
    if not learned:
        findings = [*findings, Finding(code="learned_part_unused", message=backtest["note"])]
    estimated_from = [term.cause.column for term in model.same_day.model.terms] if model.same_day else []
    return VersionFacts(
        inputs=model.inputs,
        features=list(dict.fromkeys([*estimated_from, *learned])),
        target=model.layout.target,
        target_median=float(np.nanmedian(fleet.whole.rates) * FULL[model.layout.scale]),
        scale=model.layout.scale,
        serves=serves,
        # The first day ahead is in every version, so versions with different horizons can be compared.
        error=backtest["horizons"][0]["error"],
        error_margin=backtest["error_margin"],
        metrics=metrics,
        findings=findings,
    )


def _covered(record: Backtest | SameDayRecord) -> float:
    return next(one["covered"] for one in record["coverage"] if one["level"] == USUAL_LEVEL)


def _forecast_metrics(backtest: Backtest) -> dict[str, Any]:
    return {
        "mae_points": backtest["error"],
        "naive_mae_points": backtest["naive_errors"],
        "coverage": _covered(backtest),
        "learned_weights": [horizon["learned_weight"] for horizon in backtest["horizons"]],
    }


def _same_day_metrics(same_day: SameDayRecord) -> dict[str, Any]:
    ours, *baselines = same_day["scores"]
    return {
        "mae_points": ours["mae"],
        "weighted_mae_per_cent": ours["weighted_mae"],
        "mse": ours["mse"],
        "baseline_mae_points": {score["method"]: score["mae"] for score in baselines},
        "coverage": _covered(same_day),
    }
