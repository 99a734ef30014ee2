"""Axes whose ticks are few, round and plainly written."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from gridseer.arrays import FloatArray
from gridseer.presentation.figures import number

LEAST_TICK_GAP = 0.6  # as a share of the widest
SUFFIXES = {"bn": 1e9, "M": 1e6}


def linear_scale(axis: Axis, unit: str = "", whole: bool = False) -> None:
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10], integer=whole))
    axis.set_major_formatter(FuncFormatter(lambda value, _: _tick(value) + unit))


def log_scale(axis: Axis, unit: str = "") -> None:
    """Call it once the data is drawn, as the ticks depend on how many powers of ten it spans."""
    (axis.axes.set_xscale if axis is axis.axes.xaxis else axis.axes.set_yscale)("log")
    linear_scale(axis, unit)
    axis.set_minor_locator(NullLocator())
    low, high = np.log10(axis.get_view_interval())
    if high - low > 1:
        axis.set_major_locator(LogLocator(subs=(1, 3) if high - low < (2.5 if unit else 3) else (1,), numticks=7))


def day_numbers(stamps: ArrayLike) -> FloatArray:
    return np.asarray(date2num(np.asarray(stamps, "datetime64[s]")), np.float64)  # type: ignore[no-untyped-call]


def time_scale(axes: Axes, width_px: int) -> None:
    """Label an x axis of `day_numbers`, once the data is drawn."""
    axes.set_xmargin(0.01)
    locator = AutoDateLocator(minticks=2, maxticks=width_px // 65)  # type: ignore[no-untyped-call]
    formats = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"]
    firsts = ["", "%b %Y", "%d %b", "%d %b", "%H:%M", "%H:%M"]
    formatter = ConciseDateFormatter(locator, None, formats, None, firsts, False)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    ticks = axes.get_xticks()
    # Ticks start afresh each month, which can put the 29th beside the 1st.
    gaps = np.diff(ticks, append=np.inf)
    axes.xaxis.set_major_locator(FixedLocator(ticks[gaps > LEAST_TICK_GAP * gaps[:-1].max(initial=0)].tolist()))
    axes.xaxis.set_major_formatter(formatter)


def _tick(value: float) -> str:
    for suffix, size in SUFFIXES.items():
        if size <= abs(value) < 1000 * size:
            return number(value / size, 9) + suffix
    return number(value, 9)
