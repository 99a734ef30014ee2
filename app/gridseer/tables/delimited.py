"""CSV and its relatives."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

import pandas as pd

from gridseer.columns.options import ReadOptions
from gridseer.errors import InvalidInput, TooLarge
from gridseer.findings import Finding
from gridseer.tables.grid import (
    BATCH_CELLS,
    MAX_CELL_CHARACTERS,
    CellGrid,
    cell_too_long,
    check_cells,
    check_columns,
    empty_file,
)
from gridseer.tables.signatures import refuse_other_text
from gridseer.tables.text import BATCH_CHARACTERS, CheckedText, first_text

MAX_EMPTY_ROWS = 2**20  # a spreadsheet can pad its table with no more than this

_SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ","}
_SAMPLE_ROWS = 600
_LINE_END = re.compile(r"\r\n?|\n")
_NUMBER_WITH_COMMA = re.compile(r"\W{0,3}[\d. ]+(?:,\d+)+[.\d]*\W{0,3}")


def open_delimited(source: IO[bytes], options: ReadOptions, max_bytes: int) -> CellGrid:
    head, encoding = first_text(source, options.encoding)
    if not head.strip():
        raise empty_file()
    refuse_other_text(head)
    lines = [line + "\n" for line in _LINE_END.split(head, _SAMPLE_ROWS)[:_SAMPLE_ROWS]]
    separator = _SEPARATORS[options.separator] if options.separator else _likeliest_separator(lines[:200])
    field_counts = [len(row) for row in _split(lines, separator)]
    width = max(*field_counts, 1)
    check_columns(width)
    findings = []
    if not options.encoding and not encoding.startswith("utf"):
        message = f"The text was read as {encoding}. Set `encoding` if its letters look wrong."
        findings.append(Finding(code="encoding_guessed", message=message, fields=["encoding"]))
    batch_rows = max(min(BATCH_CELLS // width, BATCH_CHARACTERS * len(lines) // sum(map(len, lines))), 200)
    text = CheckedText(source, encoding, max_bytes)
    return CellGrid(_checked(_batches(text, separator, width, batch_rows), text), findings, separator, field_counts)


def _batches(text: CheckedText, separator: str, width: int, batch_rows: int) -> Iterator[pd.DataFrame]:
    """pandas is the faster parser, but needs to know the width. From a wider row on, the csv module takes over."""
    rows_done = 0
    try:
        for batch in pd.read_csv(
            text,
            sep=separator,
            header=None,
            names=range(width + 1),  # the parser can drop cells past the last name, so one name is spare
            index_col=False,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            chunksize=batch_rows,
        ):
            if (batch[width].to_numpy() != "").any():
                break
            batch.index += 1
            yield batch.iloc[:, :width]
            rows_done += len(batch)
        else:
            return
    except pd.errors.ParserError:
        pass
    yield from _uneven_batches(text, separator, width, rows_done)


def _uneven_batches(text: CheckedText, separator: str, width: int, rows_done: int) -> Iterator[pd.DataFrame]:
    text.rewind()
    rows = _rows(text, separator)
    for _ in islice(rows, rows_done):
        text.batch_characters = 0
    while batch := _next_rows(rows, width):
        widest = max(width, *map(len, batch))
        padded = [cells + [""] * (widest - len(cells)) for cells in batch]
        yield pd.DataFrame(padded, index=pd.RangeIndex(rows_done + 1, rows_done + 1 + len(batch)), dtype=object)
        rows_done += len(batch)


def _next_rows(rows: Iterator[list[str]], width: int) -> list[list[str]]:
    batch: list[list[str]] = []
    for row in rows:
        batch.append(row)
        width = max(width, len(row))
        check_columns(width)
        if len(batch) * width >= BATCH_CELLS:
            check_cells(len(batch) * width)
            break
    return batch


def _rows(text: CheckedText, separator: str) -> Iterator[list[str]]:
    """An empty line is put last. If it comes out as no row of its own, an open quote has swallowed it."""
    last: list[str] = []
    count = 0
    try:
        for row in csv.reader(chain(text.lines(), ["\n"]), delimiter=separator, skipinitialspace=True):
            if count:
                yield last
            last, count = row, count + 1
    except csv.Error:  # a cell past the module's limit
        raise _open_quote(count + 1) from None
    if last:
        raise _open_quote(count)


def _checked(batches: Iterator[pd.DataFrame], text: CheckedText) -> Iterator[pd.DataFrame]:
    """Packed, a huge cell or endless empty lines take next to no room."""
    empty_rows = filled_rows = 0
    for batch in batches:
        cells = batch.to_numpy()
        if text.may_have_long_cell and max(map(len, cells.ravel("K")), default=0) > MAX_CELL_CHARACTERS:
            raise cell_too_long()
        empty = int((cells[cells[:, 0] == ""] == "").all(axis=1).sum())
        empty_rows, filled_rows = empty_rows + empty, filled_rows + len(cells) - empty
        if empty_rows > MAX_EMPTY_ROWS + 2 * filled_rows:
            raise TooLarge(f"The file has more than {MAX_EMPTY_ROWS:,} empty rows. Delete them.", "too_many_rows")
        text.batch_characters = 0
        yield batch


def too_many_cells(row: int) -> InvalidInput:
    return InvalidInput(
        f"Row {row} of the file has more cells than the header has names. Put quotes around cells that hold the "
        "separator, or set `header_row` or `separator`.",
        "ragged_row",
        fields=["header_row", "separator"],
    )


def _likeliest_separator(lines: list[str]) -> str:
    """Of those that split most lines, the one that leaves the fewest other separators inside cells.

    csv.Sniffer fails on decimal commas and on rows of uneven length, as in NEM12. CleverCSV gets them right, but
    takes ten to twenty times as long on wide files, and would bring three more packages.
    """
    splits = {mark: [row for row in _split(lines, mark) if len(row) > 1] for mark in _SEPARATORS.values()}
    most = max(map(len, splits.values()))

    def untidiness(mark: str) -> tuple[float, int]:
        rows = splits[mark]
        others = re.compile("|".join(re.escape(other) for other in _SEPARATORS.values() if other != mark))
        untidy = sum(bool(others.search(c)) and not _NUMBER_WITH_COMMA.fullmatch(c) for row in rows for c in row)
        return untidy / len(rows), -max(Counter(map(len, rows)).values())

    return min((mark for mark, rows in splits.items() if 2 * len(rows) > most), key=untidiness, default=",")


def _split(lines: list[str], separator: str) -> list[list[str]]:
    try:
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:  # a cell past the module's limit, as when this separator leaves a quote open
        return [line.split(separator) for line in lines]


def _open_quote(row: int) -> InvalidInput:
    return InvalidInput(f'Row {row} of the file opens a quote (") that is never closed. Close it.', "open_quote")
