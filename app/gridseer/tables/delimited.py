"""CSV and its relatives."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import IO

import charset_normalizer
import pandas as pd

from gridseer.columns.options import ReadOptions
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.tables.grid import BATCH_CELLS, CellGrid, check_bytes, check_columns, empty_file

_SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ","}
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "gb18030", "cp1252"]
_SAMPLE_BYTES = 4 * 2**20
_SAMPLE_ROWS = 600
_LINE_END = re.compile(r"\r\n?|\n")
_NUMBER_WITH_COMMA = re.compile(r"\W{0,3}[\d. ]+(?:,\d+)+[.\d]*\W{0,3}")
_MARKUP = re.compile(r"\s*(<[?!]|<html|<table|<feed|[\[{]\s*[\[{\"]|%PDF)", re.IGNORECASE)


def open_delimited(source: IO[bytes], options: ReadOptions, max_bytes: int) -> CellGrid:
    sample = source.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:  # end on a whole character; a UTF-16 line feed is two bytes
        sample += source.readline(_SAMPLE_BYTES)
        sample += b"\0" * (len(sample) % 2)
    matches = charset_normalizer.from_bytes(
        sample, threshold=2, cp_isolation=[options.encoding] if options.encoding else _ENCODINGS
    )
    # The likeliest comes first, but other text is next to never valid UTF-8 by chance.
    decoded = min(matches, key=lambda match: match.encoding != "utf_8" or "\0" in str(match), default=None)
    if decoded is None:
        raise _not_text()
    head, encoding = str(decoded), decoded.encoding
    if not head.strip():
        raise empty_file()
    if _MARKUP.match(head):
        raise InvalidInput("`file` is XML, HTML, JSON or PDF. Send CSV, xlsx, xls or Parquet.", "unreadable_file")
    lines = [line + "\n" for line in _LINE_END.split(head, _SAMPLE_ROWS)[:_SAMPLE_ROWS]]
    separator = _SEPARATORS[options.separator] if options.separator else _likeliest_separator(lines[:200])
    field_counts = [len(row) for row in _split(lines, separator)]
    check_columns(max(field_counts))
    findings = []
    if not options.encoding and not encoding.startswith("utf"):
        message = f"The text was read as {encoding}. Set `encoding` if its letters look wrong."
        findings.append(Finding(code="encoding_guessed", message=message, fields=["encoding"]))
    source.seek(0)
    text = _CheckedText(source, encoding, max_bytes)
    return CellGrid(_batches(text, separator, max(field_counts)), findings, separator, field_counts)


class _CheckedText(io.TextIOBase):
    """The text of a stream, refused as soon as it is too long or turns out to be binary."""

    def __init__(self, source: IO[bytes], encoding: str, max_bytes: int) -> None:
        self._source, self._max_bytes = source, max_bytes
        self._decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)

    def read(self, size: int | None = -1) -> str:
        block = self._source.read(size or -1)
        check_bytes(self._source.tell(), self._max_bytes)
        try:
            text = self._decoder.decode(block, final=not block)
        except UnicodeError:
            raise _not_text() from None
        if "\0" in text:  # the parser would end the cell there without a word
            raise InvalidInput("`file` holds NUL bytes, so it is damaged or isn't text. Save it again.", "not_text")
        return text


def _batches(text: _CheckedText, separator: str, width: int) -> Iterator[pd.DataFrame]:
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
            chunksize=max(BATCH_CELLS // width, 200),
        ):
            batch.index += 1
            for row in batch.index[batch[width].to_numpy() != ""][:1]:
                raise too_many_cells(row)
            yield batch.iloc[:, :width]
    except pd.errors.ParserError as error:
        if found := re.search(r"in line (\d+)", str(error)):
            raise too_many_cells(int(found[1])) from None
        found = re.search(r"at row (\d+)", str(error))
        raise _open_quote(f"Row {int(found[1]) + 1}" if found else "A row") from None


def too_many_cells(row: int) -> InvalidInput:
    return InvalidInput(
        f"Row {row} of the file has more cells than the header has names. Put quotes around cells that hold the "
        "separator, or set `header_row` or `separator`.",
        "ragged_row",
        fields=["header_row", "separator"],
    )


def _likeliest_separator(lines: list[str]) -> str:
    """Of those that split most lines, the one that leaves the fewest other separators inside cells."""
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


def _open_quote(place: str) -> InvalidInput:
    return InvalidInput(f'{place} of the file opens a quote (") that is never closed. Close it.', "open_quote")


def _not_text() -> InvalidInput:
    return InvalidInput(
        "`file` is not CSV in one encoding, nor xlsx, xls or Parquet. Set `encoding`, or save it as UTF-8.",
        "not_text",
        fields=["encoding"],
    )
