"""Find the rows that add up other rows. Learned as projects, they would make any project with empty cells look huge."""

import re
from bisect import bisect_left, bisect_right

import numpy as np
import pandas as pd

from gridseer.arrays import BoolArray, FloatArray

TOLERANCE = 1e-3  # a spreadsheet sums before it rounds
UNLABELLED_TOLERANCE = 1e-5
LEAST_ROWS_SUMMED = 10

_LABEL = re.compile(
    r"(?<![a-z])(?:sub)?(?:total[es]?|totaal|totaux|sum|somme|soma|suma)(?![a-z])|summe|gesamt|ergebnis"
    r"|[合总小] ?计|汇总",
    re.IGNORECASE,
)


def find_total_rows(projects: pd.DataFrame, target: str) -> pd.Index:
    """Return the rows labelled like "North total" whose cost is the sum of the projects right above or below.

    The first or last row needs no label if it is the sum of all the projects.
    """
    costs, labelled = projects[target].to_numpy(float), np.zeros(len(projects), bool)
    for _, column in projects.select_dtypes(exclude=["number", "datetime"]).items():
        labels = [text for text in column.dropna().unique() if _LABEL.search(text)]
        # A word that most rows have, as in a scope of "total rebuild", marks none of them.
        if (marked := column.isin(labels).to_numpy()).sum() <= len(costs) / 2:
            labelled |= marked
    totals = _sums_of_runs(costs, labelled) | _sums_of_runs(costs[::-1], labelled[::-1])[::-1]
    everything = costs[~totals].sum()
    for end in (0, -1) if len(costs) >= LEAST_ROWS_SUMMED else ():
        totals[end] |= abs(everything - 2 * costs[end]) <= UNLABELLED_TOLERANCE * costs[end]
    return projects.index[totals]


def _sums_of_runs(costs: FloatArray, labelled: BoolArray) -> BoolArray:
    """Mark the labelled rows that sum the projects since the top, or since an earlier total."""
    totals = np.zeros(len(costs), bool)
    starts, running = [0.0], 0.0
    for row, cost in enumerate(costs.tolist()):
        if labelled[row] and _has_near(starts, running - cost, TOLERANCE * cost):
            totals[row] = True
            starts.append(running)
        else:
            running += cost
    return totals


def _has_near(rising: list[float], value: float, margin: float) -> bool:
    return bisect_right(rising, value + margin) > bisect_left(rising, value - margin)
