"""Runs of consecutive steps: where they start, how long they are, and sums along them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class Runs:
    """Stretches of a series. Arrays "over the members" have one entry for each step of each run, in order."""

    starts: IntArray
    lengths: IntArray

    @classmethod
    def of(cls, mask: BoolArray) -> Self:
        padded = np.zeros(len(mask) + 2, bool)
        padded[1:-1] = mask
        [edges] = (padded[1:] != padded[:-1]).nonzero()
        return cls(edges[::2], edges[1::2] - edges[::2])

    @classmethod
    def of_equal(cls, labels: IntArray) -> Self:
        """Split a whole array wherever its label changes."""
        is_edge = np.ones(len(labels) + 1, bool)
        is_edge[1:-1] = labels[1:] != labels[:-1]
        [edges] = is_edge.nonzero()
        return cls(edges[:-1], edges[1:] - edges[:-1])

    @property
    def ends(self) -> IntArray:
        return self.starts + self.lengths

    @cached_property
    def firsts(self) -> IntArray:
        """Where each run begins in an array over the members."""
        firsts: IntArray = self.lengths.cumsum() - self.lengths
        return firsts

    @cached_property
    def members(self) -> IntArray:
        shifts = (self.starts - self.firsts).repeat(self.lengths)
        members: IntArray = shifts + np.arange(len(shifts))
        return members

    def where(self, chosen: BoolArray) -> "Runs":
        return Runs(self.starts[chosen], self.lengths[chosen])

    def mask(self, size: int) -> BoolArray:
        mask = np.zeros(size, bool)
        mask[self.members] = True
        return mask

    def totals(self, amounts: FloatArray) -> FloatArray:
        """Add up an array over the members (on its last axis), giving a sum for each run."""
        return np.add.reduceat(amounts, self.firsts, axis=-1)

    def maxima(self, amounts: FloatArray) -> FloatArray:
        return np.maximum.reduceat(amounts, self.firsts, axis=-1)

    def sums(self, amounts: FloatArray) -> FloatArray:
        """Add up an array over the members (on its last axis), giving each member its run's sum."""
        return self.totals(amounts).repeat(self.lengths, axis=-1)

    def running_sums(self, amounts: FloatArray) -> FloatArray:
        running = np.cumsum(amounts)
        return running - np.repeat((running - amounts)[self.firsts], self.lengths)
