"""Read a column of rates: tell fractions from per cent, and correct only what is impossible."""

from typing import Literal

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.errors import InvalidInput
from gridseer.findings import Finding

Scale = Literal["fraction", "per cent"]
FULL: dict[Scale, float] = {"fraction": 1.0, "per cent": 100.0}

# A meter that reports before it is on the books lifts a rate a little past 100 %.
HIGHEST_CLIPPED = 1.05
CLEARLY_PER_CENT, CLEARLY_FRACTION = 50, 0.8
FEWEST_ONES = 3


def scale_of(rates: FloatArray) -> Scale | None:
    """Return the scale of most rates, or None if all are zero, which reads the same on both."""
    positive = rates[rates > 0]
    if not len(positive):
        return None
    return "per cent" if np.median(positive) > HIGHEST_CLIPPED else "fraction"


def as_fractions(rates: FloatArray, scale: Scale, column: str) -> tuple[FloatArray, list[Finding]]:
    """Return rates from 0 to 1, with NaN for the impossible ones. Low days stay, however rare: they are outages."""
    _refuse_mixed_scales(rates, scale, column)
    fractions = rates / FULL[scale]
    wrong = np.flatnonzero((fractions < 0) | (fractions > 1 + 1e-9))
    fractions = np.where((fractions < 0) | (fractions > HIGHEST_CLIPPED), np.nan, np.minimum(fractions, 1.0))
    if 2 * len(wrong) > np.count_nonzero(~np.isnan(rates)) and np.isnan(fractions[wrong]).any():
        raise InvalidInput(
            f"Column {column!r}, row {wrong[0] + 1}: {rates[wrong[0]]:g} is not a rate, and nor are most of the "
            "others. Give rates from 0 to 1 or from 0 to 100.",
            "not_a_rate",
        )
    if not len(wrong):
        return fractions, []
    message = (
        f"{len(wrong)} of the rates lie outside 0 to 100 %, the first being {rates[wrong[0]]:g}. Those up to "
        f"{100 * HIGHEST_CLIPPED:g} % were read as 100 %, and the others as missing."
    )
    return fractions, [Finding(code="impossible_value", message=message, column=column, row=int(wrong[0]) + 1)]


def _refuse_mixed_scales(rates: FloatArray, scale: Scale, column: str) -> None:
    if scale == "fraction":
        odd = (rates > CLEARLY_PER_CENT) & (rates <= FULL["per cent"])
    else:
        # Among rates near 100, a 0.98 is far likelier a slip of scale than an outage. A lone 1 may well be one.
        ones = rates == 1
        like_fractions = (rates >= CLEARLY_FRACTION) & (rates < 1) | ones & (ones.sum() >= FEWEST_ONES)
        odd = like_fractions & (np.nanmedian(rates) > CLEARLY_PER_CENT)
    if odd.any():
        row = int(odd.argmax())
        raise InvalidInput(
            f"Column {column!r}, row {row + 1}: {rates[row]:g} seems to be on another scale than most of the rates, "
            f"whose scale is {scale}. Put them all on one scale; write 0 for a day on which almost nothing came in.",
            "mixed_scales",
        )
