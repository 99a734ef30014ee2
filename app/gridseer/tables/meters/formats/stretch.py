"""What the reader of a market standard hands over."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from gridseer.arrays import BoolArray, FloatArray, IntArray, TimeArray
from gridseer.findings import Finding
from gridseer.readings import Kind, Quality


@dataclass(frozen=True)
class Stretch:
    """Some readings of one channel, such as a day's. A single value in place of an array holds for all of them.

    Stretches may come in any order. Of readings for the same time, the one with the latest `updated` counts.
    """

    meter: str
    channel: str
    unit: str
    kind: Kind
    starts: TimeArray  # on the clock as written; for a register, when it was read
    span_seconds: IntArray | int  # 0 for a register
    values: FloatArray  # NaN where the source has no value
    utc_offset_seconds: IntArray | int | None = None
    quality: NDArray[np.uint8] | Quality = Quality.MEASURED
    updated: TimeArray | np.datetime64 | None = None  # in UTC
    final: BoolArray | bool = False  # the source will not replace its estimate
    power_cut: BoolArray | bool = False
    multiplier: float | None = None  # stated, and not applied to the values
    findings: list[Finding] = field(default_factory=list)  # about this channel
