"""Follow the headers and titles that stand between a file's records."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gridseer.arrays import BoolArray, IntArray
from gridseer.errors import InvalidInput
from gridseer.tables.header import Content, Header, content_of, text_of
from gridseer.tables.meters.decode.units import unit_in
from gridseer.tables.meters.detect import titles, words
from gridseer.tables.meters.detect.layout import MeterLayout
from gridseer.tables.meters.detect.roles import unit_of

DEFAULT_METER = "meter"
_MOST_TITLES = 30


@dataclass(frozen=True)
class Block:
    """The rows under one header."""

    meter: str
    names: list[str]  # of the columns of readings
    units: list[str]
    multiplier: float | None
    title: str = ""


class Blocks:
    def __init__(self, header: Header, layout: MeterLayout) -> None:
        self._header, self._layout = header, layout
        stated = titles.stated_unit(header.titles) or (unit_in(" ".join(header.written)) if layout.timing.slots else "")
        names = ["" if layout.timing.slots or not column.written else column.name for column in layout.values]
        units = [unit_of(column) or stated for column in layout.values]
        meter = titles.meter_in(header.titles) or DEFAULT_METER
        self.met = [Block(meter, names, units, titles.multiplier_in(header.titles))]
        self.skipped: list[int] = []  # rows with a reading and no time
        self._titles: titles.Titles = []

    def follow(self, batch: pd.DataFrame, is_record: BoolArray) -> IntArray:
        """Each row's block, found by reading the rows between the records."""
        starts, before = np.zeros(len(batch), np.int64), len(self.met) - 1
        positions = np.flatnonzero(~is_record)
        cells = batch.iloc[positions].to_numpy()
        filled = (cells != "").any(axis=1)
        for at, row in zip(positions[filled].tolist(), cells[filled], strict=True):
            texts = [text_of(cell) for cell in row]
            if self._is_header(texts, batch.index[at]):
                self.met.append(self._block_under(texts))
                starts[at], self._titles = 1, []
            elif any(texts):
                self._titles = [*self._titles[-_MOST_TITLES:], list(filter(None, texts))]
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

    def _block_under(self, texts: list[str]) -> Block:
        first, values, written = self.met[0], self._layout.values, self._header.written
        renamed = [texts[column.at] != column.written for column in values]
        names = [texts[c.at] if new else name for c, new, name in zip(values, renamed, first.names, strict=True)]
        # Import and export may be told apart by a title alone, or by the name of the column of times.
        lines = [texts[column.at] for column in self._layout.timing.start if texts[column.at] != written[column.at]]
        lines += [" ".join(row) for row in self._titles if row not in self._header.titles]
        title = next((line for line in lines if words.DIRECTION.within(line) and not any(map(str.isdigit, line))), "")
        if (obis := titles.obis_in(self._titles)) != titles.obis_in(self._header.titles):
            title = obis or title
        stated = unit_in(title) or titles.stated_unit([row for row in self._titles if row not in self._header.titles])
        units = [unit_in(name) or stated or unit for name, unit in zip(names, first.units, strict=True)]
        meter = titles.meter_in(self._titles) or self.met[-1].meter
        return Block(meter, names, units, titles.multiplier_in(self._titles), title)
