"""Which columns of a table can be inputs, and which one dates its projects."""

import re

import numpy as np
import pandas as pd

from gridseer.columns.cells import column_key, shown
from gridseer.columns.table import Table
from gridseer.errors import InvalidInput
from gridseer.findings import Finding

IDENTIFIER = "identifier_column"

_ID_NAME = re.compile(
    r"(?:.*[_.\-#])?(?:id|uuid|no|nr|number|code|ref|key|serial)\.?|index|row|project|item|#|unnamed:_\d+|.*(?:编号|序号|编码|代码)"
)
_YEAR_NAME = re.compile(r"(?<![a-z])(?<!per_)(?:year|yr|fy|jahr|jaar)(?![a-z])|年份|年度|年$")
DISTINCT_SHARE = 0.8
_NAMED_ID_DISTINCT_SHARE = 0.4
_FREE_TEXT_CHARACTERS, _FREE_TEXT_DISTINCT_SHARE = 40, 0.3
_MOST_YEARS_SPANNED = 150


def screen_inputs(
    table: Table, projects: pd.DataFrame, names: list[str], chosen: bool
) -> tuple[list[str], list[Finding]]:
    """Return the usable columns, and a finding for each other. `chosen` says that the caller listed them."""
    usable, findings = [], []
    distinct = projects.drop_duplicates()
    for name in names:
        if unfit := _unfit(name, distinct[name].dropna(), name in table.unreadable, chosen):
            findings.append(
                Finding(code=unfit[0], message=f"Column {shown(name)} was left out: {unfit[1]}.", column=name)
            )
        elif name in table.unreadable:
            raise InvalidInput(
                f"{table.unreadable[name]} Or list the column in `exclude`.", "bad_cell", fields=["exclude"]
            )
        else:
            usable.append(name)
    return usable, findings


def identifier_columns(table: Table, projects: pd.DataFrame, names: list[str]) -> list[str]:
    """Return the columns that name or number the projects."""
    distinct = projects.drop_duplicates()
    reasons = {name: _unfit(name, distinct[name].dropna(), name in table.unreadable, chosen=False) for name in names}
    return [name for name, reason in reasons.items() if reason and reason[0] == IDENTIFIER]


def _unfit(name: str, cells: pd.Series, unreadable: bool, chosen: bool) -> tuple[str, str] | None:
    """Return a finding's code and the reason, given a column's filled cells in the distinct rows."""
    if cells.empty:
        return "empty_column", "it has no values"
    distinct_share = cells.nunique() / len(cells)
    named_as_id = _ID_NAME.fullmatch(column_key(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name))) is not None
    if cells.dtype.kind == "f":
        whole = distinct_share >= DISTINCT_SHARE and bool((cells % 1 == 0).all()) and not chosen
        return (IDENTIFIER, "it numbers the projects") if whole and named_as_id else None
    if cells.dtype.kind == "M" or (unreadable and not named_as_id):
        return None
    if distinct_share > _FREE_TEXT_DISTINCT_SHARE and cells.str.len().mean() > _FREE_TEXT_CHARACTERS:
        return "free_text_column", "it is free text"
    if distinct_share >= (_NAMED_ID_DISTINCT_SHARE if named_as_id else DISTINCT_SHARE):
        return IDENTIFIER, "nearly every project has its own text in it"
    return None


def find_year_column(projects: pd.DataFrame, names: list[str]) -> str | None:
    """Return the fullest column of dates, or of whole numbers that is named as a year."""

    def holds_years(name: str) -> bool:
        cells = projects[name].dropna()
        if len(cells) < len(projects) / 2 or cells.dtype.kind not in "fM":
            return False
        if cells.dtype.kind == "M":
            return True
        whole = bool((cells % 1 == 0).all()) and cells.min() > 0 and np.ptp(cells.to_numpy()) <= _MOST_YEARS_SPANNED
        return whole and _YEAR_NAME.search(column_key(name)) is not None

    def rank(name: str) -> tuple[int, bool, int]:
        return projects[name].isna().sum(), projects[name].dtype.kind == "M", len(name)

    return min(filter(holds_years, names), key=rank, default=None)
