"""Find costs that were mistyped or are in another unit, by how far they lie from what the other projects suggest.

A cost is suspect where a slip is a likelier cause of its error than the table's own scatter. So an overrun of a few
times stays in, however rare, and in a table that scatters widely only a slip of several zeros is found.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import stats
from scipy.special import softmax

from gridseer.arrays import BoolArray, FloatArray
from gridseer.columns.cells import shown
from gridseer.findings import Finding
from gridseer.project_cost.data.projects import LEAST_DISTINCT_PROJECTS, Projects
from gridseer.project_cost.fit.quick import QuickErrors, quick_errors

# The share of costs expected to have each number of zeros too many, and as many to have that too few.
SLIP_SHARES = {1: 0.0005, 2: 0.0005, 3: 0.004, 4: 0.0005, 6: 0.0005}
SLIP_SHARES_WEIGHT = 200  # in projects; a table with many slips of one size outweighs them
# Any other slip, which is taken to be at least fivefold and spread evenly over this range of log costs.
OTHER_SLIP_SHARE, LEAST_SLIP, SLIP_RANGE = 0.002, 5.0, 25.0
SCATTER = stats.t(6)
# Some tables have a long tail of truly cheap projects. Few have one of dear projects. In degrees of freedom:
LOW_TAILS, HIGH_TAILS = (3.0, 6.0), (6.0, 20.0)
SIDE_QUANTILE = 0.85
SIDE_WEIGHT = 50  # with this many projects, each side's own scatter counts as much as that of both
FAR_OUT = 4.0  # errors beyond this many spreads are kept out of the second fit, suspect or not
TAMED_SPREADS = 2.5
NEAR_A_POWER = 3.0  # in spreads
MOST_FITS = SHARE_STEPS = 3
SUSPECT_CHANCE, MOST_SUSPECT_SHARE = 0.5, 0.25
LEAST_SPREAD = 0.01
KEEPING_FIELDS = ["keep_suspect_costs", "keep_suspect_rows"]

_ZEROS = np.array([sign * zeros for sign in (1, -1) for zeros in SLIP_SHARES])
_SHARES = np.tile(list(SLIP_SHARES.values()), 2)


@dataclass(frozen=True)
class Suspects:
    """One value for each project."""

    marked: BoolArray
    factors: FloatArray
    excess: FloatArray  # the part of each log cost's error that lies beyond `TAMED_SPREADS`
    quick: QuickErrors

    def findings(self, projects: Projects, kept: BoolArray) -> list[Finding]:
        found = []
        for place in np.flatnonzero(self.marked).tolist():
            row, factor = int(projects.rows[place]), float(self.factors[place])
            expected = float(f"{projects.costs[place] * np.exp(-self.quick.errors[place]):.3g}")
            slip = f"{factor:,.0f} times too high" if factor > 1 else f"{1 / factor:,.0f} times too low"
            outcome = "It was kept." if kept[place] else "It was set aside: correct it, or set `keep_suspect_rows`."
            message = (
                f"Column {shown(projects.target)}, row {row}: the cost looks about {slip}, since projects like it "
                f"suggest {expected:,.12g}. {outcome}"
            )
            finding = Finding(code="suspect_cost", message=message, column=projects.target, row=row)
            found.append(finding | {"expected": expected, "factor": factor, "fields": KEEPING_FIELDS})
        return found


def find_suspects(projects: Projects) -> Suspects:
    """Wild costs bend the first fit, so it is repeated without them, and each is judged again."""
    trusted, groups = np.ones(len(projects.costs), bool), projects.groups()
    for done in range(MOST_FITS):
        quick = quick_errors(projects, trusted)
        errors = quick.errors - np.median(quick.errors)
        below, above = _side_spreads(errors, quick.spreads)
        marked = _chances_of_a_slip(errors, below, above) > SUSPECT_CHANCE
        usual = ~marked
        if not done:
            usual &= (errors > -FAR_OUT * below) & (errors < FAR_OUT * above)
        if (usual == trusted).all() or len(np.unique(groups[usual])) < LEAST_DISTINCT_PROJECTS:
            break
        trusted = usual
    too_many = marked.mean() > MOST_SUSPECT_SHARE or len(np.unique(groups[~marked])) < LEAST_DISTINCT_PROJECTS
    if too_many or np.ptp(projects.log_costs[~marked]) == 0:
        marked[:] = False
    excess = errors - errors.clip(-TAMED_SPREADS * below, TAMED_SPREADS * above)
    return Suspects(marked, _factors(errors, np.maximum(below, above)), excess, quick)


def _side_spreads(errors: FloatArray, spreads: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Scale the spreads to the errors seen. Real costs fall far below their estimates more often than far above."""
    scores = errors / spreads
    both = np.median(np.abs(scores)) / SCATTER.ppf(0.75)
    scores = scores[np.abs(scores) <= 2 * FAR_OUT * both]
    sides = np.abs(np.quantile(scores, [1 - SIDE_QUANTILE, SIDE_QUANTILE])) / SCATTER.ppf(SIDE_QUANTILE)
    below, above = (len(scores) * sides + SIDE_WEIGHT * both) / (len(scores) + SIDE_WEIGHT)
    return np.maximum(below * spreads, LEAST_SPREAD), np.maximum(above * spreads, LEAST_SPREAD)


def _chances_of_a_slip(errors: FloatArray, below: FloatArray, above: FloatArray) -> FloatArray:
    """Average over the shapes that the scatter's two tails may have, each by how well it fits the table."""
    large = np.abs(errors) > np.log(LEAST_SLIP)
    other = np.where(large, OTHER_SLIP_SHARE / SLIP_RANGE, 0) + 1e-300
    own = errors - np.log(10) * np.append(0, _ZEROS)[:, None]
    chances, fits = [], []
    for low, high in product(_densities(own, below, LOW_TAILS), _densities(own, above, HIGH_TAILS)):
        densities = np.where(own < 0, low, high)
        genuine, slipped, shares = densities[0], densities[1:], _SHARES
        for _ in range(SHARE_STEPS):
            of_each = shares[:, None] * slipped / (genuine + shares @ slipped + other)
            shares = (of_each.sum(axis=1) + SLIP_SHARES_WEIGHT * _SHARES) / (len(errors) + SLIP_SHARES_WEIGHT)
        slip = shares @ slipped + other
        either = (1 - shares.sum()) * genuine + slip
        chances.append(slip / either)
        fits.append(np.log(either).sum())
    return np.asarray(large * (softmax(fits) @ chances))


def _densities(errors: FloatArray, spreads: FloatArray, tails: tuple[float, ...]) -> list[FloatArray]:
    """Student's t with each of these degrees of freedom, all with the same `SIDE_QUANTILE`."""
    reach = spreads * SCATTER.ppf(SIDE_QUANTILE)
    return [stats.t.pdf(errors, tail, scale=reach / stats.t.ppf(SIDE_QUANTILE, tail)) for tail in tails]


def _factors(errors: FloatArray, spreads: FloatArray) -> FloatArray:
    """The likeliest power of ten where one is near, and else the ratio itself."""
    misses = (errors - np.log(10) * _ZEROS[:, None]) / spreads
    zeros = _ZEROS[(_SHARES[:, None] * SCATTER.pdf(misses)).argmax(axis=0)]
    return np.where(np.abs(misses).min(axis=0) < NEAR_A_POWER, 10.0**zeros, np.exp(errors))
