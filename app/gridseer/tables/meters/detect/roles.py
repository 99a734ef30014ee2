"""What a meter file's column or title holds, judged by its name and its cells."""

import re
from itertools import pairwise

import numpy as np

from gridseer.columns.cells import is_missing
from gridseer.columns.numbers import read_numbers
from gridseer.tables.header import Content, Header, content_of, text_of
from gridseer.tables.meters.decode.marks import SourceMark, mark_of
from gridseer.tables.meters.decode.units import unit_in
from gridseer.tables.meters.detect import words
from gridseer.tables.meters.detect.sample import Column
from gridseer.tables.meters.options import MeterFileOptions

UNIT_AFTER_NUMBER = re.compile(r"(?<=\d) ?([kmg]?(?:wh?|varh?|vah?)|m[3³])$", re.IGNORECASE)


def unit_of(column: Column) -> str:
    """The unit in a column's header, or else the one written after its numbers."""
    written = (found[1] for text in column.texts if (found := UNIT_AFTER_NUMBER.search(text)))
    return unit_in(column.name) or unit_in(column.note) or unit_in(next(written, ""))


def meter_in_titles(titles: list[list[str]]) -> str:
    """The identifier in a title such as "Account Number, 123" or "EAN: 5414"."""
    pairs = [pair for row in titles if len(pair := row if len(row) > 1 else re.split("[:：]", row[0], maxsplit=1)) > 1]
    pairs = [pair for pair in pairs if re.search(r"\d", pair[1]) and not words.NOT_METER.within(pair[0])]
    pairs += [[above[0], below[0]] for above, below in pairwise(titles) if below[0].isdigit()]
    return next((pair[1].strip() for names in words.METER for pair in pairs if names.within(pair[0])), "")


def unit_in_titles(header: Header) -> str:
    units = {unit for row in header.titles for cell in row if (unit := unit_in(cell))}
    return units.pop() if len(units) == 1 else ""


def describes_readings(name: str) -> bool:
    is_unit = words.fold(name) == words.fold(unit_in(name)) != ""
    return is_unit or any(known.within(name) for known in (words.VALUE, words.ENERGY, words.TARIFF, words.REGISTER))


def holds_readings(column: Column) -> bool:
    if column.content == Content.NUMBER and not column.texts[0].isalpha():
        return True
    bare = [UNIT_AFTER_NUMBER.sub("", text) for text in column.texts if not text.isalpha()]
    numbers = sum(content_of(text) == Content.NUMBER for text in bare)
    return 2 * numbers > len(column.texts) or (numbers > 0 and bool(unit_in(column.name)))


def holds_units(column: Column) -> bool:
    units = sum(len(text) < 6 and not text[0].isdigit() and bool(unit_in(text)) for text in column.texts)
    return 2 * units > len(column.texts) or (words.UNIT_COLUMN.are(column.written) and not holds_readings(column))


def holds_identifiers(column: Column) -> bool:
    """Whether a column that is named after meters names them, unlike the readings of "Meter 7" or a row's own "id"."""
    name = words.fold(column.name)
    if words.NOT_METER.within(name) or unit_in(column.name) or column.content == Content.EMPTY:
        return False
    if name == "id":
        return not column.cells.is_unique
    if name in ("meter", "meter id") or not holds_readings(column):
        return True
    if not all(text.isdigit() for text in column.texts) or re.search(r"\d", name) or words.ENERGY.within(name):
        return False
    repeats_itself = has_few_whole_numbers(column) and set(column.texts) != {"0"}
    return repeats_itself or words.IDENTIFIER.within(name) or min(map(len, column.texts)) > 10


def holds_channels(column: Column) -> bool:
    if not words.CHANNEL.within(column.name) or words.NOT_CHANNEL.within(column.name) or unit_in(column.name):
        return False
    if column.content == Content.NUMBER:
        return words.CHANNEL.are(column.name) and has_few_whole_numbers(column) and column.numbers.max() < 100
    return column.content == Content.TEXT or words.fold(column.name) == "channel"


def holds_marks(column: Column, options: MeterFileOptions) -> bool:
    if holds_readings(column) and not words.STATUS.within(column.name):
        return False
    distinct = [text_of(cell) for cell in column.cells.unique()[:50] if not is_missing(cell)]
    if holds_readings(column):
        is_flag = len(distinct) < 10 and all(text.isalnum() for text in distinct) and not unit_in(column.name)
        return is_flag and not words.ENERGY.within(column.name)
    marks = {mark_of(text, options, column.name) for text in distinct if len(text) > 3 or not text.isascii()}
    if words.CHANNEL.within(column.name) and any(unit_in(text) or words.ENERGY.within(text) for text in distinct):
        return False
    # Under an unknown name, marks must be known ones and change from row to row, unlike "Fault Street".
    known = SourceMark.UNKNOWN not in marks and bool(marks - {SourceMark.PLAIN}) and column.cells.nunique() > 1
    return known or words.STATUS.within(column.name)


def has_few_whole_numbers(column: Column) -> bool:
    if column.content != Content.NUMBER or not all(text.isdigit() for text in column.texts):
        return False
    runs = int((column.cells != column.cells.shift()).sum())
    counts = column.cells.value_counts()
    # An identifier comes in long runs or in turns; whole readings do neither.
    return not unit_in(column.name) and bool(
        runs <= 2 * len(counts) <= len(column.cells) or counts.min() > counts.max() / 2 >= 1
    )


def climbs(column: Column) -> bool:
    """Whether the numbers run one way, as a dial's do in a file of either order."""
    numbers = read_numbers(column.cells.iloc[:2000].tolist())
    values = numbers.values(numbers.mark or ".")
    changes = np.diff(values[~np.isnan(values)])
    rises, falls = int((changes > 0).sum()), int((changes < 0).sum())
    return 10 * min(rises, falls) < max(rises, falls)
