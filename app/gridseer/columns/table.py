"""A table whose columns have been given their types."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from gridseer.findings import Finding

Cell = str | float | int | bool | None
Rows = Sequence[Mapping[str, Cell]]


@dataclass(frozen=True)
class Table:
    """Numbers are float64, dates datetime64[s] and categories str; the index counts rows from 0."""

    frame: pd.DataFrame
    findings: list[Finding] = field(default_factory=list)
    # Columns of mostly numbers or dates that had to stay text, each with the refusal that names its first bad
    # cell. Only a job that needs such a column raises it.
    unreadable: dict[str, str] = field(default_factory=dict)
