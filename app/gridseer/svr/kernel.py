"""A fitted SVR as a plain sum of Gaussian kernels, which needs only NumPy to store and serve."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from operator import mul
from typing import Any, Self

import numpy as np

from gridseer.arrays import FloatArray, IntArray

# Rows are taken in blocks of this many kernel values, which stay in the processor's cache and bound the memory.
BLOCK_CELLS = 32_768
# Farther out than this every kernel is zero, so clipping loses nothing and keeps squares finite.
FARTHEST = 1e6
# A narrow kernel is the usual one squared this many times, so its gamma is 8 times as large and it costs no `exp`.
SQUARINGS = 3
NARROWING = 2**SQUARINGS
_QUADRATURE = np.polynomial.legendre.leggauss(12)


def blocks(rows: int, width: int) -> list[slice]:
    """Split rows so that a block's values against `width` others stay small."""
    step = max(BLOCK_CELLS // max(width, 1), 16)
    return [slice(start, start + step) for start in range(0, rows, step)]


def squared_distances(points: FloatArray, others: FloatArray) -> FloatArray:
    distances: FloatArray = (-2 * points) @ others.T
    distances += (points**2).sum(axis=1)[:, None]
    distances += (others**2).sum(axis=1)
    return np.maximum(distances, 0, out=distances)


def narrow_in_place(kernel: FloatArray) -> FloatArray:
    for _ in range(SQUARINGS):
        np.square(kernel, out=kernel)
    return kernel


def with_narrow_part(kernel: FloatArray, narrow_share: float) -> FloatArray:
    """Mix in a narrow kernel, with which rows that are nearly alike share what the others don't."""
    if not narrow_share:
        return kernel
    return (1 - narrow_share) * kernel + narrow_share * narrow_in_place(kernel.copy())


def gaussian_kernel(points: FloatArray, others: FloatArray, gamma: float, narrow_share: float = 0.0) -> FloatArray:
    return with_narrow_part(np.exp(-gamma * squared_distances(points, others)), narrow_share)


@dataclass(frozen=True)
class KernelSum:
    """f(x) = intercept + slopes·z + Σ coefficientᵢ exp(−gamma |z − vectorᵢ|²), with z = (x[columns] − centre) scale.

    The `narrow_share` of each kernel has `NARROWING` times that gamma.
    """

    columns: IntArray
    centre: FloatArray
    scale: FloatArray
    vectors: FloatArray
    coefficients: FloatArray
    slopes: FloatArray
    gamma: float
    intercept: float
    narrow_share: float = 0.0

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return cls(**stored)

    def to_dict(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def rescaled(self, factor: float, offset: float) -> Self:
        """Return the sum that predicts `factor` × f(x) + `offset`."""
        return replace(
            self,
            coefficients=self.coefficients * factor,
            slopes=self.slopes * factor,
            intercept=self.intercept * factor + offset,
        )

    def project(self, inputs: FloatArray) -> FloatArray:
        """Return the rows as points of the space in which the kernel measures distance."""
        points: FloatArray = (inputs.take(self.columns, axis=1) - self.centre) * self.scale
        return np.minimum(np.maximum(points, -FARTHEST), FARTHEST)

    def predict(self, inputs: FloatArray) -> FloatArray:
        return self.evaluate(self.project(inputs))[0]

    def evaluate(self, points: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return f at projected points, and each one's squared distance to its nearest vector, times gamma."""
        values: FloatArray = points @ self.slopes + self.intercept
        nearest = np.zeros(len(points))
        for block in blocks(len(points), len(self.vectors)) if len(self.vectors) else ():
            exponents = self.exponents(points[block])
            nearest[block] = exponents.max(axis=1)
            kernel = np.exp(exponents, out=exponents)
            values[block] += kernel @ self.wide_coefficients
            if self.narrow_share:
                values[block] += narrow_in_place(kernel) @ self.narrow_coefficients
        return values, np.abs(nearest)

    def kernels_at(self, point: list[float]) -> tuple[float, float]:
        """Return the Gaussian part of f at one point, and its distance as `evaluate` gives it, in the fewest steps."""
        exponents = np.dot([*point, sum(map(mul, point, point)), 1.0], self._lifted_vectors)
        nearest = exponents.item(exponents.argmax())
        value = np.exp(exponents).dot(self.wide_coefficients)
        if self.narrow_share:
            value += np.exp(exponents * NARROWING).dot(self.narrow_coefficients)
        return float(value), abs(nearest)

    def contributions(self, points: FloatArray) -> FloatArray:
        """Split f(point) − f(0) among the dimensions, by integrating the gradient along the line between them."""
        nodes, weights = _QUADRATURE
        gradients = np.zeros_like(points)
        for block in blocks(len(points), len(self.vectors)):
            for share, weight in zip((nodes + 1) / 2, weights, strict=True):
                along = share * points[block]
                kernel = np.exp(self.exponents(along))
                pulls = kernel * self.wide_coefficients
                if self.narrow_share:
                    pulls += narrow_in_place(kernel) * (NARROWING * self.narrow_coefficients)
                gradients[block] += weight * self.gamma * (pulls @ self.vectors - pulls.sum(axis=1)[:, None] * along)
        return points * (gradients + self.slopes)

    def exponents(self, points: FloatArray) -> FloatArray:
        """Return −gamma × the squared distance from each point to each vector, in one matrix product."""
        lifted = np.empty((len(points), points.shape[1] + 2))
        lifted[:, :-2] = points
        lifted[:, -2] = np.vecdot(points, points)
        lifted[:, -1] = 1
        return lifted @ self._lifted_vectors

    @cached_property
    def wide_coefficients(self) -> FloatArray:
        return (1 - self.narrow_share) * self.coefficients

    @cached_property
    def narrow_coefficients(self) -> FloatArray:
        return self.narrow_share * self.coefficients

    @cached_property
    def _lifted_vectors(self) -> FloatArray:
        lengths = (self.vectors**2).sum(axis=1)
        return -self.gamma * np.vstack([-2 * self.vectors.T, np.ones_like(lengths), lengths])
