"""What the fleet commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

import typer

from gridseer.cli.output import MOST_ROWS_SHOWN, format_of, is_for_reading, save, say_what_is_left_out
from gridseer.cli.remote import Remote
from gridseer.cli.terminal import progress_bar, show_findings, show_table
from gridseer.presentation.figures import figure

Fleet = Annotated[str, typer.Argument(help="The fleet's name.")]
MeterArgument = Annotated[str, typer.Argument(help="The meter's id.")]
Meter = Annotated[str | None, typer.Option("--meter", help="One meter.", show_default="all")]
Channel = Annotated[str | None, typer.Option(help="The meter's channel, if it has several.")]
Start = Annotated[str | None, typer.Option(help="The first day.", show_default="the fleet's first")]
End = Annotated[str | None, typer.Option(help="The day after the last.", show_default="the run's")]
RunNumber = Annotated[int | None, typer.Option("--run", help="Read as this run left it.", show_default="the latest")]
Reason = Annotated[str, typer.Option(help="Why, for whoever audits this later.")]


class RemoteFleet:
    def __init__(self, url: str, name: str) -> None:
        self.remote, self._path = Remote(url), f"/v1/fleets/{quote(name, safe='')}"

    def get(self, route: str, **query: Any) -> Any:
        return self.remote.json("GET", self._path + route, params=given(**query))

    def download(self, route: str, **query: Any) -> bytes:
        return self.remote.call("GET", self._path + route, params=given(**query)).content

    def items(self, route: str, **query: Any) -> list[dict[str, Any]]:
        page = self.get(route, limit=1000, **query)
        items: list[dict[str, Any]] = page["items"]
        while page["next_offset"] is not None:
            page = self.get(route, limit=1000, offset=page["next_offset"], **query)
            items += page["items"]
        return items

    def pinned(self, run: int | None) -> int | None:
        """Name the latest run, so that one which ends meanwhile can't change the later pages."""
        return run or self.get("")["run"]

    def send(self, method: str, route: str, **request: Any) -> Any:
        return self.remote.json(method, self._path + route, **request)

    def job(self, method: str, route: str, **request: Any) -> Any:
        """Start a job, wait for it, and show its findings."""
        with progress_bar("sending") as progress:
            result = self.remote.result_of(self.send(method, route, **request), progress)
        show_findings(result.get("findings", []))
        return result


def given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def give_rows(rows: Sequence[dict[str, Any]], columns: Sequence[str], output: Path | None) -> None:
    """Show these columns on a terminal, or else write them as a table."""
    cells = [[_flat(row.get(name)) for name in columns] for row in rows]
    if is_for_reading(output):
        used = [at for at in range(len(columns)) if any(row[at] not in (None, "") for row in cells)]
        header = [columns[at].replace("_", " ") for at in used]
        show_table(header, ([_readable(row[at]) for at in used] for row in cells[:MOST_ROWS_SHOWN]))
        if len(cells) > MOST_ROWS_SHOWN:
            say_what_is_left_out(len(cells))
        return
    import pandas as pd

    from gridseer.tables.write import write_table

    save(write_table(pd.DataFrame(cells, columns=list(columns)), format_of(output)), output)


def _flat(cell: Any) -> Any:
    return " ".join(map(str, cell)) if isinstance(cell, list) else cell


def _readable(cell: Any) -> str:
    return "" if cell is None else figure(cell) if isinstance(cell, float) else str(cell)
