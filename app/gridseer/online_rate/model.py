"""A trained online-rate model, ready to answer from its stored payload."""

from datetime import date
from typing import Any

from gridseer.columns.rows import RawRows
from gridseer.errors import InvalidInput
from gridseer.online_rate.answers import Forecast, RatePredictions
from gridseer.online_rate.daily.layout import DailyLayout
from gridseer.online_rate.options import ForecastOptions, RatePredictOptions, Thresholds
from gridseer.online_rate.outlook.outlook import Outlooks
from gridseer.online_rate.outlook.serve import FleetForecaster
from gridseer.online_rate.rates import FULL
from gridseer.online_rate.same_day.predict import SameDayPredictor

NO_SAME_DAY = (
    "This model forecasts, but gives no same-day estimate: its training table had no cause that varies. "
    "Train it on a table with causes, such as the meters without signal."
)
_PREDICT_DEFAULTS, _FORECAST_DEFAULTS = RatePredictOptions(), ForecastOptions()


class RateModel:
    def __init__(self, payload: dict[str, Any]) -> None:
        self.layout = DailyLayout.from_dict(payload["layout"])
        self.same_day = SameDayPredictor(payload["same_day"], self.layout) if payload["same_day"] else None
        full = FULL[self.layout.scale]
        districts = Outlooks(payload["districts"], full, "district") if payload["districts"] else None
        self.threshold: Thresholds | None = payload["threshold"]
        whole = Outlooks(payload["fleet"], full, "fleet")
        self._forecaster = FleetForecaster(self.layout, whole, districts, self.threshold)
        self.horizon_days = self._forecaster.horizon_days

    @property
    def inputs(self) -> list[str]:
        """The columns that `predict` or `forecast` needs, beside the rate."""
        for_same_day = self.same_day.inputs if self.same_day else []
        return sorted({self.layout.date, *for_same_day, *self._forecaster.inputs})

    def predict(self, rows: RawRows, options: RatePredictOptions = _PREDICT_DEFAULTS) -> RatePredictions:
        """Estimate each row's rate from that day's own figures."""
        if not self.same_day:
            raise InvalidInput(NO_SAME_DAY, "no_same_day_estimate")
        return self.same_day.predict(rows, options.level)

    def forecast(
        self, history: RawRows | None = None, options: ForecastOptions = _FORECAST_DEFAULTS, today: date | None = None
    ) -> Forecast:
        """Look ahead from the last day of `history`, or of the training table. `today` shows if that is long past."""
        return self._forecaster.forecast(history, options, today)
