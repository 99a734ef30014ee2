"""Which column of a daily table plays which part. A model stores this, and reads each history by it."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.columns.cells import column_key
from gridseer.errors import InvalidInput
from gridseer.online_rate.rates import Scale

LARGEST_VALUE = 1e15

_EXPECTED_COUNT = re.compile(r"expected_(.+)|(.+)_expected")


@dataclass(frozen=True)
class Cause:
    """A `count` of meters is read as a share of the fleet. A `category` is 1 where its column holds `level`."""

    column: str
    kind: Literal["count", "value", "category", "size"]
    level: str = ""
    known_ahead: bool = False

    @property
    def name(self) -> str:
        return f"{self.column}={self.level}" if self.kind == "category" else self.column


@dataclass(frozen=True)
class DailyLayout:
    """Districts come from a `group` column or from `paired` count columns, such as expected_north and online_north.

    `paired_causes` are the stems of further columns that each pair has, such as no_signal for no_signal_north.
    """

    date: str
    target: str
    scale: Scale
    size: str | None
    group: str | None
    paired: bool
    causes: list[Cause]
    paired_causes: list[str]

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return cls(**{**stored, "causes": [Cause(**cause) for cause in stored["causes"]]})

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


class Pair(NamedTuple):
    expected: str
    online: str


def count_pairs(columns: Iterable[str], target: str) -> dict[str, Pair]:
    """Find each district's two count columns by their names."""
    by_key = {column_key(column): column for column in columns if column != target}
    pairs = {}
    for key, column in by_key.items():
        if found := _EXPECTED_COUNT.fullmatch(key):
            district = found[1] or found[2]
            online = district_column(by_key, "online", district)
            if online and district not in ("meters", "count", "total", "actual"):
                written = re.search(re.escape(district).replace("_", "[ _]+"), column, re.IGNORECASE)
                pairs[written[0] if written else district] = Pair(column, online)
    return dict(sorted(pairs.items()))


def district_column(by_key: dict[str, str], stem: str, district: str) -> str | None:
    return by_key.get(column_key(f"{stem}_{district}")) or by_key.get(column_key(f"{district}_{stem}"))


def checked_size(values: FloatArray, name: str) -> FloatArray:
    if (too_large := np.abs(values) > LARGEST_VALUE).any():
        row = too_large.argmax()
        raise InvalidInput(
            f"Column {name!r}, row {row + 1}: {values[row]:g} is beyond ±{LARGEST_VALUE:g}. Correct or empty the cell.",
            "bad_cell",
        )
    return values
