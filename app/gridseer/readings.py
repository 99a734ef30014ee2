"""One meter channel's readings as the source gave them, before any grid or repair."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from gridseer.arrays import FloatArray, IntArray, TimeArray
from gridseer.findings import Finding

Kind = Literal["interval", "power", "register"]


class Quality(IntEnum):
    """The source's own mark on a reading."""

    MEASURED = 0
    ESTIMATED = 1
    SUSPECT = 2


@dataclass(frozen=True)
class Readings:
    """Stamps stay in the source's order, which is what tells the two passes of a repeated hour apart."""

    meter_id: str
    timestamps: TimeArray  # datetime64[s] on the clock as written; an interval's stamp is its start
    values: FloatArray  # NaN where the source has no value
    utc_offset_seconds: IntArray | None = None  # where the source states them
    quality: NDArray[np.uint8] | None = None  # of Quality
    step_seconds: int | None = None  # where the source states it
    channel: str = ""
    unit: str = ""
    findings: list[Finding] = field(default_factory=list)
