"""The stretch of time that a chart shows. It is in the page's address, as `from` and `until`."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated, Self

import numpy as np
from fastapi import Query
from pydantic import NaiveDatetime

from gridseer.arrays import TimeArray

FACTOR = 4
SHORTEST = timedelta(hours=2)
LEAST_CONTEXT = timedelta(days=1)

From = Annotated[NaiveDatetime | None, Query(alias="from")]
Until = Annotated[NaiveDatetime | None, Query(alias="until")]


def around(start: str, end: str) -> dict[str, str]:
    """Return the address of a view that shows a span, given in ISO 8601, with as much again on either side."""
    first, last = (datetime.fromisoformat(moment).replace(tzinfo=None) for moment in (start, end))
    context = max(LEAST_CONTEXT, last - first)
    return Zoom(first - context, last + context, first, last).query


@dataclass(frozen=True)
class Zoom:
    """`start` to `end` is in view, of all that there is from `first` to `last`."""

    start: datetime
    end: datetime
    first: datetime
    last: datetime

    @classmethod
    def within(cls, first: datetime, last: datetime, start: datetime | None, end: datetime | None) -> Self:
        """Keep the length asked for where there is room, and move the view inside what there is."""
        start, end = start or first, end or last
        length = min(max(end - start, SHORTEST), last - first)
        start = min(max(start, first), last - length)
        return cls(start, start + length, first, last)

    @property
    def query(self) -> dict[str, str]:
        return {"from": self.start.isoformat(timespec="minutes"), "until": self.end.isoformat(timespec="minutes")}

    def showing(self, start: datetime, end: datetime) -> Self:
        return self.within(self.first, self.last, start, end)

    def moves(self) -> dict[str, Self | None]:
        """Return where each button leads, or None where it would change nothing."""
        length = self.end - self.start
        middle, closer = self.start + length / 2, max(length / FACTOR, SHORTEST)
        views = {
            "Earlier": self.showing(self.start - length, self.start),
            "Later": self.showing(self.end, self.end + length),
            "Zoom in": self.showing(middle - closer / 2, middle + closer / 2),
            "Zoom out": self.showing(middle - length * FACTOR / 2, middle + length * FACTOR / 2),
            "All": self.showing(self.first, self.last),
        }
        return {name: None if view.query == self.query else view for name, view in views.items()}

    def steps(self, timestamps: TimeArray) -> slice:
        in_order = np.maximum.accumulate(timestamps)  # an hour repeats when clocks go back
        first = np.searchsorted(in_order, np.datetime64(self.start), "left")
        return slice(int(first), int(np.searchsorted(in_order, np.datetime64(self.end), "right")))
