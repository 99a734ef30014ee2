"""CSV and its relatives."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

import charset_normalizer
import pandas as pd

from gridseer.columns.options import ReadOptions
from gridseer.errors import InvalidInput, TooLarge
from gridseer.findings import Finding
from gridseer.tables.grid import (
    BATCH_CELLS,
    MAX_CELL_CHARACTERS,
    CellGrid,
    cell_too_long,
    check_bytes,
    check_cells,
    check_columns,
    empty_file,
)
from gridseer.tables.signatures import refuse_other_text

MAX_EMPTY_ROWS = 2**20  # a spreadsheet can pad its table with no more than this

_SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ","}
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "gb18030", "cp1252"]
_SAMPLE_BYTES = 4 * 2**20
_SAMPLE_ROWS = 600
_BLOCK_BYTES = 2**18
_BATCH_CHARACTERS = 8 * 2**20
_MAX_BATCH_CHARACTERS = 8 * _BATCH_CHARACTERS
_LINE_END = re.compile(r"\r\n?|\n")
_NUMBER_WITH_COMMA = re.compile(r"\W{0,3}[\d. ]+(?:,\d+)+[.\d]*\W{0,3}")


def open_delimited(source: IO[bytes], options: ReadOptions, max_bytes: int) -> CellGrid:
    matches = charset_normalizer.from_bytes(
        _first_lines(source), threshold=2, cp_isolation=[options.encoding] if options.encoding else _ENCODINGS
    )
    # The likeliest comes first, but other text is next to never valid UTF-8 by chance.
    decoded = min(matches, key=lambda match: match.encoding != "utf_8" or "\0" in str(match), default=None)
    if decoded is None:
        raise _not_text()
    head, encoding = str(decoded), decoded.encoding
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
    batch_rows = max(min(BATCH_CELLS // width, _BATCH_CHARACTERS * len(lines) // sum(map(len, lines))), 200)
    text = _CheckedText(source, encoding, max_bytes)
    return CellGrid(_checked(_batches(text, separator, width, batch_rows), text), findings, separator, field_counts)


def _first_lines(source: IO[bytes]) -> bytes:
    """The start of the file, cut before a line's end so that no character is cut in two."""
    sample = source.read(_SAMPLE_BYTES)
    if len(sample) < _SAMPLE_BYTES:
        return sample
    end = max(sample.rfind(b"\n"), sample.rfind(b"\r"))
    if end < len(sample) // 2:
        raise _rows_too_long()
    is_utf_16 = b"\0" in sample
    return sample[: end - end % 2 if is_utf_16 else end]


class _CheckedText(io.TextIOBase):
    """The text of a stream, refused as soon as it is too long or turns out to be binary."""

    def __init__(self, source: IO[bytes], encoding: str, max_bytes: int) -> None:
        self._source, self._max_bytes = source, max_bytes
        self._decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
        self.rewind()

    def rewind(self) -> None:
        self._source.seek(0)
        self._decoder.reset()
        self.batch_characters = 0  # read since the last batch was handed over

    def read(self, size: int | None = -1) -> str:
        block = self._source.read(size or -1)
        check_bytes(self._source.tell(), self._max_bytes)
        try:
            text = self._decoder.decode(block, final=not block)
        except UnicodeError:
            raise _not_text() from None
        if "\0" in text:  # the parser would end the cell there without a word
            raise InvalidInput("`file` holds NUL bytes, so it is damaged or isn't text. Save it again.", "not_text")
        self.batch_characters += len(text)
        if self.batch_characters > _MAX_BATCH_CHARACTERS:
            raise _rows_too_long()
        return text

    def lines(self) -> Iterator[str]:
        unfinished = ""
        while block := self.read(_BLOCK_BYTES):
            *whole, unfinished = (unfinished + block).split("\n")
            yield from (line + "\n" for line in whole)
        yield unfinished + "\n"


def _batches(text: _CheckedText, separator: str, width: int, batch_rows: int) -> Iterator[pd.DataFrame]:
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


def _uneven_batches(text: _CheckedText, separator: str, width: int, rows_done: int) -> Iterator[pd.DataFrame]:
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


def _rows(text: _CheckedText, separator: str) -> Iterator[list[str]]:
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


def _checked(batches: Iterator[pd.DataFrame], text: _CheckedText) -> Iterator[pd.DataFrame]:
    """Packed, a huge cell or endless empty lines take next to no room."""
    empty_rows = filled_rows = 0
    for batch in batches:
        cells = batch.to_numpy()
        if max(map(len, cells.ravel("K")), default=0) > MAX_CELL_CHARACTERS:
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


def _rows_too_long() -> TooLarge:
    return TooLarge("The file has a row of several megabytes, so it is no table. Export it again.", "row_too_long")


def _not_text() -> InvalidInput:
    return InvalidInput(
        "`file` is of an unknown format: it is not text in one encoding, nor xlsx, xls or Parquet. If it is CSV, "
        "set `encoding` or save it as UTF-8.",
        "not_text",
        fields=["encoding"],
    )
