"""Recognise a market standard by its signature. Each reader adds what it has to say of the file to `findings`."""

from collections.abc import Iterator
from itertools import chain
from typing import IO

import pandas as pd

from gridseer.findings import Finding
from gridseer.tables.meters.formats.nem12 import is_nem, read_nem12
from gridseer.tables.meters.formats.stretch import Stretch


def document_stretches(source: IO[bytes], max_bytes: int, findings: list[Finding]) -> Iterator[Stretch] | None:
    """The readings of a standard that is no table, or None if the file is not one."""
    return None


def row_stretches(
    first: pd.DataFrame, later: Iterator[pd.DataFrame], findings: list[Finding]
) -> Iterator[Stretch] | None:
    """The readings of a standard that is written in rows, or None, with `later` untouched, if the file is not one."""
    return read_nem12(chain([first], later), findings) if is_nem(first) else None
