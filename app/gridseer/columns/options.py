"""The fields that settle what a file or a table leaves open."""

from typing import Annotated, Literal

from pydantic import Field

from gridseer.columns.cells import DecimalMark
from gridseer.training import KeepTotals, Options

ColumnName = Annotated[str, Field(max_length=500)]
Encoding = Literal[
    "utf-8", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5", "shift_jis", "cp1250", "cp1251", "cp1252"
]


class CellOptions(Options):
    """Each is told from the content when left out. A refusal names the one that it needs."""

    decimal: DecimalMark | None = Field(
        default=None, description="The decimal mark, where `1,234` could be read either way."
    )
    day_first: bool | None = Field(default=None, description="True if `03/04/2025` is 3 April, false if it is 4 March.")
    text_columns: list[ColumnName] = Field(
        default=[],
        max_length=2000,
        description="Columns to keep as categories even if they look like numbers or dates.",
    )
    keep_totals: KeepTotals = False


class ReadOptions(CellOptions):
    """The further fields that a file can need."""

    encoding: Encoding | None = Field(default=None, description="The encoding of a text file.")
    separator: Literal["comma", "semicolon", "tab", "pipe"] | None = Field(
        default=None, description="What separates the cells of a text file."
    )
    sheet: str | None = Field(default=None, max_length=100, description="The name of the workbook's sheet to read.")
    keep_blanks: bool = Field(
        default=False, description="Keep the blanks under a name that seems to be given once for a group of rows."
    )
    header_row: int | None = Field(
        default=None, ge=0, le=500, description="The row that names the columns, counted from 1; 0 if there is none."
    )


DEFAULT_READ_OPTIONS = ReadOptions()
