"""The projects that a model learned from, and which rows of a request are among them."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.columns.cells import column_key, to_category
from gridseer.columns.rows import RawRows

NOT_FOUND = -1
MOST_NAME_CHARACTERS = 120


@dataclass(frozen=True)
class History:
    """Each project, and what was estimated for it while it was held out. Costs are in the base year's money."""

    rows: IntArray  # in the training table, from 1
    names: list[str | None]
    raw: FloatArray
    log_costs: FloatArray
    held_out_log_costs: FloatArray
    held_out_spreads: FloatArray

    @cached_property
    def errors(self) -> FloatArray:
        return self.log_costs - self.held_out_log_costs

    def with_inputs(self, raw: FloatArray, log_costs: FloatArray) -> IntArray:
        """Return the place of a past project with each row's inputs: of several, the nearest in cost."""
        same = (self._places.get(key, []) for key in _keys(raw))
        return np.array([self._nearest(places, log_cost) for places, log_cost in zip(same, log_costs, strict=True)])

    def with_name(self, raw: FloatArray, rows: RawRows, not_names: Collection[str]) -> IntArray:
        """Return the place of the past project that each row names. With other inputs, it is another project."""
        found, skipped = np.full(len(rows), NOT_FOUND), set(map(column_key, not_names))
        for row, key in enumerate(_keys(raw)):
            if same := self._places.get(key):
                texts = set(_texts(rows[row], skipped))
                found[row] = next((place for place in same if self._name_keys[place] in texts), NOT_FOUND)
        return found

    def _nearest(self, places: list[int], log_cost: float) -> int:
        return places[np.abs(self.log_costs[places] - log_cost).argmin()] if places else NOT_FOUND

    @cached_property
    def _name_keys(self) -> list[str | None]:
        return [name and name.casefold() for name in self.names]

    @cached_property
    def _places(self) -> dict[bytes, list[int]]:
        places: dict[bytes, list[int]] = {}
        for place, key in enumerate(_keys(self.raw)):
            places.setdefault(key, []).append(place)
        return places


def _texts(row: Mapping[str, object], skipped: set[str]) -> Iterator[str]:
    for name, cell in row.items():
        if isinstance(cell, str | int | float) and column_key(name) not in skipped and (text := to_category(cell)):
            yield text[:MOST_NAME_CHARACTERS].casefold()


def _keys(raw: FloatArray) -> list[bytes]:
    # Single precision, so that a number still matches after a spreadsheet has rounded its last digits.
    singles = np.nan_to_num(raw.clip(-1e38, 1e38), nan=np.inf).astype(np.float32) + np.float32(0)
    return [row.tobytes() for row in singles]
