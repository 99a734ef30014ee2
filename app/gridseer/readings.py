"""One meter channel's readings as the source gave them, before any grid or repair."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from gridseer.arrays import BoolArray, FloatArray, IntArray, TimeArray
from gridseer.findings import Finding

Kind = Literal["interval", "power", "register"]

MAX_NAME_LENGTH = 200  # of a meter, a channel or a district


class Quality(IntEnum):
    """The source's own mark on a reading."""

    MEASURED = 0
    ESTIMATED = 1
    SUSPECT = 2


@dataclass(frozen=True)
class Readings:
    """Stamps stay in the source's order, which is what tells the two passes of a repeated hour apart.

    Each array has an entry for each reading. What the source doesn't state is None.
    """

    meter_id: str
    timestamps: TimeArray  # datetime64[s] on the clock as written; an interval's stamp is its start
    values: FloatArray  # NaN where the source has no value
    utc_offset_seconds: IntArray | None = None
    quality: NDArray[np.uint8] | None = None  # of Quality
    step_seconds: int | None = None  # the step of the grid, where the caller asks for one
    channel: str = ""
    unit: str = ""
    findings: list[Finding] = field(default_factory=list)
    span_seconds: IntArray | None = None  # each reading's length, 0 if unknown; a whole day counts as 24 hours
    updated: TimeArray | None = None  # datetime64[s] in UTC: when the source last changed the reading, or NaT
    final: BoolArray | None = None  # the source will not replace its estimate
    power_cut: BoolArray | None = None
    multiplier: float | None = None  # stated by the file, and not applied to the values
    group: str = ""  # the meter's district
    register: "Readings | None" = None  # reads of the same channel's dial, given beside its intervals

    def moments(self) -> IntArray:
        """Return the stamps as seconds since 1970: in UTC where offsets are stated, or else on their own clock."""
        seconds = self.timestamps.astype("datetime64[s]").astype(np.int64)
        return seconds if self.utc_offset_seconds is None else seconds - self.utc_offset_seconds

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def take(self, index: IntArray | BoolArray) -> Self:
        """Return the readings at these positions."""
        taken: dict[str, Any] = {name: array[index] for name, array in self.arrays().items()}
        return replace(self, **taken)

    def followed_by(self, other: Self) -> Self:
        """Return these readings and then the other's. Both have UTC offsets, or neither."""
        own, others = self.arrays(), other.arrays()
        joined: dict[str, Any] = {}
        for name, like in (own | others).items():
            unstated = np.datetime64("NaT") if name == "updated" else 0
            first = own.get(name, np.full(len(self.values), unstated, like.dtype))
            joined[name] = np.concatenate([first, others.get(name, np.full(len(other.values), unstated, like.dtype))])
        return replace(self, **joined)
