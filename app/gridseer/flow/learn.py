"""Select, then tune, on arrays."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.preprocessing import StandardScaler

from gridseer.arrays import FloatArray, IntArray
from gridseer.selection.bits_forest import RandomBitsForestSelector
from gridseer.selection.rfe import StableRFE
from gridseer.svr.kernel import KernelSum
from gridseer.training import Selector, Tuner
from gridseer.tuning.estimator import TunedSVR
from gridseer.tuning.objective import Folds, Loss

MOST_SELECTION_ROWS = 1_000


@dataclass(frozen=True)
class Plan:
    """How to learn. Inputs are scaled to a mean squared distance of 1, and the target to a deviation of 1."""

    selector: Selector
    tuner: Tuner
    seed: int = 0
    rfe_features: int = 5
    rfe_repeats: int = 100
    eliminate: bool = False  # bits forest: run the published elimination of clusters
    weighted: bool = False  # stretch each input in the kernel by its relevance
    c_range: tuple[float, float] = (0.3, 30.0)
    gamma_range: tuple[float, float] = (0.02, 3.0)
    epsilon: float = 0.03
    linear: float = 0.0  # the weight of a linear kernel beside the Gaussian one
    loss: Loss = "absolute"
    evaluations: int | None = None  # None: the tuner's own budget


@dataclass(frozen=True)
class Learned:
    """`kernel_sum` predicts the target, in its own unit, from unscaled rows of all the inputs."""

    plan: Plan
    kernel_sum: KernelSum
    relevance: FloatArray  # for each input, summing to 1; zero where it was dropped
    selector: StableRFE | RandomBitsForestSelector | None
    svr: TunedSVR

    @property
    def selected(self) -> IntArray:
        """The kept inputs, most relevant first."""
        return self.kernel_sum.columns


def learn(inputs: FloatArray, target: FloatArray, plan: Plan, folds: Folds | int = 5) -> Learned:
    """Learn from finite inputs. `folds` are the tuner's: a count of shuffled ones, or your own by time or group."""
    scaler = StandardScaler().fit(inputs)
    standard = scaler.transform(inputs)
    selector, relevance = _select(standard, target, plan)
    columns = np.argsort(-relevance, kind="stable")[: np.count_nonzero(relevance)]
    shares = relevance[columns] if plan.weighted else np.full(len(columns), 1 / len(columns))
    stretch = np.sqrt(shares / 2)
    svr = TunedSVR(
        plan.tuner,
        c_range=plan.c_range,
        gamma_range=plan.gamma_range,
        epsilon=plan.epsilon,
        linear=plan.linear,
        loss=plan.loss,
        cv=folds,
        evaluations=plan.evaluations,
        random_state=plan.seed,
    ).fit(standard[:, columns] * stretch, target)
    kernel_sum = replace(
        svr.kernel_sum_, columns=columns, centre=scaler.mean_[columns], scale=stretch / scaler.scale_[columns]
    )
    return Learned(plan, kernel_sum, relevance, selector, svr)


def _select(
    standard: FloatArray, target: FloatArray, plan: Plan
) -> tuple[StableRFE | RandomBitsForestSelector | None, FloatArray]:
    if plan.selector == "none":
        return None, np.full(standard.shape[1], 1 / standard.shape[1])
    rows = np.sort(np.random.default_rng(plan.seed).permutation(len(target))[:MOST_SELECTION_ROWS])
    selector: StableRFE | RandomBitsForestSelector
    if plan.selector == "rfe":
        selector = StableRFE(plan.rfe_features, plan.rfe_repeats, plan.seed).fit(standard[rows], target[rows])
        scores = selector.counts_.astype(float)
    else:
        selector = RandomBitsForestSelector(eliminate=plan.eliminate, random_state=plan.seed)
        scores = selector.fit(standard[rows], target[rows]).weights_
    relevance = (scores + 1e-12) * selector.support_
    return selector, relevance / relevance.sum()
