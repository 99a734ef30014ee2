"""Generated example data. None of these projects is real."""

import numpy as np
import pandas as pd

ESCALATION_RATE = 0.03
TERRAIN_FACTORS = {"flat": 1.0, "hilly": 1.2, "mountain": 1.6, "urban": 2.0}


def example_projects(count: int = 120, seed: int = 0) -> pd.DataFrame:
    """Return transmission lines whose cost follows their size, voltage and terrain, with noise.

    Each cost is in millions, in the money of its own year.
    """
    rng = np.random.default_rng(seed)
    voltage_kv = rng.choice([110, 220, 330, 500], count, p=[0.35, 0.35, 0.15, 0.15])
    length_km = (rng.lognormal(3.3, 0.7, count) * (voltage_kv / 220) ** 0.5).round(1)
    circuits = rng.choice([1, 2], count, p=[0.55, 0.45])
    terrain = rng.choice(list(TERRAIN_FACTORS), count, p=[0.4, 0.3, 0.18, 0.12])
    line = 0.6 * length_km**0.92 * (voltage_kv / 220) ** 0.85 * circuits**0.6
    line *= [TERRAIN_FACTORS[kind] for kind in terrain]
    terminals = 1.2 * circuits * voltage_kv / 220
    year = rng.integers(2012, 2026, count)
    prices = (1 + ESCALATION_RATE) ** (year - 2025)
    return pd.DataFrame(
        {
            "project": [f"Example line {number:03}" for number in range(1, count + 1)],
            "year": year,
            "voltage_kv": voltage_kv,
            "length_km": length_km,
            "circuits": circuits,
            "terrain": terrain,
            "cost": ((line + terminals) * prices * rng.lognormal(0, 0.1, count)).round(2),
        }
    )
