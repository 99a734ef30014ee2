"""The text of a file: its encoding, and a stream of it that keeps to the limits."""

import codecs
import io
from collections.abc import Iterator
from typing import IO

import charset_normalizer

from gridseer.errors import InvalidInput, TooLarge
from gridseer.tables.grid import MAX_CELL_CHARACTERS, check_bytes

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "gb18030", "cp1252"]
_SAMPLE_BYTES = 4 * 2**20
_BLOCK_BYTES = 2**18
BATCH_CHARACTERS = 8 * 2**20
_MAX_BATCH_CHARACTERS = 8 * BATCH_CHARACTERS


def first_text(source: IO[bytes], encoding: str | None) -> tuple[str, str]:
    """The start of the file, and its encoding: the one given, or else the likeliest."""
    matches = charset_normalizer.from_bytes(
        _first_lines(source), threshold=2, cp_isolation=[encoding] if encoding else _ENCODINGS
    )
    # The likeliest comes first, but other text is next to never valid UTF-8 by chance.
    decoded = min(matches, key=lambda match: match.encoding != "utf_8" or "\0" in str(match), default=None)
    if decoded is None:
        raise _not_text()
    return str(decoded), decoded.encoding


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


class CheckedText(io.TextIOBase):
    """The text of a stream, refused as soon as it is too long or turns out to be binary."""

    def __init__(self, source: IO[bytes], encoding: str, max_bytes: int) -> None:
        self._source, self._max_bytes = source, max_bytes
        self._decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
        self.rewind()

    def rewind(self) -> None:
        self._source.seek(0)
        self._decoder.reset()
        self.batch_characters = 0  # read since the last batch was handed over
        self.may_have_long_cell = False  # that takes a quote or a long line, and measuring each cell is slow

    def read(self, size: int | None = -1) -> str:
        block = self._source.read(size or -1)
        check_bytes(self._source.tell(), self._max_bytes)
        try:
            text = self._decoder.decode(block, final=not block)
        except UnicodeError:
            raise _not_text() from None
        if "\0" in text:  # the parser would end the cell there without a word
            raise InvalidInput("`file` holds NUL bytes, so it is damaged or isn't text. Save it again.", "not_text")
        self.may_have_long_cell |= '"' in text or _has_long_stretch(text)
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


def _has_long_stretch(text: str) -> bool:
    """A line past the limit covers a whole such stretch in one of the blocks that it lies in."""
    size = MAX_CELL_CHARACTERS // 8
    return any("\n" not in text[at : at + size] for at in range(0, len(text) - size + 1, size))


def _rows_too_long() -> TooLarge:
    return TooLarge("The file has a row of several megabytes, so it is no table. Export it again.", "row_too_long")


def _not_text() -> InvalidInput:
    return InvalidInput(
        "`file` is of an unknown format: it is not text in one encoding, nor xlsx, xls or Parquet. If it is CSV, "
        "set `encoding` or save it as UTF-8.",
        "not_text",
        fields=["encoding"],
    )
