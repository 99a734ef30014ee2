"""Turn the rows of a meter file into records, one batch at a time."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pandas as pd

from gridseer.arrays import BoolArray
from gridseer.columns.numbers import marks_shown, read_numbers
from gridseer.columns.totals import is_total_label
from gridseer.findings import Finding
from gridseer.readings import Kind
from gridseer.tables.grid import CellGrid, empty_file
from gridseer.tables.header import Header, find_header, records_of, text_of
from gridseer.tables.meters.detect import words
from gridseer.tables.meters.detect.layout import MeterLayout, find_layout
from gridseer.tables.meters.detect.sample import columns_of
from gridseer.tables.meters.detect.tables import side_by_side
from gridseer.tables.meters.options import MeterFileOptions
from gridseer.tables.meters.records import RECORD, Codebook, Records
from gridseer.tables.meters.scan.blocks import Blocks
from gridseer.tables.meters.scan.names import Namer
from gridseer.tables.meters.scan.stamps import DAY, NOT_A_STAMP, Stamper
from gridseer.tables.meters.scan.statuses import StatusReader
from gridseer.tables.meters.scan.values import ValueReader
from gridseer.tables.other_rows import skipped_rows

_COLUMNS_SHOWING_MARK = 50


def scan_rows(
    first: pd.DataFrame, grid: CellGrid, options: MeterFileOptions, kind: Kind | None, book: Codebook
) -> Iterator[Records]:
    """Records from the grid, whose first batch has been taken. The book is complete once they are used up."""
    header = find_header(first, grid, options)
    sample = records_of(first, header, grid)
    if sample.empty:
        raise empty_file()
    columns = columns_of(sample, header)
    tables = [columns] if options.timestamp_column or options.value_columns else side_by_side(columns)
    layouts = [find_layout(table, options, kind) for table in tables]
    book.findings += header.findings + [finding for layout in layouts for finding in layout.findings]
    _note_timing(layouts[0], book)
    values = ValueReader(options, kind)
    scanners = [_Scanner(header, layout, number, options, kind, book) for number, layout in enumerate(layouts)]
    for batch in chain([sample], (records_of(batch, header, grid) for batch in grid.batches)):
        for scanner in scanners:
            yield scanner.records(batch, values)

    read = {column.at for layout in layouts for column in layout.values}
    others = (read_numbers(column.texts) for column in columns[:_COLUMNS_SHOWING_MARK] if column.at not in read)
    book.decimal, findings = values.finish(marks_shown(others), grid.separator == ";")
    book.findings += findings + [finding for scanner in scanners for finding in scanner.findings()]


def _note_timing(layout: MeterLayout, book: Codebook) -> None:
    timing = layout.timing
    book.numbered_step_seconds = timing.numbered_step_seconds
    names = " ".join(column.name for column in timing.start)
    names_period = words.PERIOD.within(names) or words.DATE_PARTS[1].within(names)
    book.dates_are_bills = words.END.within(names) or (words.BILL.within(names) and not names_period)
    if timing.named_as_end and not timing.numbered_step_seconds:
        book.stamps_end = True
    elif timing.end or timing.numbered_step_seconds or any(words.START.within(c.name) for c in timing.start):
        book.stamps_end = False


class _Scanner:
    """Reads one table."""

    def __init__(
        self,
        header: Header,
        layout: MeterLayout,
        number: int,
        options: MeterFileOptions,
        kind: Kind | None,
        book: Codebook,
    ) -> None:
        self._layout, self._keeps_totals = layout, options.keep_totals
        self._stamper = Stamper(layout.timing, book, has_day_totals=kind == "interval")
        self._blocks = Blocks(header, layout)
        self._namer = Namer(layout, self._blocks, number, book)
        self._statuses = StatusReader(layout, options)

    def records(self, batch: pd.DataFrame, values: ValueReader) -> Records:
        """A record for each reading cell."""
        stamps = self._stamper.of_rows(batch)
        is_record = (stamps[:, DAY] != NOT_A_STAMP) & self._has_meter_row(batch)
        blocks = self._blocks.follow(batch, is_record)[is_record]
        rows = batch[is_record]
        records = np.zeros((len(rows), len(self._layout.values)), RECORD)
        if len(rows):
            self._stamper.fill(records, rows, stamps[is_record])
            self._namer.fill(records, rows, blocks)
            values.fill(records, rows, self._layout, self._statuses)
        return records.ravel()

    def findings(self) -> list[Finding]:
        skipped = [skipped_rows(self._blocks.skipped, "a total, or for want of a time")] if self._blocks.skipped else []
        return [*self._namer.findings(), *self._statuses.findings(), *skipped]

    def _has_meter_row(self, batch: pd.DataFrame) -> BoolArray:
        """A total is told by its meter, and so is an empty row where rows have no time of their own."""
        if not self._layout.meter:
            return np.ones(len(batch), bool)
        codes, cells = pd.factorize(batch[self._layout.meter.at].to_numpy())
        names = list(map(text_of, cells))
        has_times = bool(self._layout.timing.start)
        is_total = [not self._keeps_totals and is_total_label(name) for name in names]
        return np.array(
            [(has_times or bool(name)) and not total for name, total in zip(names, is_total, strict=True)], bool
        )[codes]
