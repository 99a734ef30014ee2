"""Which of a step's readings stands."""

from collections.abc import Mapping

import numpy as np

from gridseer.arrays import BoolArray, IntArray
from gridseer.fleets.layers.columns import UNDATED, DeliveredMark
from gridseer.readings import Quality

NO_ROW = -1

Columns = Mapping[str, np.ndarray]


def standing_rows(rows: Columns, cells: IntArray, size: int) -> IntArray:
    """Return, for each of `size` cells, the row that brought the reading which stands there, or `NO_ROW`.

    `cells` says where each received row belongs; rows with −1 don't count.
    """
    # The last place takes the rows that don't count.
    standing = np.full(size + 1, NO_ROW)
    standing[cells] = np.arange(len(cells), dtype=np.int32)
    if np.count_nonzero(standing[:size] != NO_ROW) < np.count_nonzero(cells >= 0):
        is_shared = np.zeros(size + 1, bool)
        is_shared[cells[standing[cells] != np.arange(len(cells))]] = True
        is_shared[size] = False
        rivals = np.flatnonzero(is_shared[cells])
        rivals = rivals[np.lexsort((rows["number"][rivals], cells[rivals]))]
        firsts = np.flatnonzero(np.diff(cells[rivals], prepend=-1))
        standing[cells[rivals[firsts]]] = rivals[
            _winners({name: column[rivals] for name, column in rows.items()}, firsts)
        ]
    return standing[:size]


def _winners(rivals: Columns, firsts: IntArray) -> IntArray:
    """Let each cell's readings, which start at `firsts`, meet the one that stands in their order of arrival."""
    counts = np.diff(firsts, append=len(rivals["number"]))
    latest, origin = firsts.copy(), firsts.copy()
    for turn in range(1, int(counts.max())):
        cells = np.flatnonzero(counts > turn)
        newer = firsts[cells] + turn
        wins = _replaces(rivals, newer, latest[cells])
        # A reading that is merely sent again stays with the delivery that first brought it.
        is_news = wins & ~same_readings(rivals, newer, latest[cells])
        latest[cells[wins]], origin[cells[is_news]] = newer[wins], newer[is_news]
    return origin


def _replaces(rows: Columns, newer: IntArray, older: IntArray) -> BoolArray:
    """Whether a reading takes the place of one that arrived before it."""
    has_value = ~np.isnan(rows["value"])
    is_actual = (rows["quality"] != Quality.ESTIMATED) & (rows["mark"] != DeliveredMark.SPREAD)
    is_firm = is_actual | rows["final"]
    firmness, updated = has_value.astype(np.int64) + (has_value & is_firm), rows["updated"]
    is_outdated = (updated[newer] != UNDATED) & (updated[newer] < updated[older])
    wins: BoolArray = np.where(firmness[newer] == firmness[older], ~is_outdated, firmness[newer] > firmness[older])
    return wins


def same_readings(rows: Columns, one: IntArray, other: IntArray) -> BoolArray:
    """Whether two rows say the same. `NO_ROW` is the same only as itself."""
    same: BoolArray = one == other
    both = ~same & (one != NO_ROW) & (other != NO_ROW)
    agree = [rows[name][one[both]] == rows[name][other[both]] for name in _SAID]
    same[both] = np.all(agree, axis=0)
    return same


_SAID = ("value", "quality", "mark", "holds", "multiplier")
