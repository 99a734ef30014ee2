"""Which of a step's readings stands."""

import numpy as np
import pandas as pd

from gridseer.arrays import BoolArray, IntArray
from gridseer.fleets.layers.columns import UNDATED, SourceMark
from gridseer.readings import Quality

NO_ROW = -1


def standing_rows(rows: pd.DataFrame, cells: IntArray, size: int) -> IntArray:
    """Return, for each of `size` cells, the row that brought the reading which stands there, or `NO_ROW`.

    `cells` says where each received row belongs; rows with a negative one don't count.
    """
    cells = np.where(cells < 0, size, cells)
    standing = np.full(size + 1, NO_ROW)
    standing[cells] = np.arange(len(cells))
    is_shared = np.bincount(cells, minlength=size + 1) > 1
    is_shared[size] = False
    if is_shared.any():
        rivals = np.flatnonzero(is_shared[cells])
        rivals = rivals[np.lexsort((rows["number"].to_numpy()[rivals], cells[rivals]))]
        firsts = np.flatnonzero(np.diff(cells[rivals], prepend=-1))
        standing[cells[rivals[firsts]]] = rivals[_winners(rows.take(rivals), firsts)]
    return standing[:size]


def _winners(rivals: pd.DataFrame, firsts: IntArray) -> IntArray:
    """Let each cell's readings, which start at `firsts`, meet the one that stands in their order of arrival."""
    counts = np.diff(firsts, append=len(rivals))
    latest, origin = firsts.copy(), firsts.copy()
    for turn in range(1, int(counts.max())):
        cells = np.flatnonzero(counts > turn)
        newer = firsts[cells] + turn
        wins = _replaces(rivals, newer, latest[cells])
        # A reading that is merely sent again stays with the delivery that first brought it.
        is_news = wins & ~same_readings(rivals, newer, latest[cells])
        latest[cells[wins]], origin[cells[is_news]] = newer[wins], newer[is_news]
    return origin


def _replaces(rows: pd.DataFrame, newer: IntArray, older: IntArray) -> BoolArray:
    """Whether a reading takes the place of one that arrived before it."""
    has_value = ~np.isnan(rows["value"].to_numpy())
    is_actual = (rows["quality"].to_numpy() != Quality.ESTIMATED) & (rows["mark"].to_numpy() != SourceMark.SPREAD)
    is_firm = is_actual | rows["final"].to_numpy()
    firmness, updated = has_value.astype(np.int64) + (has_value & is_firm), rows["updated"].to_numpy()
    is_outdated = (updated[newer] != UNDATED) & (updated[newer] < updated[older])
    wins: BoolArray = np.where(firmness[newer] == firmness[older], ~is_outdated, firmness[newer] > firmness[older])
    return wins


def same_readings(rows: pd.DataFrame, one: IntArray, other: IntArray) -> BoolArray:
    """Whether two rows say the same. `NO_ROW` is the same only as itself."""
    same: BoolArray = one == other
    both = ~same & (one != NO_ROW) & (other != NO_ROW)
    agree = [rows[name].to_numpy()[one[both]] == rows[name].to_numpy()[other[both]] for name in _SAID]
    same[both] = np.all(agree, axis=0)
    return same


_SAID = ("value", "quality", "mark", "holds", "multiplier")
