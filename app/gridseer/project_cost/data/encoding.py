"""Turn raw values into finite features: logs of sizes, medians for empty cells, and one column for each category."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.project_cost.data.schema import Schema

LEAST_ROWS_FOR_A_FEATURE = 2
LEAST_VALUES_OF_A_SIZE = 3  # fewer make a yes or no
MOST_FEATURES_FOR_A_CATEGORY = 100
MOST_CATEGORY_FEATURES = 1_000


@dataclass(frozen=True)
class Encoder:
    """Features come in this order: numbers, marks of empty numbers, then each category's levels."""

    numbers: IntArray  # the raw columns of numbers and dates; the next five arrays follow it
    logged: BoolArray
    offsets: FloatArray
    floors: FloatArray  # raw values are held between these two
    ceilings: FloatArray
    medians: FloatArray
    marked: IntArray  # the raw columns whose being empty is a feature
    categories: IntArray
    tables: list[FloatArray]  # a category's features for each level, then for an empty cell, then for an unseen level
    sources: IntArray  # each feature's raw column
    labels: list[str]  # what tells a feature from the others of its column

    @classmethod
    def fit(cls, raw: FloatArray, schema: Schema) -> Self:
        is_category = np.array([kind == "category" for kind in schema.kinds])
        numbers, categories = np.flatnonzero(~is_category), np.flatnonzero(is_category)
        scales = np.array([_number_scale(raw[:, column]) for column in numbers]).reshape(-1, 5).T.copy()
        marked = numbers[np.isnan(raw[:, numbers]).sum(axis=0) >= LEAST_ROWS_FOR_A_FEATURE]
        sources, labels = [*numbers, *marked], [""] * len(numbers) + [" is empty"] * len(marked)
        category_count = max(len(categories), 1)
        most = int(np.clip(MOST_CATEGORY_FEATURES // category_count, 2, MOST_FEATURES_FOR_A_CATEGORY))
        tables = []
        for column in categories:
            levels = [f" = {level}" for level in schema.levels[column]] + [" is empty"]
            common, table = _level_table(raw[:, column], len(levels), most)
            tables.append(table)
            sources += [column] * len(common)
            labels += [levels[level] for level in common]
        logged, offsets, floors, ceilings, medians = scales
        return cls(
            numbers,
            logged > 0,
            offsets,
            floors,
            ceilings,
            medians,
            marked,
            categories,
            tables,
            np.array(sources),
            labels,
        )

    def narrowed(self, columns: list[int]) -> tuple[Self, IntArray]:
        """Return the encoder that reads only these raw columns, in this order, and the features that it keeps."""
        places = np.full(self.sources.max() + 1, -1)
        places[columns] = np.arange(len(columns))
        numbers, marked, categories, features = (
            np.flatnonzero(places[raw] >= 0) for raw in (self.numbers, self.marked, self.categories, self.sources)
        )
        narrow = type(self)(
            numbers=places[self.numbers[numbers]],
            logged=self.logged[numbers],
            offsets=self.offsets[numbers],
            floors=self.floors[numbers],
            ceilings=self.ceilings[numbers],
            medians=self.medians[numbers],
            marked=places[self.marked[marked]],
            categories=places[self.categories[categories]],
            tables=[self.tables[at] for at in categories],
            sources=places[self.sources[features]],
            labels=[self.labels[at] for at in features],
        )
        return narrow, features

    def last_common_codes(self) -> list[int]:
        """Return each category's last level that has a feature. Levels come commonest first."""
        return [int(np.flatnonzero(table[:-2].max(axis=1) == 1).max(initial=0)) for table in self.tables]

    def blocks(self) -> IntArray:
        """Number the features so that the levels of one category, and only they, share a number."""
        is_level = np.isin(self.sources, self.categories)
        return np.where(is_level, self.sources, self.sources.max() + 1 + np.arange(len(self.sources)))

    def names(self, schema: Schema) -> list[str]:
        return [schema.names[source] + label for source, label in zip(self.sources, self.labels, strict=True)]

    def transform(self, raw: FloatArray) -> FloatArray:
        values = raw.take(self.numbers, axis=1)
        np.copyto(values, self.medians, where=np.isnan(values))
        values = self.scaled(np.minimum(np.maximum(values, self.floors), self.ceilings))
        if len(self.sources) == len(self.numbers):
            return values
        parts = [values, np.isnan(raw[:, self.marked])]
        for column, table in zip(self.categories, self.tables, strict=True):
            parts.append(table[np.where(np.isnan(raw[:, column]), -2, raw[:, column]).astype(np.int64)])
        return np.concatenate(parts, axis=1)

    def scaled(self, numbers: FloatArray) -> FloatArray:
        """Put values between the floors and ceilings on the scale that the model sees."""
        shifted = numbers + self.offsets
        return np.log(shifted, out=shifted, where=self.logged)


def _number_scale(column: FloatArray) -> tuple[float, float, float, float, float]:
    """Return whether to take logs, the offset, floor, ceiling and median.

    Costs follow powers of sizes, which logs make straight. A trend is followed for one more span of the training
    range on each side, and no farther.
    """
    known = column[~np.isnan(column)]
    if not len(known):
        return False, 0.0, 0.0, 0.0, 0.0
    low, high, median = float(known.min()), float(known.max()), float(np.median(known))
    if low < 0 or len(np.unique(known)) < LEAST_VALUES_OF_A_SIZE:
        return False, 0.0, 2 * low - high, 2 * high - low, median
    offset = 0.0 if low > 0 else float(known[known > 0].min())
    span = min((high + offset) / (low + offset), 1e6)
    return True, offset, max((low + offset) / span - offset, 0.0), (high + offset) * span - offset, median


def _level_table(codes: FloatArray, level_count: int, most: int) -> tuple[IntArray, FloatArray]:
    """Return the levels that get a feature, and the table of features. Any other level counts as the average one."""
    counts = np.bincount(np.nan_to_num(codes, nan=level_count - 1).astype(np.int64), minlength=level_count)
    common = np.argsort(-counts, kind="stable")[: np.clip((counts >= LEAST_ROWS_FOR_A_FEATURE).sum(), 1, most)]
    table = np.tile(counts[common] / len(codes), (level_count + 1, 1))
    table[common] = np.eye(len(common))
    return common, table
