"""What a version's record says about selection, the search and the support vectors, as plain JSON."""

from collections.abc import Sequence

import numpy as np
from typing_extensions import TypedDict

from gridseer.flow.learn import Learned
from gridseer.selection.bits_forest import RandomBitsForestSelector
from gridseer.selection.rfe import StableRFE
from gridseer.training import Selector, Tuner
from gridseer.tuning.bayes import estimated_best, estimated_errors
from gridseer.tuning.objective import Loss

SURFACE_STEPS = 21
MOST_LISTED_FEATURES = 200
MOST_LISTED_VECTORS = 100
MOST_VECTOR_FEATURES = 8


class FeatureRecord(TypedDict):
    """One input. `relevance` sums to 1 over the kept ones."""

    name: str
    kept: bool
    relevance: float
    count: int | None  # RFE: the repeats in which it survived
    importance: float | None  # bits forest: its weight from out-of-bag permutation
    cluster: int | None  # bits forest: its cluster's number


class ClusterRecord(TypedDict):
    """A group of correlated inputs, scored by the sum of their importances."""

    cluster: int
    score: float
    size: int
    kept: int


class SelectionRecord(TypedDict):
    """Features and clusters come best first. At most 200 of the `offered` features are listed."""

    selector: Selector
    weighted: bool
    offered: int
    repeats: int | None
    features: list[FeatureRecord]
    clusters: list[ClusterRecord]


class SearchPoint(TypedDict):
    """One step of a search. `error` is null where the fit did not converge."""

    c: float
    gamma: float
    error: float | None
    observed_best: float | None
    estimated_best: float


class Surface(TypedDict):
    """The error as a Gaussian process estimates it: `errors[i][j]` is at `c[i]` and `gamma[j]`."""

    c: list[float]
    gamma: list[float]
    errors: list[list[float]]


class SearchRecord(TypedDict):
    """The chosen setting and how it was found. Errors are cross-validated, on the standardised target."""

    tuner: Tuner
    loss: Loss
    c: float
    gamma: float
    epsilon: float
    trace: list[SearchPoint]
    surface: Surface


class SupportVector(TypedDict):
    """`row` counts the rows that were learned from, from 1. `values` follow the record's `features`."""

    row: int
    coefficient: float
    values: list[float]


class SupportRecord(TypedDict):
    """Up to 100 of the `count` vectors, heaviest first, on the most relevant features."""

    count: int
    features: list[str]
    vectors: list[SupportVector]


class FlowRecord(TypedDict):
    """The keys that the records of both jobs share."""

    selection: SelectionRecord
    search: SearchRecord
    support_vectors: SupportRecord


def flow_record(learned: Learned, names: Sequence[str]) -> FlowRecord:
    """Describe what was learned. `names` has one name for each input."""
    return FlowRecord(
        selection=_selection(learned, names), search=_search(learned), support_vectors=_support(learned, names)
    )


def _selection(learned: Learned, names: Sequence[str]) -> SelectionRecord:
    rfe = learned.selector if isinstance(learned.selector, StableRFE) else None
    forest = learned.selector if isinstance(learned.selector, RandomBitsForestSelector) else None
    features = [
        FeatureRecord(
            name=name,
            kept=bool(learned.relevance[place] > 0),
            relevance=float(learned.relevance[place]),
            count=int(rfe.counts_[place]) if rfe else None,
            importance=float(forest.weights_[place]) if forest else None,
            cluster=int(forest.clusters_[place]) if forest else None,
        )
        for place, name in enumerate(names)
    ]
    features.sort(key=lambda feature: (-feature["relevance"], -(feature["count"] or feature["importance"] or 0)))
    clusters = []
    for cluster in np.unique(forest.clusters_).tolist() if forest else []:
        members = [feature for feature in features if feature["cluster"] == cluster]
        score = sum(feature["importance"] or 0.0 for feature in members)
        kept = sum(feature["kept"] for feature in members)
        clusters.append(ClusterRecord(cluster=cluster, score=score, size=len(members), kept=kept))
    return SelectionRecord(
        selector=learned.plan.selector,
        weighted=learned.plan.weighted,
        offered=len(names),
        repeats=rfe.n_repeats if rfe else None,
        features=features[:MOST_LISTED_FEATURES],
        clusters=sorted(clusters, key=lambda cluster: -cluster["score"]),
    )


def _search(learned: Learned) -> SearchRecord:
    search, setting = learned.svr.search_, learned.svr.setting_
    steps = zip(
        (10**search.points).tolist(),
        search.errors.tolist(),
        np.minimum.accumulate(search.errors).tolist(),
        estimated_best(search),
        strict=True,
    )
    trace = [
        SearchPoint(c=c, gamma=gamma, error=_finite(error), observed_best=_finite(best), estimated_best=estimate)
        for (c, gamma), error, best, estimate in steps
    ]
    axes = [np.linspace(low, high, SURFACE_STEPS) for low, high in search.bounds]
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 2)
    errors = estimated_errors(search, grid).reshape(SURFACE_STEPS, SURFACE_STEPS)
    return SearchRecord(
        tuner=learned.plan.tuner,
        loss=learned.plan.loss,
        c=setting.c,
        gamma=setting.gamma,
        epsilon=setting.epsilon,
        trace=trace,
        surface=Surface(c=(10 ** axes[0]).tolist(), gamma=(10 ** axes[1]).tolist(), errors=errors.tolist()),
    )


def _support(learned: Learned, names: Sequence[str]) -> SupportRecord:
    fitted = learned.kernel_sum
    values = (fitted.vectors / fitted.scale + fitted.centre)[:, :MOST_VECTOR_FEATURES]
    heaviest = np.argsort(-np.abs(fitted.coefficients), kind="stable")[:MOST_LISTED_VECTORS]
    return SupportRecord(
        count=len(values),
        features=[names[column] for column in fitted.columns[:MOST_VECTOR_FEATURES]],
        vectors=[
            SupportVector(
                row=int(learned.svr.support_[place]) + 1,
                coefficient=float(fitted.coefficients[place]),
                values=values[place].tolist(),
            )
            for place in heaviest
        ],
    )


def _finite(value: float) -> float | None:
    return value if np.isfinite(value) else None
