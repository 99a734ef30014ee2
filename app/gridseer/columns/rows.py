"""Pull named columns out of raw JSON rows. This is the path of every prediction, so it uses no pandas."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import partial
from itertools import chain
from operator import itemgetter
from typing import TypeVar

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.columns.cells import column_key, shown, tidy, to_category, to_number
from gridseer.columns.units import split_unit, unit_of_column
from gridseer.errors import InvalidInput

RawRows = Sequence[Mapping[str, object]]
T = TypeVar("T")

_PLAIN = frozenset({float, int, bool, type(None)})
_MOST_NAMES_LISTED = 12
_USUAL_UNIT = "kV"  # of a column whose name states none; no project table gives voltages in another


def number_matrix(rows: RawRows, names: Sequence[str]) -> FloatArray:
    """One row for each row and one column for each name, with NaN where a row has no value."""
    plain = _plain_matrix(rows, names)
    if plain is not None:
        return plain
    matrix = np.empty((len(rows), len(names)))
    for index, name in enumerate(names):
        cells = column_cells(rows, name)
        numbers = plain_numbers(cells)
        matrix[:, index] = _convert(cells, name, partial(_to_number_in, name)) if numbers is None else numbers
    return matrix


def category_lists(rows: RawRows, names: Sequence[str]) -> list[list[str | None]]:
    """One list for each name, of text as training tables hold it, with None where a row has no value."""
    return [_convert(column_cells(rows, name), name, to_category) for name in names]


def has_column(rows: RawRows, name: str) -> bool:
    """Whether any row has the column, in any spelling."""
    return any(name in row for row in rows) or column_key(name) in map(column_key, column_names(rows))


def column_names(rows: RawRows) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(rows)))


def column_cells(rows: RawRows, name: str) -> list[object]:
    """A column's raw cells. A row may leave it out or spell it in another way, but some row must have it."""
    try:
        return [row[name] for row in rows]
    except KeyError:
        present = column_names(rows)
    key = column_key(name)
    spellings = sorted((other for other in present if column_key(other) == key), key=lambda other: other != name)
    if not spellings:
        raise InvalidInput(
            f"No row has the column {shown(name)}. Add it, and leave it empty where its value is unknown."
            + near_names(name, present),
            "missing_column",
        )
    if len(spellings) == 1:
        return [row.get(spellings[0]) for row in rows]
    wanted = set(spellings)
    return [row[name] if name in row else next((row[own] for own in row if own in wanted), None) for row in rows]


def near_names(name: str, present: Iterable[str]) -> str:
    """A sentence, with its leading space, that offers the names nearest to one that wasn't found."""
    by_key = {column_key(other[:100]): other for other, _ in zip(present, range(2000), strict=False)}
    near = get_close_matches(column_key(name[:100]), by_key)
    if near:
        return f" The nearest names are {', '.join(shown(by_key[key]) for key in near)}."
    listed = ", ".join(map(shown, list(by_key.values())[:_MOST_NAMES_LISTED]))
    if len(by_key) > _MOST_NAMES_LISTED:
        listed += ", ..."
    return f" The columns are {listed}." if listed else ""


def plain_numbers(cells: Sequence[object]) -> FloatArray | None:
    """The cells at C speed if all are finite numbers or null; None if any needs a closer look."""
    if not _PLAIN.issuperset(map(type, cells)):
        return None
    try:
        numbers = np.array(cells, dtype=np.float64)
    except OverflowError:
        return None
    return None if np.count_nonzero(np.isinf(numbers)) else numbers


def _plain_matrix(rows: RawRows, names: Sequence[str]) -> FloatArray | None:
    if len(names) <= 1:  # itemgetter gives tuples only from two names up
        return None
    try:
        numbers = plain_numbers(list(chain.from_iterable(map(itemgetter(*names), rows))))
    except KeyError:
        return None
    return None if numbers is None else numbers.reshape(len(rows), len(names))


def _to_number_in(name: str, cell: object) -> float:
    """A model doesn't know the unit of a column, so one after the number must be the one in the column's name."""
    if isinstance(cell, str):
        text, unit = split_unit(tidy(cell))
        if unit and unit == (unit_of_column(name) or _USUAL_UNIT):
            return to_number(text)
    return to_number(cell)


def _convert(cells: list[object], name: str, convert: Callable[[object], T]) -> list[T]:
    converted: list[T] = []
    texts: dict[str, T] = {}  # categories repeat
    try:
        for cell in cells:
            if isinstance(cell, str):
                converted.append(texts[cell] if cell in texts else texts.setdefault(cell, convert(cell)))
            else:
                converted.append(convert(cell))
    except ValueError as error:
        raise InvalidInput(
            f"Column {shown(name)}, row {len(converted) + 1}: {error}. Correct it, or leave it empty if it is unknown.",
            "bad_cell",
        ) from None
    return converted
