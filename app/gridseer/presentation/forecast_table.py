"""A forecast as one table, for a spreadsheet."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

WHOLE_FLEET = "(whole fleet)"


def forecast_table(answer: Mapping[str, Any]) -> pd.DataFrame:
    """A row for each day of the whole fleet, then of each district by rank."""
    rows = [
        {
            "district": outlook.get("district", WHOLE_FLEET),
            "rank": outlook.get("rank"),
            "date": day["date"],
            **day,
            "threshold": outlook.get("threshold"),
            "model": answer["model"],
            "version": answer["version"],
        }
        for outlook in (answer, *answer["districts"])
        for day in outlook["forecasts"]
    ]
    return pd.DataFrame(rows).dropna(axis="columns", how="all").rename(columns={"value": "forecast"})


def main_cause(district: Mapping[str, Any]) -> str:
    """Return the costliest cause that is the district's own. Its plain count of meters offline explains nothing."""
    own = (cause for cause in district["causes"] if cause["scope"] == "district" and cause["name"] != "offline")
    return next((cause["name"] for cause in own if cause["points_lost"] > 0), "")
