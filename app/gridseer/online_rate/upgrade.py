"""Bring the payload of an online-rate version from an earlier artifact format up to today's."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from gridseer.online_rate.forecast.shift_habits import USUAL_HABITS

Stored = dict[str, Any]

# Format 1 saved these parts by position, in this order.
CAUSE = ("column", "kind", "level")
TREND = ("numerator", "denominator", "least_denominator")
VERDICTS = ("learned_weights", "fallbacks")
SPREAD = ("runs", "weights", "class_edges", "typical_volatility")


def from_format_1(payload: Stored) -> Stored:
    return {
        **payload,
        "threshold": None,
        "same_day": payload["same_day"] and _same_day(payload["same_day"]),
        "fleet": _forecast(payload["fleet"]),
        "districts": payload["districts"] and _forecast(payload["districts"]),
    }


def _same_day(stored: Stored) -> Stored:
    model = stored["model"]
    terms = [{"cause": _named(CAUSE, cause), "per_size": per_size} for cause, per_size in model["terms"]]
    trend = model["trend"] and {**_named(TREND, model["trend"]), "slope_doubts": np.zeros(len(terms))}
    return {**stored, "model": {**model, "terms": terms, "trend": trend, "guide": None}}


def _forecast(stored: Stored) -> Stored:
    forecaster = stored["forecaster"]
    return {
        **stored,
        "last_days": _with_named_causes(stored["last_days"]),
        "forecaster": {
            **forecaster,
            "correction": forecaster["correction"] and _with_named_causes(forecaster["correction"]),
            "verdicts": _named(VERDICTS, forecaster["verdicts"]),
            "spread": {**_named(SPREAD, forecaster["spread"]), "habits": asdict(USUAL_HABITS)},
        },
    }


def _with_named_causes(stored: Stored) -> Stored:
    return {**stored, "causes": [_named(CAUSE, cause) for cause in stored["causes"]]}


def _named(names: Sequence[str], values: Sequence[Any]) -> Stored:
    return dict(zip(names, values, strict=True))
