"""Tell which columns of numbers are readings of the kind asked for, and which are dials beside them."""

import re
from dataclasses import dataclass, field

import numpy as np

from gridseer.columns.totals import mentions_total
from gridseer.errors import InvalidInput
from gridseer.readings import Kind
from gridseer.tables.header import Content
from gridseer.tables.meters.decode.units import dials_among, is_power, of_kind, unit_allows, unit_in
from gridseer.tables.meters.detect import words
from gridseer.tables.meters.detect.restated import power_columns, restated_columns
from gridseer.tables.meters.detect.roles import describes_readings, holds_readings, unit_of
from gridseer.tables.meters.detect.sample import Column
from gridseer.tables.meters.options import MeterFileOptions
from gridseer.timeline.units import FIRST_YEAR, LAST_YEAR

# Beside a column that is merely named like energy, this many with other names are meters.
FEWEST_METERS = 3
# Years, months and tariff blocks stay the same for this many rows on average, and tariffs have few values.
LABEL_RUN_ROWS, MOST_TARIFFS, ROWS_PER_TARIFF = 8, 6, 4
HIGHEST_LABEL, SMALLEST_ID = 366, 1e10
LONGEST_MONTH_DAYS = 31
# A dial moves one way in this share of its moves. Without its name to go by, it must have made this many.
ONE_WAY_SHARE, FEWEST_DIAL_MOVES = 0.9, 20
BOTH_WAYS_SHARE = 0.25  # usage moves either way at least this often
_DIGITS = re.compile(r"\d+")
_OTHER_UNIT = re.compile(
    r"[(\[] ?(?:k?v|m?a|hz|min|mins|minutes|s|h|c|p|ct|kr|kg|g|deg|bar|hpa|mm) ?[)\]]", re.IGNORECASE
)


@dataclass
class Quantities:
    readings: list[Column]
    dials: list[Column] = field(default_factory=list)  # beside interval readings
    restated: list[Column] = field(default_factory=list)


def holds_numbers(column: Column) -> bool:
    return holds_readings(column) or words.VALUE.are(column.name) or column.content == Content.EMPTY


def find_quantities(
    numeric: list[Column], kind: Kind | None, has_labels: bool, options: MeterFileOptions
) -> Quantities:
    """`has_labels` says that other columns name the meter, channel or unit, so these are no meters."""
    columns = [column for column in numeric if not _is_other_quantity(column)]
    columns = [column for column in columns if not _holds_labels(column, columns)] or columns
    power = power_columns([c for c in columns if not unit_of(c)], [c for c in columns if _is_named_energy(c)])
    if power and kind == "power":
        columns = [column for column in columns if column in power or is_power(unit_of(column))]
    elif options.layout != "meter_columns":
        columns = _with_evidence([column for column in columns if column not in power], has_labels)
    if all(column.content == Content.EMPTY and not describes_readings(column.name) for column in columns):
        raise InvalidInput(
            "No column of the file holds readings. Name them in `value_columns`.",
            "no_value_column",
            fields=["value_columns"],
        )
    described = [(column.name, unit_of(column)) for column in columns]
    dials = _dials(columns, kind)
    readings = [column for column, fits in zip(columns, of_kind(described, kind, dials), strict=True) if fits]
    restated = [] if options.keep_totals else restated_columns(readings)
    beside = [
        column
        for column, is_dial in zip(columns, dials, strict=True)
        if is_dial and kind == "interval" and unit_allows(unit_of(column), kind)
    ]
    return Quantities([column for column in readings if column not in restated], beside, restated)


def _is_other_quantity(column: Column) -> bool:
    if words.MONEY.search(column.label) or words.PRICE.within(column.name) or words.AGREED.within(column.name):
        return True
    if unit_in(column.name) or (unit_of(column) and not words.NEVER_ENERGY.within(column.name)):
        return False
    # "Interval usage" and "Current reading" are readings all the same.
    names_readings = words.USAGE.within(column.name) or words.READING.within(column.name)
    by_name = words.NEVER_ENERGY.within(column.name) or (
        words.OTHER_QUANTITY.within(column.name) and not names_readings
    )
    return by_name or bool(_OTHER_UNIT.search(column.label))


def _is_named_energy(column: Column) -> bool:
    """Whether the header says that the column holds readings. "Total", or a tariff's name, is not enough."""
    in_words = any(known.within(column.name) for known in (words.VALUE, words.ENERGY, words.REGISTER))
    return in_words or bool(unit_of(column) or words.OBIS.search(column.name))


def _holds_labels(column: Column, others: list[Column]) -> bool:
    """Whether the numbers are years, months, tariffs, row numbers or identifiers, in whatever language."""
    numbers, values = column.numbers, column.first_values[~np.isnan(column.first_values)]
    if _is_named_energy(column) or not numbers.any() or len(values) < LABEL_RUN_ROWS:
        return False
    is_tariff = words.TARIFF.within(column.name) and any(map(_is_named_energy, others))
    if is_tariff and len(numbers) <= min(MOST_TARIFFS, len(values) / ROWS_PER_TARIFF):
        return True
    if (
        words.DATE_PARTS[-1].are(column.name)
        and not (numbers % 1).any()
        and 1 <= numbers.min() <= numbers.max() <= LONGEST_MONTH_DAYS
    ):
        return True  # "Day" can also be a tariff
    if (numbers % 1).any() or numbers.min() < 1:
        return False
    changes = np.diff(values)
    are_years = numbers.min() >= FIRST_YEAR and numbers.max() <= LAST_YEAR and len(numbers) <= MOST_TARIFFS
    counts_rows = (np.abs(changes) == 1).mean() >= ONE_WAY_SHARE and len(numbers) > MOST_TARIFFS
    stays = np.count_nonzero(changes) * LABEL_RUN_ROWS <= len(values)
    beside_fractions = any((other.numbers % 1).any() for other in others[:MOST_TARIFFS])
    numbers_something = counts_rows or (stays and numbers.max() <= HIGHEST_LABEL)  # a slow dial stays too
    return bool(numbers.min() >= SMALLEST_ID or (stays and are_years) or (numbers_something and beside_fractions))


def _with_evidence(columns: list[Column], has_labels: bool) -> list[Column]:
    """Once some column is known to hold readings, the others need evidence too."""
    plain = [column for column in columns if words.VALUE.are(column.name)]
    if plain and has_labels:
        return [column for column in columns if column in plain or words.REGISTER.within(column.name)]
    known = [column for column in columns if _is_named_energy(column) and column.content != Content.EMPTY]
    if not known and not (has_labels and any(describes_readings(column.label) for column in columns)):
        return columns
    # "M1" and "M2" are what "M3" is.
    siblings = {_DIGITS.sub("", column.name) for column in known}
    unknown = {
        column
        for column in columns
        if _DIGITS.sub("", column.name) not in siblings
        and not (_is_named_energy(column) or describes_readings(column.label) or mentions_total(column.name))
    }
    filled = sum(column.content != Content.EMPTY and not _climbs(column, FEWEST_DIAL_MOVES) for column in unknown)
    by_name_alone = not has_labels and not any(unit_of(column) or words.VALUE.within(column.name) for column in known)
    if by_name_alone and filled >= max(FEWEST_METERS, len(known) + 1):
        return columns
    return [column for column in columns if column not in unknown or _climbs(column, FEWEST_DIAL_MOVES)]


def _dials(columns: list[Column], kind: Kind | None) -> list[bool]:
    """Dials by their names, or by their cells beside a column of readings that is no dial."""
    named = dials_among([column.name for column in columns])
    if any(named):  # a header may say "dial" for the first columns alone
        return [
            dial or (not words.USAGE.within(c.name) and _climbs(c, 1)) for c, dial in zip(columns, named, strict=True)
        ]
    if not any(map(_is_named_energy, columns)):
        return named
    climbing = [_climbs(column, FEWEST_DIAL_MOVES) for column in columns]
    usage = [_wanders(column) and not is_power(unit_of(column)) for column in columns]
    if not any(climbing) or not any(usage):
        return named
    # A dial may stand still, and so may usage, at zero.
    return [not used for used in usage] if kind == "register" else climbing


def _climbs(column: Column, fewest_moves: int) -> bool:
    """Whether the numbers run one way, as a dial's do in a file of either order."""
    fewer, more = _moves(column)
    return fewer + more >= fewest_moves and more > ONE_WAY_SHARE * (fewer + more)


def _wanders(column: Column) -> bool:
    fewer, more = _moves(column)
    return fewer > BOTH_WAYS_SHARE * (fewer + more)


def _moves(column: Column) -> list[int]:
    """How often the numbers rise and how often they fall, the lesser first."""
    changes = np.diff(column.first_values[~np.isnan(column.first_values)])
    return sorted([int((changes > 0).sum()), int((changes < 0).sum())])
