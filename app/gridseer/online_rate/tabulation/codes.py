"""Tell the numbers that a meter or a collector sends in place of a reading."""

import numpy as np

from gridseer.arrays import BoolArray, FloatArray
from gridseer.timeline.runs import Runs

# The largest number that a field can hold, in binary or in decimal, under each usual decimal scale.
_FULL_FIELDS = (
    [2**bits - 1 for bits in (15, 16, 24, 31, 32)] + [2**15, 2**31] + [10**nines - 1 for nines in range(4, 11)]
)
CODES = np.r_[np.outer(_FULL_FIELDS, [1, 0.1, 0.01, 0.001]).ravel().round(3), 999]
FEWEST_REPEATS = 3
FAR_ABOVE_USUAL = 100


def no_data_codes(values: FloatArray) -> BoolArray:
    """Mark values such as 65535 or -9999. A true reading can be one by chance, so it must repeat or stand far out."""
    sizes = np.abs(values)
    marked: BoolArray = sizes >= CODES.min()
    marked[marked] = np.isin(sizes[marked].clip(max=CODES.max() + 1).round(3), CODES)
    if not marked.any():
        return marked
    runs = Runs.of(marked)
    repeated = runs.where(runs.lengths >= FEWEST_REPEATS).mask(len(values))
    others = sizes[~marked & (sizes > 0)]
    usual = np.median(others) if len(others) else 0.0
    return np.asarray(repeated | (marked & (sizes > FAR_ABOVE_USUAL * usual)))
