"""Where a result goes: a file, a table on a terminal, or CSV down a pipe."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Literal

from gridseer.cli.terminal import say, stdout

MOST_ROWS_SHOWN = 50


def format_of(output: Path | None) -> Literal["csv", "xlsx"]:
    return "xlsx" if output and output.suffix.lower() == ".xlsx" else "csv"


def is_for_reading(output: Path | None) -> bool:
    return output is None and stdout.is_terminal


@contextmanager
def writing(output: Path | None) -> Iterator[IO[bytes]]:
    """A file appears whole or not at all, so a failure leaves the last good result in place."""
    if output is None:
        yield sys.stdout.buffer
        return
    partial = output.with_name(f".gridseer-{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(output)
    finally:
        partial.unlink(missing_ok=True)
    say(f"Wrote {output}", "green")


def save(content: bytes, output: Path | None) -> None:
    with writing(output) as target:
        target.write(content)


def say_what_is_left_out(rows: int) -> None:
    more = f"These are the first {MOST_ROWS_SHOWN} of {rows:,} rows. " if rows > MOST_ROWS_SHOWN else ""
    say(f"{more}Add -o FILE.csv or -o FILE.xlsx for every row and column.", "dim")
