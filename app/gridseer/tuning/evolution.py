"""Differential evolution, DE/best/2/bin with greedy selection."""

import numpy as np
from scipy.optimize import differential_evolution
from scipy.stats import qmc

from gridseer.arrays import FloatArray
from gridseer.tuning.search import Objective, Search

POPULATION = 6
MUTATION = 0.5  # F
CROSSOVER = 0.9  # CR
AGREEMENT = 0.003  # stop once the population's errors spread by less than this share of their mean


def evolve(
    objective: Objective, bounds: FloatArray, evaluations: int, seed: int, population: int = POPULATION
) -> Search:
    """Minimise until the population agrees or the evaluations are spent."""
    points: list[FloatArray] = []
    errors: list[float] = []

    def recorded(point: FloatArray) -> float:
        points.append(point.copy())
        errors.append(objective(point))
        return errors[-1]

    rng = np.random.default_rng(seed)
    first_generation = qmc.scale(qmc.LatinHypercube(len(bounds), rng=rng).random(population), *bounds.T)
    result = differential_evolution(
        recorded,
        bounds,
        strategy="best2bin",
        init=first_generation,
        maxiter=max(evaluations // population - 1, 1),
        mutation=MUTATION,
        recombination=CROSSOVER,
        tol=AGREEMENT,
        polish=False,
        rng=rng,
    )
    return Search(bounds, np.array(points), np.array(errors), result.x)
