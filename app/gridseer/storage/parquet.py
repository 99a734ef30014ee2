"""A typed table as Parquet bytes, and back."""

from io import BytesIO

import pandas as pd

from gridseer.columns.table import Table


def dump_table(table: Table) -> bytes:
    frame = table.frame.copy(deep=False)
    frame.attrs = {"findings": table.findings, "unreadable": table.unreadable}
    return frame.to_parquet(index=False)


def open_table(content: bytes) -> Table:
    frame = pd.read_parquet(BytesIO(content))
    notes, frame.attrs = frame.attrs, {}
    # Parquet has no times in whole seconds.
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("datetime").columns, "datetime64[s]"))
    return Table(frame, notes["findings"], notes["unreadable"])
