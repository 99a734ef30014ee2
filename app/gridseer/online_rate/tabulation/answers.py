"""The daily table of meters expected, online, silent and partial."""

from typing import NotRequired

from typing_extensions import TypedDict

from gridseer.findings import Finding

UNASSIGNED = "unassigned"  # the group of the meters that have none, where others do


class DailyRow(TypedDict):
    """Of the meters `expected`, the `online` sent the whole day, the `partial` some of it and the `silent` nothing.

    `online_rate` is a fraction, and null on a day with no meters expected.
    """

    date: str
    group: NotRequired[str]
    expected: int
    online: int
    silent: int
    partial: int
    online_rate: float | None


class DailyTable(TypedDict):
    """A row for each day, or each day and district. The rows train and serve as a history as they are."""

    rows: list[DailyRow]
    findings: list[Finding]
