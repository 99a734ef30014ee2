"""Select, then tune, on arrays."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.preprocessing import StandardScaler

from gridseer.arrays import FloatArray, IntArray
from gridseer.flow.weighting import InputFacts, Metric, even_metric, weighted_metric
from gridseer.selection.bits_forest import RandomBitsForestSelector
from gridseer.selection.relevance import blended_relevance, even_relevance
from gridseer.selection.rfe import StableRFE
from gridseer.svr.kernel import KernelSum
from gridseer.training import Selector, Tuner
from gridseer.tuning.estimator import TunedSVR
from gridseer.tuning.objective import Folds, Loss

MOST_SELECTION_ROWS = 1_000

FittedSelector = StableRFE | RandomBitsForestSelector | None


@dataclass(frozen=True)
class Plan:
    """How to learn. Inputs are scaled to a mean squared distance of 1, and the target to a deviation of 1.

    With `weighted`, each input is stretched by its relevance and has its own linear weight, and the ranges and
    `epsilon` are multiples of the values that the weighting suggests.
    """

    selector: Selector
    tuner: Tuner
    seed: int = 0
    rfe_features: int = 5
    rfe_repeats: int = 100
    eliminate: bool = False  # bits forest: run the published elimination of clusters
    trees: int = 32  # bits forest
    weighted: bool = False
    c_range: tuple[float, float] = (0.3, 30.0)
    gamma_range: tuple[float, float] = (0.02, 3.0)
    epsilon: float = 0.03
    rounding: float = 0.0  # of the loss; see `Setting`
    pull: float = 0.0  # of the search, towards the middle of the ranges; see `TunedSVR`
    linear: float = 0.0  # the weight of a linear kernel beside the Gaussian one
    loss: Loss = "absolute"
    evaluations: int | None = None  # None: the tuner's own budget


@dataclass(frozen=True)
class Learned:
    """`kernel_sum` predicts the target, in its own unit, from unscaled rows of all the inputs."""

    plan: Plan
    kernel_sum: KernelSum
    relevance: FloatArray  # for each input, summing to 1; zero where it was dropped
    selector: FittedSelector
    svr: TunedSVR

    @property
    def selected(self) -> IntArray:
        """The kept inputs, most relevant first."""
        return self.kernel_sum.columns


def learn(
    inputs: FloatArray,
    target: FloatArray,
    plan: Plan,
    folds: Folds | int = 5,
    distinct: IntArray | None = None,
    facts: InputFacts | None = None,
) -> Learned:
    """Learn from finite inputs. `folds` are the tuner's: a count of shuffled ones, or your own by time or group.

    Where rows repeat, list one of each in `distinct`: selection would take a row's copy for proof of a pattern.
    """
    scaler = StandardScaler().fit(inputs)
    standard = scaler.transform(inputs)
    offered = np.arange(len(target)) if distinct is None else distinct
    sample = np.random.default_rng(plan.seed).permutation(offered)[:MOST_SELECTION_ROWS]
    selector, metric = select(standard[sample], (target[sample] - target.mean()) / (target.std() or 1.0), plan, facts)
    columns = metric.columns
    svr = TunedSVR(
        plan.tuner,
        c_range=(plan.c_range[0] * metric.c_unit, plan.c_range[1] * metric.c_unit),
        gamma_range=(plan.gamma_range[0] * metric.gamma_unit, plan.gamma_range[1] * metric.gamma_unit),
        epsilon=plan.epsilon * metric.epsilon_unit,
        linear=metric.linear,
        narrow_share=metric.narrow_share,
        rounding=plan.rounding * metric.epsilon_unit / metric.c_unit,
        pull=plan.pull,
        loss=plan.loss,
        cv=folds,
        evaluations=plan.evaluations,
        random_state=plan.seed,
    ).fit(standard[:, columns] * metric.stretch, target)
    kernel_sum = replace(
        svr.kernel_sum_, columns=columns, centre=scaler.mean_[columns], scale=metric.stretch / scaler.scale_[columns]
    )
    relevance = np.bincount(columns, metric.relevance, minlength=inputs.shape[1]).astype(np.float64)
    return Learned(plan, kernel_sum, relevance, selector, svr)


def select(
    standard: FloatArray, target: FloatArray, plan: Plan, facts: InputFacts | None = None
) -> tuple[FittedSelector, Metric]:
    """Choose and weigh the inputs, from standardised rows in random order."""
    selector: FittedSelector = None
    if plan.selector == "rfe":
        selector = StableRFE(plan.rfe_features, plan.rfe_repeats, plan.seed).fit(standard, target)
        relevance = (selector.counts_ + 1e-12) * selector.support_
    elif plan.selector == "bits_forest":
        selector = RandomBitsForestSelector(eliminate=plan.eliminate, n_trees=plan.trees, random_state=plan.seed).fit(
            standard, target
        )
        relevance = (selector.weights_ + 1e-12) * selector.support_
        if plan.weighted:
            blended = blended_relevance(standard, target, selector.weights_) + 1e-12
            relevance = blended * selector.support_ if plan.eliminate else blended
    else:
        relevance = even_relevance(standard) if plan.weighted else np.ones(standard.shape[1])
    if plan.weighted:
        facts = facts or InputFacts.plain(standard.shape[1])
        if selector is None:
            facts = replace(facts, required=np.ones(standard.shape[1], bool))
        return selector, weighted_metric(standard, target, relevance, facts, plan.trees, plan.seed)
    return selector, even_metric(relevance, plan.linear)
