"""Turn the rows of a meter file into records, one batch at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from gridseer.arrays import BoolArray, IntArray
from gridseer.columns.cells import is_missing, shown
from gridseer.columns.numbers import marks_shown, read_numbers
from gridseer.columns.totals import is_total_label
from gridseer.errors import InvalidInput
from gridseer.readings import Kind
from gridseer.tables.grid import CellGrid, empty_file
from gridseer.tables.header import Content, Header, content_of, find_header, records_of, text_of
from gridseer.tables.meters.decode.units import unit_in
from gridseer.tables.meters.detect import words
from gridseer.tables.meters.detect.layout import MeterLayout, find_layout
from gridseer.tables.meters.detect.roles import meter_in_titles, unit_in_titles, unit_of
from gridseer.tables.meters.detect.sample import columns_of
from gridseer.tables.meters.options import MeterFileOptions
from gridseer.tables.meters.records import NO_END, RECORD, Channel, Codebook, Records
from gridseer.tables.meters.scan.stamps import (
    ABSENT,
    CLOCK,
    DAY,
    END_CLOCK,
    END_DAY,
    NOT_A_STAMP,
    OFFSET,
    Stamper,
    distinct_rows,
)
from gridseer.tables.meters.scan.values import ValueReader
from gridseer.tables.read import skipped_rows

DEFAULT_METER = "meter"


def scan_rows(
    first: pd.DataFrame, grid: CellGrid, options: MeterFileOptions, kind: Kind | None, book: Codebook
) -> Iterator[Records]:
    """Records from the grid, whose first batch has been taken. The book is complete once they are used up."""
    header = find_header(first, grid, options)
    sample = records_of(first, header, grid)
    if sample.empty:
        raise empty_file()
    columns = columns_of(sample, header)
    layout = find_layout(columns, options, kind)
    elsewhere = marks_shown(read_numbers(column.texts) for column in columns[:50] if column not in layout.values)
    book.findings += header.findings + layout.findings
    book.numbered_step_seconds = layout.timing.numbered_step_seconds
    scanner, values = _Scanner(header, layout, book), ValueReader(layout, options, kind)
    for batch in chain([sample], (records_of(batch, header, grid) for batch in grid.batches)):
        records, rows = scanner.place(batch)
        if len(rows):
            values.fill(records, rows)
            yield records.ravel()
    book.decimal, findings = values.finish(elsewhere, grid.separator == ";")
    book.findings += findings
    if scanner.skipped:
        book.findings.append(skipped_rows(scanner.skipped, "a total, or for want of a time"))


@dataclass(frozen=True)
class _Block:
    """The rows under one header."""

    meter: str
    names: list[str]  # of the columns of readings
    units: list[str]
    title: str = ""


class _Scanner:
    """Says when, and of which meter and channel, each reading is."""

    def __init__(self, header: Header, layout: MeterLayout, book: Codebook) -> None:
        self._header, self._layout, self._book = header, layout, book
        self._stamper = Stamper(layout.timing, book)
        self._slots = self._stamper.of_slots()
        stated = unit_in_titles(header) or (unit_in(" ".join(header.written)) if layout.timing.slots else "")
        names = ["" if layout.timing.slots or not c.written else c.name for c in layout.values]
        units = [unit_of(column) or stated for column in layout.values]
        self._blocks = [_Block(meter_in_titles(header.titles) or DEFAULT_METER, names, units)]
        self._titles: list[list[str]] = []
        self.skipped: list[int] = []
        if layout.timing.named_as_end and not layout.timing.numbered_step_seconds:
            book.stamps_end = True
        elif (
            layout.timing.end
            or layout.timing.numbered_step_seconds
            or any(words.START.within(column.name) for column in layout.timing.start)
        ):
            book.stamps_end = False

    def place(self, batch: pd.DataFrame) -> tuple[Records, pd.DataFrame]:
        """Records without values, one for each reading cell, and the rows that they come from."""
        stamps = self._stamper.of_rows(batch)
        is_record = (stamps[:, DAY] != NOT_A_STAMP) & self._has_meter_row(batch)
        blocks = self._follow_blocks(batch, is_record)[is_record]
        rows, stamps = batch[is_record], stamps[is_record, None, :]
        records = np.zeros((len(rows), len(self._layout.values)), RECORD)
        if len(rows):
            stamps = np.where(self._slots == ABSENT, stamps, self._slots)
            records["day"], records["clock"] = stamps[..., DAY], np.maximum(stamps[..., CLOCK], 0)
            records["end_day"] = np.maximum(stamps[..., END_DAY], NO_END)
            records["end_clock"] = np.maximum(stamps[..., END_CLOCK], NO_END)
            records["offset_minutes"] = stamps[..., OFFSET]
            records["meter"], records["channel"] = self._meters(rows, blocks), self._channels(rows, blocks)
        return records, rows

    def _has_meter_row(self, batch: pd.DataFrame) -> BoolArray:
        """Where rows have no time of their own, an empty row or a total is told by its meter."""
        if self._layout.timing.start or not self._layout.meter:
            return np.ones(len(batch), bool)
        names = map(text_of, batch[self._layout.meter.at])
        return np.array([bool(name) and not is_total_label(name) for name in names])

    def _follow_blocks(self, batch: pd.DataFrame, is_record: BoolArray) -> IntArray:
        """Each row's block, found by reading the rows between the records."""
        starts, before = np.zeros(len(batch), np.int64), len(self._blocks) - 1
        positions = np.flatnonzero(~is_record)
        cells = batch.iloc[positions].to_numpy()
        filled = (cells != "").any(axis=1)
        for at, row in zip(positions[filled].tolist(), cells[filled], strict=True):
            texts = [text_of(cell) for cell in row]
            if self._is_header(texts, batch.index[at]):
                self._blocks.append(self._block_under(texts))
                starts[at], self._titles = 1, []
            elif any(texts):
                self._titles = [*self._titles[-30:], list(filter(None, texts))]
                if any(content_of(texts[column.at]) == Content.NUMBER for column in self._layout.values):
                    self.skipped.append(batch.index[at])
        return before + np.cumsum(starts)

    def _is_header(self, texts: list[str], row: int) -> bool:
        written, starts = self._header.written, self._layout.timing.start
        if texts == written or not starts:
            return texts == written
        time_name, readings = texts[starts[0].at], [content_of(texts[column.at]) for column in self._layout.values]
        if list(map(bool, texts)) == list(map(bool, written)):
            return words.TIME.within(time_name) and set(readings) == {Content.TEXT}
        if time_name and time_name == starts[0].written and Content.TEXT in readings:
            raise InvalidInput(
                f"Row {row} of the file starts a second table with other columns. Send each table on its own.",
                "several_tables",
            )
        return False

    def _block_under(self, texts: list[str]) -> _Block:
        first, values, written = self._blocks[0], self._layout.values, self._header.written
        renamed = [texts[column.at] != column.written for column in values]
        names = [texts[c.at] if new else name for c, new, name in zip(values, renamed, first.names, strict=True)]
        # Import and export may be told apart by a title alone, or by the name of the column of times.
        lines = [texts[column.at] for column in self._layout.timing.start if texts[column.at] != written[column.at]]
        lines += [" ".join(row) for row in self._titles if row not in self._header.titles]
        title = next((line for line in lines if words.DIRECTION.within(line) and not any(map(str.isdigit, line))), "")
        units = [unit_in(name) or unit_in(title) or unit for name, unit in zip(names, first.units, strict=True)]
        return _Block(meter_in_titles(self._titles) or self._blocks[-1].meter, names, units, title)

    def _meters(self, rows: pd.DataFrame, blocks: IntArray) -> IntArray:
        code, meter = self._book.meters, self._layout.meter
        if meter is None:
            numbers, own = np.unique(blocks, return_inverse=True)
            as_meters = self._layout.columns_are_meters
            names = [self._blocks[n].names if as_meters else [self._blocks[n].meter] for n in numbers]
            return np.array([[code(name or DEFAULT_METER) for name in block] for block in names])[own]
        own, distinct, _ = distinct_rows(rows, [meter])
        codes = np.array([code(name) if name else -1 for (name,) in distinct])[own]
        if (codes < 0).any():
            raise InvalidInput(
                f"Column {shown(meter.name)}, row {rows.index[int(codes.argmin())]} names no meter. Fill it in, or "
                "name another column in `meter_column`.",
                "bad_cell",
                fields=["meter_column"],
            )
        return codes[:, None]

    def _channels(self, rows: pd.DataFrame, blocks: IntArray) -> IntArray:
        layout = self._layout
        own, distinct, _ = distinct_rows(rows, [*layout.channels, *layout.units])
        codes, pairs = pd.factorize(blocks * len(distinct) + own)
        width = 1 if layout.timing.slots else len(layout.values)
        channels = [
            [self._channel(distinct[pair % len(distinct)], pair // len(distinct), at) for at in range(width)]
            for pair in pairs.tolist()
        ]
        return np.array(channels)[codes]

    def _channel(self, cells: tuple[str, ...], block_number: int, at: int) -> int:
        layout, block = self._layout, self._blocks[block_number]
        labels = list(filter(None, cells[: len(layout.channels)]))
        name = block.names[at]
        says_nothing = words.VALUE.are(name) or words.fold(name) == words.fold(block.units[at])
        shows_name = not layout.columns_are_meters and (len(layout.values) > 1 or not (labels or says_nothing))
        beside = [
            cells[len(layout.channels) + layout.units.index(c)] for c in layout.beside(layout.values[at], layout.units)
        ]
        unit = next((unit_in(text) or text for text in beside if not is_missing(text)), "")
        unit = unit_in(name) or unit or unit_in(" ".join(labels)) or block.units[at]
        parts = [*labels, name if shows_name else "", block.title]
        return self._book.channels(Channel(" ".join(filter(None, parts)), unit, block_number, bool(labels)))
