"""Published steps as an array of records, and the ways to make them."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.fleets.layers.columns import LEDGER, RESULT_FIELDS, STEP
from gridseer.gaps.ledger import Ledger
from gridseer.gaps.result import FilledSeries, Status
from gridseer.gaps.screen.declared import without_float_noise
from gridseer.readings import Kind
from gridseer.timeline.axis import Axis
from gridseer.timeline.units import HOUR_SECONDS

Steps = NDArray[Any]  # of STEP

_AMOUNTS = ("value", "lower", "upper", "original", "consumption", "energy")
_COMPARED = [*RESULT_FIELDS, "energy", "estimated", "holds", "in_service", "decision"]


def blank_steps(instants: IntArray) -> Steps:
    """Return steps that are not in service."""
    steps = np.zeros(instants.shape, STEP)
    steps["instant"], steps["status"] = instants, Status.MISSING
    for name in _AMOUNTS:
        steps[name] = np.nan
    return steps


def filled_steps(instants: IntArray, filled: FilledSeries) -> Steps:
    steps = blank_steps(instants)
    for name in RESULT_FIELDS:
        if (column := getattr(filled, "values" if name == "value" else name)) is not None:
            steps[name] = column
    for name, column in vars(filled.ledger).items():
        steps[name] = column.astype(LEDGER[name])
    steps["in_service"] = True
    return steps


def measured_steps(axis: Axis, first: int, values: FloatArray, kind: Kind) -> Steps:
    """Return the steps from `first` on of several series in which nothing is amiss. `values` has all their steps."""
    new = values[:, first:]
    steps = blank_steps(np.broadcast_to(axis.instants[first:], new.shape))
    # A register's reading ends its step.
    edges = axis.edges[first - 1 : -1] if kind == "register" else axis.edges[first:]
    steps["starts"], steps["hours"] = edges[:-1] + axis.clock.offsets(edges[:-1]), np.diff(edges) / HOUR_SECONDS
    steps["value"], steps["original"], steps["status"], steps["in_service"] = new, new, Status.MEASURED, True
    if kind == "register":
        steps["consumption"] = steps["energy"] = _rises(values[:, first - 1 :])
    else:
        steps["energy"] = new * steps["hours"] if kind == "power" else new
    return steps


def _rises(dials: FloatArray) -> FloatArray:
    return np.array([without_float_noise(np.diff(dial), float(np.abs(dial).max())) for dial in dials])


def stored_steps(rows: pd.DataFrame) -> Steps:
    steps = np.zeros(len(rows), STEP)
    for name in STEP.names or ():
        steps[name] = rows[name]
    return steps


def ledger_of(rows: pd.DataFrame) -> Ledger:
    columns: dict[str, Any] = {name: rows[name].to_numpy() for name in LEDGER}
    return Ledger(**columns | {"starts": columns["starts"].astype("datetime64[s]")})


def differ(one: Steps, other: Steps, fields: list[str] = _COMPARED) -> BoolArray:
    differing: BoolArray = np.zeros(len(one), bool)
    for name in fields:
        are_both_empty = (one[name] != one[name]) & (other[name] != other[name])
        differing |= (one[name] != other[name]) & ~are_both_empty
    return differing


def has_reading(steps: Steps) -> BoolArray:
    return np.asarray(~np.isnan(steps["original"]))


def is_irregular(steps: Steps) -> BoolArray:
    """Whether each step is in service, and anything but a reading that is taken as it came."""
    is_as_sent = (steps["status"] == Status.MEASURED) | (steps["status"] == Status.SOURCE_ESTIMATED)
    irregular: BoolArray = steps["in_service"] & (~is_as_sent | (steps["holds"] != 0))
    return irregular
