"""What a page draws of a forecast."""

from collections.abc import Mapping
from typing import Any

from gridseer.presentation.forecast_table import main_cause

DISTRICTS_DRAWN = 2


def drawn(answer: Mapping[str, Any], full_rate: float, district: str) -> dict[str, Any]:
    """Plot the fleet, and the chosen district or else the first by rank."""
    from gridseer.reports.forecast_plot import forecast_plot

    districts = answer.get("districts", [])
    chosen = [one for one in districts if one["district"] == district] or districts[:DISTRICTS_DRAWN]
    return {
        "plot": forecast_plot(answer, full_rate),
        "district_plots": {one["district"]: forecast_plot(one, full_rate) for one in chosen},
        "main_causes": [main_cause(one) for one in districts],
    }
