"""Held-out errors from one quick fit, with no search and no randomness: enough to judge rows and columns by."""

from dataclasses import dataclass

import numpy as np
from sklearn.preprocessing import StandardScaler

from gridseer.arrays import BoolArray, FloatArray
from gridseer.diagnostics import thinned
from gridseer.flow.weighting import MOST_EVIDENCE_ROWS, MOST_WEIGHTED_INPUTS
from gridseer.project_cost.data.encoding import Encoder
from gridseer.project_cost.data.projects import Projects
from gridseer.selection.evidence import refine_weights
from gridseer.selection.relevance import shares, straight_relevance
from gridseer.svr.kernel import blocks

ROUNDS = (8, 12)
FARTHEST_DEVIATIONS = 1e3


@dataclass(frozen=True)
class QuickErrors:
    errors: FloatArray  # each log cost less what the other projects suggest
    spreads: FloatArray  # the size to expect of each
    influence: FloatArray  # for each column, about the share of the log costs' variance that it accounts for


def quick_errors(projects: Projects, trusted: BoolArray) -> QuickErrors:
    """Estimate every project by a Gaussian process on the `trusted` ones other than itself."""
    raw, places = projects.raw, np.flatnonzero(trusted)
    places = np.sort(places[np.unique(projects.groups()[places], return_index=True)[1]])
    places = places[thinned(len(places), MOST_EVIDENCE_ROWS)]
    encoder = Encoder.fit(raw[places], projects.schema)
    features = encoder.transform(raw)
    standard = (
        StandardScaler().fit(features[places]).transform(features).clip(-FARTHEST_DEVIATIONS, FARTHEST_DEVIATIONS)
    )
    deviation = projects.log_costs[places].std() or 1.0
    target = (projects.log_costs - projects.log_costs[places].mean()) / deviation
    relevance = straight_relevance(standard[places], target[places]) + 1e-12
    kept = np.argsort(-relevance, kind="stable")[:MOST_WEIGHTED_INPUTS]
    standard, priors = standard[:, kept], np.tile(shares(relevance[kept]), (2, 1))
    process = refine_weights(standard[places], target[places], priors, encoder.blocks()[kept], ROUNDS)
    means, variances = np.hstack([process.predict(standard[block]) for block in blocks(len(raw), len(places))])
    errors = target - means
    errors[places], variances[places] = process.left_out()
    influence = np.bincount(encoder.sources[kept], process.influence(), minlength=raw.shape[1]).astype(np.float64)
    # A cell that the fit knows nothing of could hide its column's share of what the fit explains.
    unknown = np.isnan(raw)
    for column, table in zip(encoder.categories, encoder.tables, strict=True):
        unknown[:, column] = table.max(axis=1)[np.nan_to_num(raw[:, column], nan=-2).astype(np.int64)] < 1
    variances += unknown @ influence / max(influence.sum(), 1) * np.maximum(1 - variances, 0)
    return QuickErrors(errors * deviation, np.sqrt(variances) * deviation, influence)
