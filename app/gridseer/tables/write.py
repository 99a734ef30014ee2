"""Write tables as CSV or xlsx, so that no spreadsheet runs a user's text as a formula."""

import io
import re
from collections.abc import Mapping, Sequence
from typing import IO, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from gridseer.columns.cells import column_key
from gridseer.columns.table import Table
from gridseer.errors import TooLarge
from gridseer.findings import Finding

FileFormat = Literal["csv", "xlsx"]
MEDIA_TYPES: dict[FileFormat, str] = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
MAX_XLSX_CELLS = 4_000_000
MAX_XLSX_ROWS = 1_048_575

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_SIGNED_NUMBER = re.compile(r"[-+][\d.,]*%?")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')  # semicolons and tabs too, since some spreadsheets split on them
_BATCH_ROWS = 100_000
_SMALLEST_WITH_EXPONENT = 1e9


def format_for(accept: str | None) -> FileFormat:
    """The format that an Accept header asks for."""
    return "xlsx" if "spreadsheetml" in (accept or "") else "csv"


def write_table(
    frame: pd.DataFrame,
    file_format: FileFormat = "csv",
    findings: Sequence[Finding] = (),
    sheets: Mapping[str, pd.DataFrame] | None = None,
) -> bytes:
    """The file's bytes. A workbook also gets the findings, on a second sheet, and then `sheets`."""
    target = io.BytesIO()
    if file_format == "xlsx":
        _write_xlsx(frame, findings, sheets or {}, target)
    else:
        write_csv(frame, target)
    return target.getvalue()


def with_estimates(table: Table, estimates: Mapping[str, Sequence[object]]) -> pd.DataFrame:
    """The user's columns, then the new ones, each renamed `name_2` and so on if the user has that name."""
    taken = {column_key(name) for name in table.frame.columns}
    added = {}
    for name, values in estimates.items():
        own, number = name, 1
        while column_key(own) in taken:
            number += 1
            own = f"{name}_{number}"
        taken.add(column_key(own))
        added[own] = values
    own_columns = table.frame.copy(deep=False)
    for name, cells in table.written.items():
        own_columns[name] = pd.Series(cells, dtype=object)
    return pd.concat([own_columns, pd.DataFrame(added, index=table.frame.index)], axis=1)


def write_csv(frame: pd.DataFrame, target: IO[bytes], header: bool = True) -> None:
    """UTF-8, with commas and decimal points. Text that looks like a formula gets a leading apostrophe."""
    if header:
        target.write((",".join(csv_text(name) for name in frame.columns) + "\n").encode())
    for start in range(0, len(frame), _BATCH_ROWS):
        columns = [_csv_column(column) for _, column in frame.iloc[start : start + _BATCH_ROWS].items()]
        lines = pc.binary_join_element_wise(*columns, ",", null_handling="replace")
        target.write(pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_buffer())
        target.write(b"\n")


def _csv_column(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "fiu":
        return _csv_numbers(column.to_numpy())
    codes, distinct = pd.factorize(column)
    if column.dtype.kind == "M":
        texts = np.datetime_as_string(distinct.to_numpy(), unit="D" if _whole_days(column) else "s").tolist()
    else:
        texts = [csv_text(cell) for cell in distinct]
    return pa.array(texts, pa.string()).take(pa.array(codes, mask=codes < 0))


def _csv_numbers(numbers: np.ndarray) -> pa.Array:
    texts = pa.array(numbers, from_pandas=True).cast(pa.string())
    # Long whole numbers are often identifiers, and would be written with an exponent.
    long = (np.abs(numbers) >= _SMALLEST_WITH_EXPONENT) & (np.abs(numbers) < 2**53) & (numbers == np.rint(numbers))
    if not long.any():
        return texts
    return pc.if_else(long, pa.array(np.where(long, numbers, 0).astype(np.int64)).cast(pa.string()), texts)


def _whole_days(column: pd.Series) -> bool:
    times = column.dropna().to_numpy()
    return bool((times == times.astype("datetime64[D]")).all())


def csv_text(cell: object) -> str:
    text = str(cell)
    if isinstance(cell, str) and _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _write_xlsx(
    frame: pd.DataFrame, findings: Sequence[Finding], sheets: Mapping[str, pd.DataFrame], target: IO[bytes]
) -> None:
    if len(frame) > MAX_XLSX_ROWS or frame.size > MAX_XLSX_CELLS:
        raise TooLarge(
            f"The result has {len(frame):,} rows, too many for a workbook. Ask for text/csv instead.", "too_many_rows"
        )
    book = Workbook(write_only=True)
    _add_sheet(book, "result", frame)
    if findings:
        _add_sheet(book, "findings", pd.DataFrame(findings).drop(columns="fields", errors="ignore"))
    for title, sheet in sheets.items():
        _add_sheet(book, title, sheet)
    book.save(target)


def _add_sheet(book: Workbook, title: str, frame: pd.DataFrame) -> None:
    sheet = book.create_sheet(title)
    sheet.freeze_panes = "A2"

    def cell_of(value: object) -> object:
        if not isinstance(value, str):
            return None if pd.isna(value) else value
        text = ILLEGAL_CHARACTERS_RE.sub(" ", value).replace("\ufffe", "").replace("\uffff", "")
        if not text.startswith(("=", "#")):
            return text or None
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"  # else openpyxl stores a formula or an error
        return cell

    sheet.append([cell_of(name) for name in frame.columns])
    for row in frame.itertuples(index=False, name=None):
        sheet.append([cell_of(value) for value in row])
