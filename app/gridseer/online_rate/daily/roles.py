"""Work out a training table's layout from its columns' names and contents."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from gridseer.arrays import FloatArray
from gridseer.columns.cells import column_key
from gridseer.columns.table import Table
from gridseer.errors import InvalidInput, TooLarge
from gridseer.findings import Finding
from gridseer.online_rate.daily.cells import read_days, read_numbers
from gridseer.online_rate.daily.layout import Cause, DailyLayout, count_pairs
from gridseer.online_rate.options import RateOptions
from gridseer.online_rate.rates import FULL, scale_of

MAX_CAUSES = 200
MAX_CATEGORY_LEVELS = 12
SMALL_FLEET = 100  # in which a count may never pass 1
GROUP_NAMES = ("group", "district")
# Rates written to a tenth of a point are off by up to this much.
ROUNDING = 6e-4
FEWEST_TELLING_ROWS = 3  # with a rate that is neither 0 nor 100 %
DIVIDING_SHARE = 0.8  # of those rows, on which a count divided by the size must give the rate
LEAST_SHARE_NOT_NEGATIVE = 0.98  # a count may hold a few codes such as -1

_EXPECTED_NAME = re.compile(r"expected(_online|_meters|_count)?|meters_expected|应采.*|理论在线.*")
_SIZE_NAME = re.compile(r"((n|num|total|active|installed)_)?meters(_total|_installed)?|(fleet_)?size|fleet|meter_count")


def find_layout(table: Table, options: RateOptions) -> tuple[DailyLayout, list[Finding]]:
    date, target = table.find(options.date), table.find(options.target)
    group = table.find(options.group) if options.group else _group_by_name(table, {date, target})
    named_size = table.find(options.fleet_size) if options.fleet_size else None
    named = [column for column in (date, target, group, named_size) if column]
    if len(set(named)) < len(named):
        raise InvalidInput(
            "`date`, `target`, `group` and `fleet_size` must each name a column of their own.",
            fields=["date", "target", "group", "fleet_size"],
        )
    read_days(table, date)
    rates = read_numbers(table, target)
    scale = scale_of(rates) or "fraction"
    excluded = {table.find(name) for name in options.exclude}
    free = sorted(set(table.frame.columns) - {date, target, group} - excluded)
    pairs = {} if group else count_pairs(free, target)
    free = sorted(set(free) - {column for pair in pairs.values() for column in pair})
    size = named_size or _find_size(table, free, rates / FULL[scale])
    ahead = {table.find(name) for name in options.known_ahead}
    if taken := sorted(ahead - (set(free) - {size})):
        raise InvalidInput(
            f"`known_ahead` names {taken[0]!r}, which is excluded or is no cause. Name columns of causes.",
            fields=["known_ahead"],
        )
    if options.features is not None:
        free = sorted(set(free) & ({table.find(name) for name in options.features} | ahead))
    causes, findings = _find_causes(table, free, size, group, date)
    causes = [replace(cause, known_ahead=cause.column in ahead) for cause in causes]
    counts = [cause.column for cause in causes if cause.kind == "count" and not cause.known_ahead]
    stems = _paired_stems(counts, list(pairs))
    return DailyLayout(date, target, scale, size, group, bool(pairs), causes, stems), findings


def _group_by_name(table: Table, taken: set[str]) -> str | None:
    by_key = {column_key(column): column for column in table.frame.columns if column not in taken}
    found = (by_key[name] for name in GROUP_NAMES if name in by_key)
    return next((column for column in found if table.frame[column].notna().any()), None)


def _find_size(table: Table, columns: list[str], rates: FloatArray) -> str | None:
    """Prefer the column that another divides by to give the rate; failing that, go by the name."""
    counts = {name: table.frame[name].to_numpy() for name in columns[: 2 * MAX_CAUSES] if _is_count(table.frame[name])}
    telling = np.flatnonzero((rates > 0) & (rates < 1 - 2 * ROUNDING))
    telling = telling[:: max(1, len(telling) // 200)]
    if len(telling) >= FEWEST_TELLING_ROWS and counts:
        sample = np.column_stack([values[telling] for values in counts.values()])
        for name, sizes in zip(counts, sample.T, strict=True):
            online = (rates[telling] * sizes)[:, None]
            if ((np.abs(sample - online) < ROUNDING * sizes[:, None]).mean(axis=0) >= DIVIDING_SHARE).any():
                return name
    for pattern in (_EXPECTED_NAME, _SIZE_NAME):
        for name in columns:
            column = table.frame[name]
            if pattern.fullmatch(column_key(name)) and column.dtype.kind == "f" and column.max() > 1:
                return name
    return None


def _is_count(column: pd.Series) -> bool:
    if column.dtype.kind != "f":
        return False
    known = column.dropna().to_numpy()
    return bool(len(known) and (known == known.round()).all() and (known >= 0).mean() > LEAST_SHARE_NOT_NEGATIVE)


def _find_causes(
    table: Table, columns: list[str], size: str | None, group: str | None, date: str
) -> tuple[list[Cause], list[Finding]]:
    causes, findings = [], []
    for name in columns:
        column = table.frame[name]
        if name in table.unreadable:
            raise InvalidInput(
                f"{table.unreadable[name]} Or leave the column out with `exclude`.", "bad_cell", fields=["exclude"]
            )
        if name == size:
            causes.append(Cause(name, "size"))
        elif column.dtype.kind == "f":
            causes.append(Cause(name, "count" if _counts_meters(table.frame, name, size, group, date) else "value"))
        elif column.dtype.kind != "M" and column.nunique() <= MAX_CATEGORY_LEVELS:
            causes += [Cause(name, "category", level) for level in sorted(column.dropna().unique())]
        else:
            message = f"{name!r} is no input: it holds dates, or more than {MAX_CATEGORY_LEVELS} different texts."
            findings.append(Finding(code="unusable_column", message=message, column=name))
    if len(causes) > MAX_CAUSES:
        raise TooLarge(
            f"The table gives {len(causes):,} inputs, and the limit is {MAX_CAUSES}. Name fewer in `features`.",
            "too_many_columns",
            fields=["features"],
        )
    return causes, findings


def _counts_meters(frame: pd.DataFrame, name: str, size: str | None, group: str | None, date: str) -> bool:
    """Whole numbers count meters, unless they are a flag, outnumber the fleet, or are the same in every district."""
    column = frame[name]
    if not _is_count(column) or (size and 2 * (column > frame[size]).sum() > len(column)):
        return False
    if column.max() <= 1 and not (size and frame[size].median() <= SMALL_FLEET):
        return False
    if group and frame[group].nunique() > 1:
        return bool(column.groupby(frame[date]).nunique().max() > 1)
    return True


def _paired_stems(columns: list[str], districts: list[str]) -> list[str]:
    stems: Counter[str] = Counter()
    for key in map(column_key, columns):
        for district in map(column_key, districts):
            stems.update({key.removesuffix(f"_{district}"), key.removeprefix(f"{district}_")} - {key})
    return sorted(stem for stem, count in stems.items() if count == len(districts))
