"""What a meter file's column holds, judged by its name and its cells."""

import re

from gridseer.columns.cells import is_missing
from gridseer.tables.header import Content, content_of, text_of
from gridseer.tables.meters.decode.marks import Meaning, mark_of
from gridseer.tables.meters.decode.units import unit_in
from gridseer.tables.meters.detect import words
from gridseer.tables.meters.detect.sample import Column
from gridseer.tables.meters.options import MeterFileOptions

LONGEST_UNIT, LONGEST_READING_DIGITS, HIGHEST_CHANNEL = 5, 10, 99
MOST_MARKS, MOST_MARKS_SAMPLED = 9, 50
LONGEST_CODE = 2  # such as "E" or "L2", which could be anything
USUAL_MARK_SHARE = 0.6
SHORTEST_DAY_HOURS, LAST_COMPACT_CLOCK = 23, 2400
UNIT_AFTER_NUMBER = re.compile(r"(?<=\d) ?([kmg]?(?:wh?|varh?|vah?)|m[3³])$", re.IGNORECASE)
_DESCRIPTIONS = (words.VALUE, words.ENERGY, words.TOTAL, words.TARIFF, words.REGISTER)


def unit_of(column: Column) -> str:
    """The unit in a column's header, or else the one written after its numbers."""
    written = (found[1] for text in column.texts if (found := UNIT_AFTER_NUMBER.search(text)))
    return unit_in(column.name) or unit_in(column.note) or unit_in(next(written, ""))


def describes_readings(name: str) -> bool:
    is_unit = words.fold(name) == words.fold(unit_in(name)) != ""
    return is_unit or any(known.within(name) for known in _DESCRIPTIONS) or bool(words.OBIS.search(name))


def holds_readings(column: Column) -> bool:
    if column.content == Content.NUMBER and not column.texts[0].isalpha():
        return True
    bare = [UNIT_AFTER_NUMBER.sub("", text) for text in column.texts if not text.isalpha()]
    numbers = sum(content_of(text) == Content.NUMBER for text in bare)
    return 2 * numbers > len(column.texts) or (numbers > 0 and bool(unit_in(column.name)))


def holds_units(column: Column) -> bool:
    units = sum(len(text) <= LONGEST_UNIT and not text[0].isdigit() and bool(unit_in(text)) for text in column.texts)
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
    return repeats_itself or words.IDENTIFIER.within(name) or min(map(len, column.texts)) > LONGEST_READING_DIGITS


def holds_channels(column: Column) -> bool:
    if not words.CHANNEL.within(column.name) or words.NOT_CHANNEL.within(column.name) or unit_in(column.name):
        return False
    if column.content == Content.NUMBER:
        return (
            words.CHANNEL.are(column.name) and has_few_whole_numbers(column) and column.numbers.max() <= HIGHEST_CHANNEL
        )
    return column.content == Content.TEXT or words.fold(column.name) == "channel"


def holds_groups(column: Column) -> bool:
    if not words.GROUP.within(column.name) or words.NOT_GROUP.within(column.name) or unit_in(column.name):
        return False
    return column.content == Content.TEXT or (words.GROUP.are(column.name) and has_few_whole_numbers(column))


def holds_multipliers(column: Column) -> bool:
    return words.MULTIPLIER.within(column.name) and not unit_in(column.name)


def holds_marks(column: Column, options: MeterFileOptions) -> bool:
    if holds_readings(column) and not words.STATUS.within(column.name):
        return False
    distinct = [text_of(cell) for cell in column.cells.unique()[:MOST_MARKS_SAMPLED] if not is_missing(cell)]
    if holds_readings(column):
        is_flag = len(distinct) <= MOST_MARKS and all(text.isalnum() for text in distinct) and not unit_in(column.name)
        return is_flag and not words.ENERGY.within(column.name)
    if words.CHANNEL.within(column.name) and any(unit_in(text) or words.ENERGY.within(text) for text in distinct):
        return False
    return words.STATUS.within(column.name) or _are_marks(column, distinct, options)


def _are_marks(column: Column, distinct: list[str], options: MeterFileOptions) -> bool:
    """Under another name, the cells must show it, unlike "Fault Street", the zone "EST" or the phases "L1" to "L3"."""
    if column.content != Content.TEXT or len(distinct) > MOST_MARKS:
        return False
    if any(known.within(column.name) for known in (*words.METER, words.TARIFF, words.GROUP)):
        return False
    marks = {text: mark_of(text, options, column.name) for text in distinct}
    shares = column.cells.value_counts(normalize=True)
    commonest, known = text_of(shares.index[0]), Meaning.UNKNOWN not in marks.values()
    is_word = {text: len(text) > LONGEST_CODE or not text.isascii() for text in distinct}
    varies = len(shares) > 1 and any(mark != Meaning.PLAIN for mark in marks.values())
    if known and varies and any(is_word.values()):
        return True
    mostly_plain = shares.iloc[0] >= USUAL_MARK_SHARE and mark_of(commonest, options) == Meaning.PLAIN
    says_plain = is_word.get(commonest, False) and not any(map(words.TARIFF.within, distinct))
    return bool(mostly_plain and (says_plain or (known and varies)))


def could_hold_marks(column: Column) -> bool:
    shares = column.cells.value_counts(normalize=True)
    return bool(1 < len(shares) <= MOST_MARKS and shares.iloc[0] >= USUAL_MARK_SHARE and not column.is_named_once)


def counts_through_a_day(column: Column) -> bool:
    if column.content == Content.TEXT:
        return column.cells.nunique() in (24, 25, 48, 50, 96, 100) and all(text[0].isdigit() for text in column.texts)
    return len(column.numbers) >= SHORTEST_DAY_HOURS and bool(column.numbers.max() <= LAST_COMPACT_CLOCK)


def has_few_whole_numbers(column: Column) -> bool:
    if column.content != Content.NUMBER or not all(text.isdigit() for text in column.texts):
        return False
    cells = column.label_cells
    runs, counts = int((cells != cells.shift()).sum()), cells.value_counts()
    # An identifier comes in long runs or in turns; whole readings do neither.
    return not unit_in(column.name) and bool(
        runs <= 2 * len(counts) <= len(column.cells) or counts.min() > counts.max() / 2 >= 1
    )
