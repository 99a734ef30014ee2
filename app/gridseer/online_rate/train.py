"""Train one online-rate model: the same-day estimate, the fleet's forecast and the districts'."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gridseer.columns.table import Table
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.online_rate.daily.causes import forecast_causes, rate_slopes, usable_causes
from gridseer.online_rate.daily.layout import DailyLayout
from gridseer.online_rate.daily.panel import Panel
from gridseer.online_rate.daily.read import Fleet, read_fleet
from gridseer.online_rate.daily.roles import find_layout
from gridseer.online_rate.forecast.backtest import REFITS_AFTER_DAYS, WARM_UP_DAYS, walk_forward
from gridseer.online_rate.forecast.record import backtest_record
from gridseer.online_rate.options import RateOptions
from gridseer.online_rate.outlook.history import KEPT_DAYS
from gridseer.online_rate.outlook.ranking import thresholds_by_name
from gridseer.online_rate.recipes import recipe_for
from gridseer.online_rate.records import Backtest, RateRecord
from gridseer.online_rate.same_day.record import same_day_record
from gridseer.online_rate.same_day.train import train_same_day
from gridseer.online_rate.summary import data_record, summarise
from gridseer.training import Progress, Trained

FEWEST_DAYS = 60
FEWEST_FOLLOWED_DAYS = 2  # between two refits


def check(table: Table, options: RateOptions) -> None:
    """Raise whatever `train` would raise for this table, without fitting anything."""
    _read(table, options)


def train(table: Table, options: RateOptions, progress: Progress) -> Trained:
    progress("cleaning", 0.0)
    layout, fleet = _read(table, options)
    days = fleet.districts if layout.group and fleet.districts else fleet.whole
    recipe = recipe_for(options)
    dropped = usable_causes(days)[1]
    same_day = train_same_day(days, layout.group, recipe, _stage(progress, "tuning", 0.02, 0.3))
    districts = fleet.districts if fleet.districts and _shortfall(fleet.districts, options) is None else None
    middle = 0.6 if districts else 0.95
    whole, backtest = _train_forecast(fleet.whole, fleet, options, _stage(progress, "backtesting", 0.3, middle))
    by_district, district_backtest = (
        _train_forecast(districts, fleet, options, _stage(progress, "backtesting districts", middle, 0.95))
        if districts
        else (None, None)
    )
    progress("scoring", 0.95)
    record = RateRecord(
        data=data_record(layout, fleet, dropped),
        same_day=same_day_record(same_day, days, layout, recipe) if same_day else None,
        backtest=backtest,
        district_backtest=district_backtest,
    )
    inputs = record["same_day"]["inputs"] if record["same_day"] else []
    payload = {
        "layout": layout.to_dict(),
        "same_day": {"model": same_day.model.to_dict(), "inputs": inputs} if same_day else None,
        "threshold": options.threshold,
        "fleet": whole,
        "districts": by_district,
    }
    return Trained(payload, summarise(payload, record, fleet, fleet.findings + dropped), dict(record))


def _read(table: Table, options: RateOptions) -> tuple[DailyLayout, Fleet]:
    layout, findings = find_layout(table, options)
    fleet = read_fleet(table, layout, options.keep_totals)
    if shortfall := _shortfall(fleet.whole, options):
        raise shortfall
    thresholds_by_name(options.threshold, fleet.districts.names if fleet.districts else [])
    rates = (fleet.districts if layout.group and fleet.districts else fleet.whole).rates
    if np.nanmin(rates) == np.nanmax(rates):
        raise InvalidInput(
            f"Column {layout.target!r} is the same on every day, so there is nothing to learn. Check that `target` "
            "names the rate, or send a longer period.",
            "constant_target",
            fields=["target"],
        )
    if fleet.districts and (shortfall := _shortfall(fleet.districts, options)):
        findings.append(Finding(code="no_district_forecast", message=f"No district is forecast. {shortfall.detail}"))
    if layout.group and not layout.size:
        message = "No column counts the meters, so the fleet's rate is the districts' plain mean. Set `fleet_size`."
        findings.append(Finding(code="unweighted_districts", message=message, fields=["fleet_size"]))
    return layout, Fleet(fleet.whole, fleet.districts, findings + fleet.findings)


def _shortfall(panel: Panel, options: RateOptions) -> InvalidInput | None:
    needed = max(FEWEST_DAYS, REFITS_AFTER_DAYS[1] + options.horizon_days * 3 // 2)
    if len(panel.rated_days) < needed:
        return InvalidInput(
            f"The table has too few days with a rate: {len(panel.rated_days)}, where a forecast of "
            f"{options.horizon_days} days needs {needed}. Send a longer period; 120 days are always enough.",
            "too_few_days",
        )
    rated = ~np.isnan(panel.rates)
    followed = np.flatnonzero((rated[:-1] & rated[1:]).any(axis=1))
    stages = panel.rated_days[[WARM_UP_DAYS, *(count - 1 for count in REFITS_AFTER_DAYS[:2]), -1]]
    if np.histogram(followed, stages)[0].min() < FEWEST_FOLLOWED_DAYS:
        return InvalidInput(
            "Too few days of the table are followed by the next day, so it can't teach a daily forecast. Send a row "
            "for each day, and leave out a sparse start.",
            "not_daily",
        )
    return None


def _stage(progress: Progress, name: str, start: float, stop: float) -> Callable[[float], None]:
    return lambda share: progress(name, start + share * (stop - start))


def _train_forecast(
    panel: Panel, fleet: Fleet, options: RateOptions, progress: Callable[[float], None]
) -> tuple[dict[str, Any], Backtest]:
    walk, fitted = walk_forward(panel, fleet.whole, options, progress)
    panel = forecast_causes(panel, fleet.whole, len(panel.rates))
    stored = {
        "forecaster": fitted.forecaster.to_dict(),
        "slopes": rate_slopes(panel),
        "last_days": panel.between(len(panel.rates) - KEPT_DAYS, len(panel.rates)).to_dict(),
    }
    return stored, backtest_record(walk, fitted)
