"""Why an estimate is what it is: the factors that multiply to it, and the past projects most like it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.project_cost.answers import CostEstimate, Driver, SimilarProject
from gridseer.project_cost.data.schema import Schema
from gridseer.project_cost.fit.predictor import CostPredictor
from gridseer.project_cost.serve.history import History
from gridseer.svr.kernel import blocks, squared_distances

MOST_DRIVERS = 10
SIMILAR_PROJECTS = 5
SHOWN_INPUTS = 6
MOST_EXPLAINED_ROWS = 10_000
MODEL_SHARE_LIMITS = (0.0, 0.9)
OTHER_INPUTS = "(other inputs)"


@dataclass(frozen=True)
class Explainer:
    schema: Schema
    predictor: CostPredictor
    history: History

    @cached_property
    def log_base(self) -> float:
        """The log cost of a project whose every input is average."""
        return float(self.predictor.evaluate(np.zeros((1, len(self.predictor.kernel_sum.columns))))[0][0])

    @cached_property
    def model_share(self) -> float:
        """The share of an error's variance that is the model's own: what learning from the project takes away."""
        history = self.history
        left = history.log_costs - self.predictor.evaluate(self.predictor.points(history.raw))[0]
        return float(np.clip(1 - np.abs(left).sum() / (np.abs(history.errors).sum() + 1e-12), *MODEL_SHARE_LIMITS))

    def similarities(self, raw: FloatArray) -> FloatArray:
        """Return how alike each two rows are, from 0 to 1."""
        points = self.predictor.points(raw) * self._stretch
        return np.exp(-squared_distances(points, points))

    def add_drivers(
        self, estimates: list[CostEstimate], raw: FloatArray, log_costs: FloatArray, log_levels: FloatArray | float
    ) -> None:
        bases = np.exp(np.full(len(raw), self.log_base) + log_levels).tolist()
        for estimate, base, drivers in zip(estimates, bases, self._drivers(raw, log_costs), strict=True):
            estimate["base"], estimate["drivers"] = base, drivers

    def add_similar(
        self, estimates: list[CostEstimate], raw: FloatArray, log_levels: FloatArray | float, own_places: IntArray
    ) -> None:
        found = self._similar(raw, np.broadcast_to(log_levels, len(raw)), own_places)
        for estimate, similar in zip(estimates, found, strict=True):
            estimate["similar"] = similar

    def _drivers(self, raw: FloatArray, log_costs: FloatArray) -> list[list[Driver]]:
        """Return each project's factors, strongest first. They multiply the base to exactly its cost."""
        parts = self.predictor.contributions(raw).clip(-50, 50)
        sizes = np.abs(parts) + 1e-300
        unexplained = log_costs - self.log_base - parts.sum(axis=1)  # from integrating, and from keeping the order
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

    def _similar(self, raw: FloatArray, log_levels: FloatArray, own_places: IntArray) -> list[list[SimilarProject]]:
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
