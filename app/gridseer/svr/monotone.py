"""Make a kernel sum rise or fall with some of its inputs, exactly, whatever the others are.

For each row, the sum is worked out on a lattice over those inputs. Each lattice value is replaced by the mean of the
highest at or below it and the lowest at or above it, which changes nothing that was in order, and the row's own value
is interpolated. A Gaussian kernel is a product over its inputs, so a whole lattice takes one matrix product.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.svr.kernel import KernelSum, blocks, gaussian_kernel, narrow_in_place

MOST_CURVED_INPUTS = 3  # any others act through a straight line
MOST_LATTICE_POINTS = 250
LEAST_KNOTS, MOST_KNOTS = 3, 20
SLOPE_ROWS = 200


@dataclass(frozen=True)
class Lattice:
    """The first `len(knots)` dimensions span the lattice. Past it, and along the others, the sum follows `slopes`."""

    dimensions: IntArray  # of the kernel's points
    signs: FloatArray  # 1 where the sum rises, −1 where it falls
    knots: list[FloatArray]  # rising values of sign × point
    slopes: FloatArray  # never negative, by sign × point

    @classmethod
    def fit(cls, kernel_sum: KernelSum, points: FloatArray, dimensions: IntArray, signs: FloatArray) -> Self:
        widths = points[:, dimensions].std(axis=0)
        order = np.argsort(-widths, kind="stable")
        dimensions, signs, widths = dimensions[order], signs[order], widths[order]
        values = (points[:, dimensions] * signs).T[:MOST_CURVED_INPUTS]
        counts = _knot_counts(widths[: len(values)], np.array([len(np.unique(own)) for own in values]))
        sample = points[:: max(len(points) // SLOPE_ROWS, 1)]
        slopes = np.zeros(len(dimensions))
        for place, width in enumerate(widths.tolist()):
            step = np.zeros(points.shape[1])
            step[dimensions[place]] = signs[place] * width / 2
            rises = kernel_sum.evaluate(sample + step)[0] - kernel_sum.evaluate(sample - step)[0]
            slopes[place] = max(rises.mean() / width, 0) if width else 0
        return cls(dimensions, signs, [_knots(*pair) for pair in zip(values, counts, strict=True)], slopes)


def _knot_counts(widths: FloatArray, distinct: IntArray) -> IntArray:
    """Add knots one by one where they lie farthest apart."""
    most = np.minimum(distinct, MOST_KNOTS)
    counts = np.minimum(most, LEAST_KNOTS)
    while (can_grow := (counts < most) & (counts.prod() // counts * (counts + 1) <= MOST_LATTICE_POINTS)).any():
        counts[np.where(can_grow, widths / counts, -1).argmax()] += 1
    return counts


def _knots(values: FloatArray, count: int) -> FloatArray:
    """Take the ends, the median, where empty cells are put, and then the values that most rows are far from."""
    distinct, rows = np.unique(values, return_counts=True)
    knots = np.unique([distinct[0], np.quantile(values, 0.5, method="nearest"), distinct[-1]])
    while len(knots) < count:
        gaps = np.abs(distinct[:, None] - knots).min(axis=1)
        knots = np.sort(np.append(knots, distinct[(gaps * np.sqrt(rows)).argmax()]))
    return knots


@dataclass(frozen=True)
class MonotoneSum:
    kernel_sum: KernelSum
    lattice: Lattice

    def evaluate(self, points: FloatArray) -> FloatArray:
        lattice = self.lattice
        along = points[:, lattice.dimensions] * lattice.signs
        inside = np.minimum(np.maximum(along, self._ends[0]), self._ends[1])
        others = points.copy()
        others[:, lattice.dimensions] = 0
        values: FloatArray = others @ self.kernel_sum.slopes + (along - inside) @ lattice.slopes
        for block in blocks(len(points), max(self._on_lattice.shape)):
            values[block] += self._interpolated(self._in_order(self._lattice_values(others[block])), inside[block])
        return values + self.kernel_sum.intercept

    def _lattice_values(self, others: FloatArray) -> FloatArray:
        """Return the sum at each lattice point (the leading axes) for each row (the last axis)."""
        kernel = np.exp(self._without_lattice.exponents(others))
        if self.kernel_sum.narrow_share:
            kernel = np.hstack([kernel, narrow_in_place(kernel.copy())])
        values = self._on_lattice @ kernel.T + self._trend
        return values.reshape(*map(len, self.lattice.knots), len(others))

    @staticmethod
    def _in_order(values: FloatArray) -> FloatArray:
        axes = tuple(range(values.ndim - 1))
        # The lowest value above is the highest below, in a lattice that is turned round and negated.
        both = np.stack([values, -np.flip(values, axes)], axis=-2)
        for axis in axes:
            layers = both.swapaxes(0, axis)
            for lower, upper in pairwise(layers):
                np.maximum(lower, upper, out=upper)
        return np.asarray((both[..., 0, :] - np.flip(both[..., 1, :], axes)) / 2)

    def _interpolated(self, values: FloatArray, inside: FloatArray) -> FloatArray:
        for knots, own in zip(self.lattice.knots, inside.T, strict=False):
            steps = np.arange(len(knots))
            weights = np.maximum(1 - np.abs(np.interp(own, knots, steps) - steps[:, None]), 0)
            values = np.einsum("k...r,kr->...r", values, weights)
        return values

    @cached_property
    def _ends(self) -> FloatArray:
        """The lattice's lowest and highest corner, with 0 for the inputs that aren't on it."""
        ends = np.zeros((2, len(self.lattice.dimensions)))
        ends[:, : len(self.lattice.knots)] = np.transpose([knots[[0, -1]] for knots in self.lattice.knots])
        return ends

    @cached_property
    def _lattice_points(self) -> FloatArray:
        knots = self.lattice.knots
        points = np.zeros((np.prod([len(own) for own in knots]), len(self.lattice.dimensions)))
        points[:, : len(knots)] = np.stack(np.meshgrid(*knots, indexing="ij"), axis=-1).reshape(-1, len(knots))
        return points * self.lattice.signs

    @cached_property
    def _trend(self) -> FloatArray:
        return (self._lattice_points @ self.kernel_sum.slopes[self.lattice.dimensions])[:, None]

    @cached_property
    def _without_lattice(self) -> KernelSum:
        vectors = self.kernel_sum.vectors.copy()
        vectors[:, self.lattice.dimensions] = 0
        return replace(self.kernel_sum, vectors=vectors)

    @cached_property
    def _on_lattice(self) -> FloatArray:
        """Each vector's coefficient times its kernel at each lattice point; then the same for the narrow kernel."""
        fitted = self.kernel_sum
        kernel = gaussian_kernel(self._lattice_points, fitted.vectors[:, self.lattice.dimensions], fitted.gamma)
        wide = kernel * fitted.wide_coefficients
        return np.hstack([wide, narrow_in_place(kernel) * fitted.narrow_coefficients]) if fitted.narrow_share else wide
