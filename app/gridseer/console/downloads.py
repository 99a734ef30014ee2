"""Tables as files to save, without the digits that mean nothing."""

from collections.abc import Sequence
from urllib.parse import quote

import pandas as pd
from fastapi import Response

from gridseer.console.rendering import HEADERS
from gridseer.presentation.figures import significant
from gridseer.tables.write import MEDIA_TYPES, FileFormat

# Energy is billed, so it keeps its decimal places however large it is.
ENERGY_DECIMALS = 6


def download(content: bytes, file_format: FileFormat, stem: str) -> Response:
    name = f"{stem}.{file_format}"
    headers = HEADERS | {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    return Response(content, media_type=MEDIA_TYPES[file_format], headers=headers)


def rounded(table: pd.DataFrame, own_columns: Sequence[str] = ()) -> pd.DataFrame:
    """The user's own numbers stay as they came."""
    added = table.select_dtypes("float").drop(columns=list(own_columns), errors="ignore")
    return table.assign(**{str(name): column.map(significant) for name, column in added.items()})
