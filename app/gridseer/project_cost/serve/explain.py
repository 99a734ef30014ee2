"""Why an estimate is what it is: the factors that multiply to it, and the past projects most like it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.project_cost.answers import Driver, SimilarProject
from gridseer.project_cost.data.schema import Schema
from gridseer.project_cost.fit.predictor import CostPredictor
from gridseer.svr.kernel import blocks, squared_distances

MOST_DRIVERS = 10
SIMILAR_PROJECTS = 5
SHOWN_INPUTS = 6
TELLING_SHARE = 0.8
SAME_COST = 1e-4
OTHER_INPUTS = "(other inputs)"


@dataclass(frozen=True)
class History:
    """The projects that a model learned from, and what was estimated for each while it was held out."""

    rows: IntArray  # in the training table, from 1
    names: list[str | None]
    raw: FloatArray
    log_costs: FloatArray
    held_out_log_costs: FloatArray
    held_out_spreads: FloatArray

    def find(self, raw: FloatArray, log_costs: FloatArray) -> IntArray:
        """Return each project's place here, or -1. Where past projects often share inputs, the cost must match too."""
        tolerance = np.inf if len(self._places) >= TELLING_SHARE * len(self.rows) else SAME_COST
        places = np.full(len(raw), -1)
        for row, key in enumerate(_keys(raw)):
            if (same := self._places.get(key)) is not None:
                gaps = np.abs(self.log_costs[same] - log_costs[row])
                places[row] = same[gaps.argmin()] if gaps.min() < tolerance else -1
        return places

    @cached_property
    def _places(self) -> dict[bytes, IntArray]:
        places: dict[bytes, list[int]] = {}
        for place, key in enumerate(_keys(self.raw)):
            places.setdefault(key, []).append(place)
        return {key: np.array(same) for key, same in places.items()}


def _keys(raw: FloatArray) -> list[bytes]:
    # Single precision, so that a number still matches after a spreadsheet has rounded its last digits.
    singles = np.nan_to_num(raw.clip(-1e38, 1e38), nan=np.inf).astype(np.float32) + np.float32(0)
    return [row.tobytes() for row in singles]


@dataclass(frozen=True)
class Explainer:
    schema: Schema
    predictor: CostPredictor
    history: History

    @cached_property
    def log_base(self) -> float:
        """The log cost of a project whose every input is average."""
        kernel_sum = self.predictor.kernel_sum
        return float(kernel_sum.evaluate(np.zeros((1, len(kernel_sum.columns))))[0][0])

    def drivers(self, raw: FloatArray, log_costs: FloatArray) -> list[list[Driver]]:
        """Return each project's factors, strongest first. They multiply the base to exactly its cost."""
        parts = self.predictor.contributions(raw).clip(-50, 50)
        sizes = np.abs(parts) + 1e-300
        unexplained = log_costs - self.log_base - parts.sum(axis=1)  # the error of numerical integration
        parts += unexplained[:, None] * (sizes / sizes.sum(axis=1, keepdims=True))
        explained = []
        for values, logs in zip(raw, parts, strict=True):
            order = np.argsort(-np.abs(logs), kind="stable")
            drivers = [
                Driver(
                    column=self.schema.names[at], value=self.schema.cell(at, values[at]), factor=float(np.exp(logs[at]))
                )
                for at in order[:MOST_DRIVERS].tolist()
            ]
            if len(order) > MOST_DRIVERS:
                others = float(np.exp(logs[order[MOST_DRIVERS:]].sum()))
                drivers.append(Driver(column=OTHER_INPUTS, value=None, factor=others))
            explained.append(drivers)
        return explained

    def similar(self, raw: FloatArray, log_levels: FloatArray, own_places: IntArray) -> list[list[SimilarProject]]:
        """Return the nearest past projects, with inputs counted by their effect. A project's own place is skipped."""
        points = self.predictor.points(raw) * self._stretch
        found = []
        for block in blocks(len(points), len(self._past_points)):
            nearby = squared_distances(points[block], self._past_points)
            for distances, log_level, own in zip(nearby, log_levels[block], own_places[block], strict=True):
                nearest = np.argpartition(distances, SIMILAR_PROJECTS)[: SIMILAR_PROJECTS + 1]
                others = sorted((at for at in nearest.tolist() if at != own), key=lambda at: (distances[at], at))
                found.append([self._project(at, distances[at], log_level) for at in others[:SIMILAR_PROJECTS]])
        return found

    def _project(self, place: int, distance: float, log_level: float) -> SimilarProject:
        shown = enumerate(self.history.raw[place, :SHOWN_INPUTS].tolist())
        return SimilarProject(
            row=int(self.history.rows[place]),
            name=self.history.names[place],
            cost=float(f"{np.exp(self.history.log_costs[place] + log_level):.12g}"),
            similarity=round(float(np.exp(-distance)), 4),
            inputs={self.schema.names[column]: self.schema.cell(column, value) for column, value in shown},
        )

    @cached_property
    def _stretch(self) -> FloatArray:
        """The kernel's own distances miss an input that acts through the trend alone, so weigh by effect instead."""
        sources = self.predictor.encoder.sources[self.predictor.kernel_sum.columns]
        variances = np.bincount(sources, self.predictor.points(self.history.raw).var(axis=0))
        effects = self.predictor.effects + 1e-12
        stretch: FloatArray = np.sqrt(effects[sources] / effects.sum() / (variances[sources] + 1e-12))
        return stretch

    @cached_property
    def _past_points(self) -> FloatArray:
        return self.predictor.points(self.history.raw) * self._stretch
