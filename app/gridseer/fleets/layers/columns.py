"""The columns of each layer. They are a stored format: add to them only with a default for older files."""

from enum import IntEnum

import numpy as np
import pyarrow as pa

from gridseer.fleets.layers.layout import NEVER, Layer
from gridseer.gaps.result import Flag

UNDATED = -NEVER


class DeliveredMark(IntEnum):
    """What a delivery says of a step beside its value."""

    NONE = 0
    POWER_CUT = 1
    REPEATED_HOUR_MISSING = 2
    CONFLICTING_DUPLICATES = 3
    SPREAD = 4  # a share of a longer reading


FLAG_OF_MARK = {
    DeliveredMark.REPEATED_HOUR_MISSING: Flag.REPEATED_HOUR_MISSING,
    DeliveredMark.CONFLICTING_DUPLICATES: Flag.CONFLICTING_DUPLICATES,
}


class StepCause(IntEnum):
    """Why a run published a step."""

    FIRST_PUBLISHED = 0
    READING_ARRIVED = 1
    DELIVERY_WITHDRAWN = 2
    DECISION = 3
    DECISION_UNDONE = 4
    FACTS_CHANGED = 5
    SERVICE_CHANGED = 6
    REGISTER_READ = 7
    READINGS_NEARBY = 8


# One published step. Status, method and finding are the numbers of the gap fill's own enumerations.
_RESULT = {
    **dict.fromkeys(("value", "lower", "upper", "original", "consumption"), np.float64),
    **dict.fromkeys(("status", "method", "finding"), np.uint8),
    "provisional": np.bool_,
}
LEDGER = {
    **dict.fromkeys(("starts", "gap"), np.int64),
    **dict.fromkeys(("hours", "energy", "gap_share", "below", "above", "peak", "peak_scale"), np.float64),
    **dict.fromkeys(("estimated", "has_total"), np.bool_),
    "holds": np.uint64,
}
_ORIGIN = {"in_service": np.bool_, "cause": np.uint8, "delivery": np.int32, "decision": np.int32}  # 0 for none
STEP = np.dtype(list({"instant": np.int64, **_RESULT, **LEDGER, **_ORIGIN}.items()))
RESULT_FIELDS = tuple(_RESULT)
# The `changes` layer also has these as they were before, each as `was_…`.
REMEMBERED = ("value", "lower", "upper", "status", "method", "energy")

# What the next run must know of a series. Its instants are `NEVER` where there is none.
BLANK_STATE = {
    "unit": "",
    "first_step": NEVER,
    "first_reading": NEVER,
    "expected_from": NEVER,  # by the roster
    "ended_at": NEVER,  # where another channel of the meter took over
    "out_from": NEVER,  # no step from here on is in service
    "open_from": NEVER,  # later readings may change the steps from here on
    "usual_power": 0.0,  # energy an hour, as of the last time that the series was open
}

_TEXT = pa.dictionary(pa.int32(), pa.string())
_KEY = {"slot": pa.uint16(), "number": pa.int32(), "meter_id": _TEXT, "channel": _TEXT, "instant": pa.int64()}
_READING = {
    "unit": _TEXT,
    "value": pa.float64(),
    "quality": pa.uint8(),
    "final": pa.bool_(),
    "updated": pa.int64(),
    "mark": pa.uint8(),
    "holds": pa.uint64(),  # where its file leaves the energy in doubt
    "multiplier": pa.float64(),  # as the file states it, and 1 if it doesn't
}
_STEP = {"unit": _TEXT, **{name: pa.from_numpy_dtype(STEP[name]) for name in STEP.names or ()}}
_HELD = {name: _STEP[name] for name in ("unit", "holds", "finding", "energy")}
SCHEMAS: dict[Layer, pa.Schema] = {
    "received": pa.schema(_KEY | _READING),
    "dials": pa.schema(_KEY | _READING),
    "published": pa.schema(_KEY | _STEP),
    "changes": pa.schema(_KEY | _STEP | {f"was_{name}": _STEP[name] for name in REMEMBERED}),
    "held": pa.schema(_KEY | _HELD | {"at_stake": pa.float64()}),
    "series": pa.schema(_KEY | dict.fromkeys(BLANK_STATE, pa.int64()) | {"unit": _TEXT, "usual_power": pa.float64()}),
    "missed": pa.schema(_KEY | {"completeness": pa.float64()}),  # `instant` is the day's midnight on a plain clock
}
