"""Bring the payload of an older artifact to today's format."""

from dataclasses import asdict
from typing import Any

import numpy as np

from gridseer.project_cost.fit.totals import TotalErrors
from gridseer.project_cost.serve.history import History


def from_format_1(payload: dict[str, Any]) -> dict[str, Any]:
    """Single estimates and their bounds stay as they were. Totals are calibrated on the stored held-out errors."""
    history, predictor = History(**payload["history"]), payload["predictor"]
    totals = TotalErrors.fit(history.held_out_log_costs, history.held_out_spreads, history.errors)
    return payload | {
        "predictor": predictor | {"lattice": None, "log_cost_range": np.array(predictor["log_cost_range"])},
        "spread": payload["spread"] | {"tilt": None},
        "totals": asdict(totals),
        "ignored": [],
    }
