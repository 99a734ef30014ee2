"""The columns of the training table that a model doesn't read, and the values that were usual in them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gridseer.arrays import BoolArray, FloatArray
from gridseer.columns.cells import to_category, to_number
from gridseer.columns.rows import plain_numbers
from gridseer.project_cost.data.schema import Schema

FEW_VALUES = 10
# A value is usual if this share of projects have it, or half of an even share where there are more values.
USUAL_SHARE = 0.2
USUAL_RANGE = (0.01, 0.99)


@dataclass(frozen=True)
class IgnoredInput:
    name: str
    low: float
    high: float
    levels: list[str] | None  # of a category, in lower case; it has no range

    @classmethod
    def of(cls, schema: Schema, column: int, values: FloatArray) -> Self:
        known = values[~np.isnan(values)]
        distinct, counts = np.unique(known, return_counts=True)
        usual = distinct[counts / len(known) >= min(USUAL_SHARE, 0.5 / len(distinct))]
        if schema.kinds[column] == "category":
            levels = [schema.levels[column][int(code)].casefold() for code in usual]
            others = [other for other, level in schema.spellings.items() if level in levels]
            return cls(schema.names[column], 0.0, 0.0, levels + others)
        low, high = usual[[0, -1]] if len(distinct) <= FEW_VALUES else np.quantile(known, USUAL_RANGE)
        return cls(schema.names[column], float(low), float(high), None)

    def unusual(self, cells: list[object]) -> BoolArray:
        if self.levels is None and (numbers := plain_numbers(cells)) is not None:
            return (numbers < self.low) | (numbers > self.high)
        return np.array([self._is_unusual(cell) for cell in cells])

    def _is_unusual(self, cell: object) -> bool:
        try:
            if self.levels is None:
                number = to_number(cell)
                return number < self.low or number > self.high
            text = to_category(cell)
        except ValueError:
            return True
        return text is not None and text.casefold() not in self.levels
