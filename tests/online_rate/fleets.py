"""Small generated fleets with planted effects, and shortcuts to train on them."""

from functools import cache

import numpy as np
import pandas as pd

from gridseer.columns.typed import table_from_rows
from gridseer.online_rate.examples import example_fleet
from gridseer.online_rate.model import RateModel
from gridseer.online_rate.options import RateOptions
from gridseer.online_rate.train import train


def rows_of(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def table_of(frame):
    return table_from_rows(rows_of(frame))


def trained_on(frame, **options):
    return train(table_of(frame), RateOptions(**{"rfe_repeats": 20, **options}), lambda stage, share: None)


def model_of(frame, **options):
    return RateModel(trained_on(frame, **options).payload)


@cache
def trained_example():
    return trained_on(example_fleet(150))


def noisy_fleet(days=130, seed=0, level=0.98, noise=0.002, start="2024-01-01"):
    """Only dates and rates, with nothing to learn. It starts on a Monday."""
    rates = level + np.random.default_rng(seed).normal(0, noise, days)
    return pd.DataFrame({"date": pd.date_range(start, periods=days).strftime("%Y-%m-%d"), "online_rate": rates})


def counted_fleet(sizes, seed=0, level=0.985, unexplained=0.0):
    """A fleet whose meters are offline for two stated causes, and a share of them for no stated one."""
    random = np.random.default_rng(seed)
    sizes = np.asarray(sizes).round().astype(int)
    no_signal, weak_signal = random.binomial(sizes, (1 - level) / 2 * random.uniform(0.4, 1.6, (2, len(sizes))))
    online = sizes - no_signal - weak_signal - random.binomial(sizes, unexplained)
    return noisy_fleet(len(sizes)).assign(
        online_rate=online / sizes, expected=sizes, no_signal=no_signal, weak_signal=weak_signal
    )


def district_fleet(levels, days=130):
    frames = [
        counted_fleet(np.full(days, 1_000 * (1 + seed)), seed, level).assign(district=name)
        for seed, (name, level) in enumerate(levels.items())
    ]
    return pd.concat(frames, ignore_index=True)


def values(estimates, key="value"):
    return np.array([estimate[key] for estimate in estimates])


def codes(answer):
    return {finding["code"] for finding in answer["findings"]}
