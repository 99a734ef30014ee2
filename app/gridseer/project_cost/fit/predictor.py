"""The log of a project's cost, and how unsure of it the model should be."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from gridseer.arrays import BoolArray, FloatArray
from gridseer.project_cost.data.encoding import Encoder
from gridseer.project_cost.data.schema import UNSEEN
from gridseer.svr.kernel import KernelSum
from gridseer.svr.monotone import Lattice, MonotoneSum

# An estimate stays within this factor of the cheapest and dearest past projects, whatever a trend says.
LOG_REACH = float(np.log(1e3))
# A column that was empty in this share of past projects is one whose being empty the model has learned from.
OFTEN_EMPTY = 0.1


class Doubts(NamedTuple):
    """What is new to the model in each raw cell."""

    outside: BoolArray
    unseen: BoolArray
    empty: BoolArray


class Guess(NamedTuple):
    """Estimates before calibration, one for each row."""

    points: FloatArray
    log_cost: FloatArray
    distance: FloatArray  # squared, to the nearest past project, in widths of the kernel
    unknown: FloatArray | float = 0.0  # the variance in log cost that doubtful cells could hide
    stretch: FloatArray | float = 1.0  # 1, or more for a row with a doubtful cell


@dataclass(frozen=True)
class CostPredictor:
    """The arrays have one value for each raw column."""

    encoder: Encoder
    kernel_sum: KernelSum
    lows: FloatArray  # the training range; for a category, of the codes that were common enough to learn from
    highs: FloatArray
    empty_shares: FloatArray
    effects: FloatArray  # the standard deviation of what the column adds to the log cost
    log_cost_range: FloatArray  # of the cheapest and the dearest past project
    lattice: Lattice | None  # over the inputs that cost must follow

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        parts: dict[str, Any] = {
            "encoder": Encoder(**stored["encoder"]),
            "kernel_sum": KernelSum.from_dict(stored["kernel_sum"]),
            "lattice": stored["lattice"] and Lattice(**stored["lattice"]),
        }
        return cls(**stored | parts)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def narrowed(self, columns: list[int]) -> Self:
        """Return the same predictor for rows of only these raw columns, which must include all that it uses."""
        encoder, features = self.encoder.narrowed(columns)
        return replace(
            self,
            encoder=encoder,
            kernel_sum=replace(self.kernel_sum, columns=np.searchsorted(features, self.kernel_sum.columns)),
            lows=self.lows[columns],
            highs=self.highs[columns],
            empty_shares=self.empty_shares[columns],
            effects=self.effects[columns],
        )

    def points(self, raw: FloatArray) -> FloatArray:
        return self.kernel_sum.project(self.encoder.transform(raw))

    def evaluate(self, points: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the log cost at each point, and its distance from past projects."""
        log_cost, distance = self.kernel_sum.evaluate(points)
        if self.monotone_sum:
            log_cost = self.monotone_sum.evaluate(points)
        least, most = self.reach
        return np.minimum(np.maximum(log_cost, least), most), distance

    def directions(self) -> FloatArray:
        """Return 1 for each raw column that cost rises with, −1 for each that it falls with, and else 0."""
        signs = np.zeros(len(self.lows))
        if self.lattice:
            signs[self.encoder.sources[self.kernel_sum.columns[self.lattice.dimensions]]] = self.lattice.signs
        return signs

    def guess(self, raw: FloatArray) -> tuple[Guess, Doubts | None]:
        points = self.points(raw)
        log_cost, distance = self.evaluate(points)
        familiar = (raw >= self.lows) & (raw <= self.highs)
        if np.count_nonzero(familiar) == raw.size:
            return Guess(points, log_cost, distance), None
        empty = np.isnan(raw)
        strange = ~familiar & ~empty
        doubts = Doubts(strange & ~self._is_category, (raw == UNSEEN) & self._is_category, empty)
        unknown, stretch = np.zeros(len(raw)), np.ones(len(raw))
        rows = np.flatnonzero(~familiar.all(axis=1))
        beyond = self._spans_beyond(raw[rows])
        # A span is about four deviations, and a trend may be a quarter wrong out there.
        hidden = (strange[rows] & self._is_category) + empty[rows] * self._surprise_if_empty + beyond**2
        unknown[rows] = hidden @ self.effects**2
        stretch[rows] = 1.1 + np.minimum(beyond.max(axis=1), 1) / 4
        return Guess(points, log_cost, distance, unknown, stretch), doubts

    def contributions(self, raw: FloatArray) -> FloatArray:
        """Return what each raw column adds to the log cost of an average project."""
        points, by_column = self.points(raw), np.zeros((raw.shape[1], len(raw)))
        parts = self.kernel_sum.contributions(points)
        if self.lattice:
            # More than the average of what cost must rise with can't have lowered it.
            followed = self.lattice.dimensions
            parts[:, followed] *= parts[:, followed] * points[:, followed] * self.lattice.signs > 0
        sources = self.encoder.sources[self.kernel_sum.columns]
        np.add.at(by_column, sources, parts.T)
        return by_column.T

    def _spans_beyond(self, raw: FloatArray) -> FloatArray:
        """How far outside the training range each number is, in spans of that range, and at most 3."""
        numbers = self.encoder.numbers
        low, high = self._scaled_range
        least = np.where(self.encoder.logged, 1e-300 - self.encoder.offsets * (1 - 1e-9), -1e100)
        values = self.encoder.scaled(np.minimum(np.maximum(raw[:, numbers], least), 1e100))
        beyond = np.zeros_like(raw)
        beyond[:, numbers] = np.fmax(np.maximum(low - values, values - high), 0) / np.maximum(high - low, 1e-100)
        return np.minimum(beyond, 3)

    @cached_property
    def monotone_sum(self) -> MonotoneSum | None:
        return MonotoneSum(self.kernel_sum, self.lattice) if self.lattice else None

    @cached_property
    def reach(self) -> FloatArray:
        return np.add(self.log_cost_range, [-LOG_REACH, LOG_REACH])

    @cached_property
    def _scaled_range(self) -> FloatArray:
        return self.encoder.scaled(np.array([self.lows, self.highs])[:, self.encoder.numbers])

    @cached_property
    def _is_category(self) -> BoolArray:
        return np.isin(np.arange(len(self.lows)), self.encoder.categories)

    @cached_property
    def _surprise_if_empty(self) -> FloatArray:
        return np.maximum(1 - self.empty_shares / OFTEN_EMPTY, 0)
