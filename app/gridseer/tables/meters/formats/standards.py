"""Recognise a market standard by its signature. Each reader adds what it has to say of the file to `findings`."""

import codecs
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import IO

import pandas as pd

from gridseer.findings import Finding
from gridseer.tables.formats import first_bytes, unpacked
from gridseer.tables.grid import check_bytes
from gridseer.tables.header import Content, content_of
from gridseer.tables.meters.formats import cmep, eiep, green_button, mscons, nem12, nem13
from gridseer.tables.meters.formats.fields import Row, check_filler, rows_of
from gridseer.tables.meters.formats.stretch import Stretch

_DOCUMENTS = [(green_button.is_start, green_button.read_green_button), (mscons.is_start, mscons.read_mscons)]
_IN_ROWS = [
    (nem12.is_start, nem12.read_nem12),
    (nem13.is_start, nem13.read_nem13),
    (cmep.is_start, cmep.read_cmep),
    (eiep.starts_eiep3, eiep.read_eiep3),
    (eiep.starts_eiep13a, eiep.read_eiep13a),
]
_RECORDS_OF_READINGS = ("300", "250", "DET", "MEPMD01")
_SIGNATURE_BYTES = 2**16
_SIGNATURE_ROWS = 20
_TITLE_CELLS, _FIGURES_OF_A_RECORD = 20, 3
_BLOCK_BYTES = 2**16


def document_stretches(source: IO[bytes], max_bytes: int, findings: list[Finding]) -> Iterator[Stretch] | None:
    """The readings of a standard that is no table, or None if the file is not one."""
    with unpacked(source) as content:
        start = first_bytes(content, _SIGNATURE_BYTES)
    # What these standards mean is written in ASCII, so other letters needn't be right.
    encoding = "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    text = start.decode(encoding, errors="replace").lstrip()
    reader: Callable[[Iterator[str], list[Finding]], Iterator[Stretch]]
    for is_start, reader in _DOCUMENTS:
        if is_start(text):
            return reader(codecs.iterdecode(_blocks(source, max_bytes), encoding, errors="replace"), findings)
    return None


def _blocks(source: IO[bytes], max_bytes: int) -> Iterator[bytes]:
    with unpacked(source) as content:
        while block := content.read(_BLOCK_BYTES):
            check_bytes(content.tell(), max_bytes)
            yield block


def row_stretches(
    first: pd.DataFrame, later: Iterator[pd.DataFrame], findings: list[Finding]
) -> Iterator[Stretch] | None:
    """The readings of a standard that is written in rows, or None, with `later` untouched, if the file is not one."""
    titles = 0
    for place, row in enumerate(rows_of([first.iloc[:_SIGNATURE_ROWS]])):
        for is_start, reader in _IN_ROWS:
            if is_start(row):
                return reader(_mostly_readings(islice(rows_of(chain([first], later)), titles, None)), findings)
        # A row with many figures is a damaged record and no title, so the reader is left to refuse it.
        figures = sum(content_of(cell) == Content.NUMBER for cell in row.cells[:_TITLE_CELLS])
        if figures < _FIGURES_OF_A_RECORD and titles == place:
            titles += 1
    return None


def _mostly_readings(rows: Iterator[Row]) -> Iterator[Row]:
    with_readings = 0
    for count, row in enumerate(rows):
        with_readings += row.record_type in _RECORDS_OF_READINGS
        check_filler(count, with_readings, "rows")
        yield row
