"""Say of which meter and channel each reading is, and note what the rows state about the meter."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gridseer.arrays import IntArray
from gridseer.columns.cells import is_missing, shown
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.tables.header import text_of
from gridseer.tables.meters.decode.units import unit_in
from gridseer.tables.meters.detect import words
from gridseer.tables.meters.detect.layout import MeterLayout
from gridseer.tables.meters.detect.sample import Column, listed
from gridseer.tables.meters.detect.titles import stated_multiplier
from gridseer.tables.meters.records import ALL_CHANNELS, Channel, Codebook, Records, short_name
from gridseer.tables.meters.scan.blocks import DEFAULT_METER, Blocks
from gridseer.tables.meters.scan.stamps import distinct_rows


class Namer:
    def __init__(self, layout: MeterLayout, blocks: Blocks, table: int, book: Codebook) -> None:
        self._layout, self._blocks, self._table, self._book = layout, blocks, table, book
        self._last_names: dict[Column, object] = dict.fromkeys(layout.named_once(), "")
        self._has_multiplier = False

    def fill(self, records: Records, rows: pd.DataFrame, blocks: IntArray) -> None:
        rows = self._filled_down(rows)
        meters = self._meters(rows, blocks)
        records["meter"], records["spelling"] = meters[..., 0], meters[..., 1]
        records["channel"] = self._channels(rows, blocks)
        codes = records["meter"][:, 0].astype(np.int64)
        for code, text in _stated(rows, self._layout.group, codes):
            self._book.groups[code] = short_name(text, "district")
        multipliers = [(code, stated_multiplier(text)) for code, text in _stated(rows, self._layout.multiplier, codes)]
        for number in np.unique(blocks).tolist():
            if multiplier := self._blocks.met[number].multiplier:
                multipliers += [(code, multiplier) for code in np.unique(records["meter"][blocks == number]).tolist()]
        stated = {(code, ALL_CHANNELS): multiplier for code, multiplier in multipliers if multiplier}
        self._book.multipliers |= stated
        self._has_multiplier |= bool(stated)

    def findings(self) -> list[Finding]:
        findings = []
        if self._last_names:
            message = f"An empty cell of {listed(list(self._last_names))} was taken to repeat the name above it."
            findings.append(Finding(code="names_filled_down", message=message))
        if self._has_multiplier:  # some portals apply it and some only state it
            message = "The file states a multiplier. Readings and fills are as sent, and not multiplied by it."
            findings.append(Finding(code="multiplier_not_applied", message=message))
        return findings

    def _filled_down(self, rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows.copy(deep=False) if self._last_names else rows
        for column, last in self._last_names.items():
            cells = np.append(np.array([last], object), rows[column.at].to_numpy())
            cells = cells[np.maximum.accumulate(np.where(cells != "", np.arange(len(cells)), 0))]
            rows[column.at], self._last_names[column] = pd.Series(cells[1:], rows.index, object), cells[-1]
        return rows

    def _meters(self, rows: pd.DataFrame, blocks: IntArray) -> IntArray:
        """The code and spelling of the meter, for each row and for each of its readings if they differ."""
        code, meter = self._book.meters, self._layout.meter
        if meter is None:
            numbers, own = np.unique(blocks, return_inverse=True)
            met = [self._blocks.met[number] for number in numbers]
            names = [block.names if self._layout.columns_are_meters else [block.meter] for block in met]
            return np.array([[code(name or DEFAULT_METER) for name in block] for block in names])[own]
        own, distinct, firsts = distinct_rows(rows, [meter])
        if ("",) in distinct:
            raise InvalidInput(
                f"Column {shown(meter.name)}, row {rows.index[firsts[distinct.index(('',))]]} names no meter. Fill it "
                "in, or name another column in `meter_column`.",
                "bad_cell",
                fields=["meter_column"],
            )
        return np.array([[code(name)] for (name,) in distinct])[own]

    def _channels(self, rows: pd.DataFrame, blocks: IntArray) -> IntArray:
        layout = self._layout
        own, distinct, _ = distinct_rows(rows, [*layout.channels, *layout.units])
        codes, pairs = pd.factorize(blocks * len(distinct) + own)
        width, has_several = 1 if layout.timing.slots else len(layout.values), len(layout.readings) > 1
        channels = [
            [
                self._channel(distinct[pair % len(distinct)], pair // len(distinct), at, has_several)
                for at in range(width)
            ]
            for pair in pairs.tolist()
        ]
        return np.array(channels)[codes]

    def _channel(self, cells: tuple[str, ...], block_number: int, at: int, has_several: bool) -> int:
        layout, block = self._layout, self._blocks.met[block_number]
        labels, column, name = list(filter(None, cells[: len(layout.channels)])), layout.values[at], block.names[at]
        is_dial = column in layout.dials
        says_nothing = words.VALUE.are(name) or words.fold(name) == words.fold(block.units[at])
        shows_name = is_dial or (not layout.columns_are_meters and (has_several or not (labels or says_nothing)))
        beside = [cells[len(layout.channels) + layout.units.index(c)] for c in layout.beside(column, layout.units)]
        unit = next((unit_in(text) or text for text in beside if not is_missing(text)), "")
        unit = unit_in(name) or unit or unit_in(" ".join(labels)) or block.units[at]
        name = " ".join(filter(None, [*labels, name if shows_name else "", block.title]))
        return self._book.channel(
            Channel(name, unit, (self._table, block_number), bool(labels), "register" if is_dial else None)
        )


def _stated(rows: pd.DataFrame, column: Column | None, meters: IntArray) -> Iterator[tuple[int, str]]:
    """Each meter with each of the texts that it has in the column, in the file's order."""
    if column is None:
        return
    codes, cells = pd.factorize(rows[column.at].to_numpy())
    for pair in pd.unique(meters * len(cells) + codes).tolist():
        if not is_missing(cell := cells[pair % len(cells)]):
            yield pair // len(cells), text_of(cell)
