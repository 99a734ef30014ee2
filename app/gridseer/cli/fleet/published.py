"""Commands that read what a run published."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from gridseer.cli import arguments
from gridseer.cli.arguments import DEFAULT_URL, Exit, Output, Url
from gridseer.cli.fleet.common import (
    Channel,
    End,
    Fleet,
    Meter,
    MeterArgument,
    RemoteFleet,
    RunNumber,
    Start,
    give_rows,
)
from gridseer.cli.forecast import give_forecast
from gridseer.cli.output import format_of, is_for_reading, save
from gridseer.cli.terminal import show_findings
from gridseer.cli.worklist import give_worklist

app = typer.Typer()

CsvOutput = Annotated[
    Path | None, typer.Option("--output", "-o", dir_okay=False, help="A .csv file to write.", show_default="stdout")
]


@app.command()
def readings(
    fleet: Fleet,
    start: Start = None,
    end: End = None,
    meter: Meter = None,
    run: RunNumber = None,
    nem12: Annotated[bool, typer.Option("--nem12", help="Write NEM12.")] = False,
    output: CsvOutput = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Save a row for each step of each meter."""
    arguments.check_output(output, None, (".csv",))
    query = {"start": start, "end": end, "meter_id": meter, "run": run, "format": "nem12" if nem12 else "csv"}
    save(RemoteFleet(url, fleet).download("/readings", **query), output)


@app.command()
def changes(
    fleet: Fleet, meter: Meter = None, run: RunNumber = None, output: CsvOutput = None, url: Url = DEFAULT_URL
) -> None:
    """Save the steps that a run changed, for rebilling."""
    arguments.check_output(output, None, (".csv",))
    save(RemoteFleet(url, fleet).download("/changes", meter_id=meter, run=run), output)


@app.command()
def totals(
    fleet: Fleet,
    start: Start = None,
    end: End = None,
    by: Annotated[Literal["day", "month"] | None, typer.Option(help="Give a total for each of these.")] = None,
    meter: Meter = None,
    run: RunNumber = None,
    output: Output = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Total each meter's energy. A file also has its demand and tariff bands."""
    arguments.check_output(output, None)
    remote = RemoteFleet(url, fleet)
    query = {"start": start, "end": end, "by": by, "meter_id": meter, "run": remote.pinned(run)}
    if is_for_reading(output):
        give_rows(
            remote.items("/totals", **query), ["meter_id", "channel", "start", "value", "lower", "upper", "holds"], None
        )
    else:
        save(remote.download("/totals", format=format_of(output), **query), output)


@app.command()
def history(
    fleet: Fleet,
    meter: MeterArgument,
    at: Annotated[str, typer.Argument(help="The step's timestamp.")],
    channel: Channel = None,
    output: Output = None,
    url: Url = DEFAULT_URL,
) -> None:
    """List the values that a step has had, and why each came."""
    arguments.check_output(output, None)
    told = RemoteFleet(url, fleet).get("/history", meter_id=meter, channel=channel, at=at)
    give_rows(told["published"], ["run", "value", "status", "method", "delivery", "decision", "why"], output)


@app.command()
def rates(
    fleet: Fleet,
    start: Start = None,
    end: End = None,
    run: RunNumber = None,
    output: Output = None,
    url: Url = DEFAULT_URL,
) -> None:
    """List the online rate of each day and district, newest first."""
    arguments.check_output(output, None)
    rows = RemoteFleet(url, fleet).get("/rates", start=start, end=end, run=run)["rows"]
    columns = ["date", "group", "expected", "online", "silent", "partial", "online_rate", "final_rate"]
    give_rows(sorted(rows, key=lambda row: row["date"], reverse=True), columns, output)


@app.command()
def outlook(fleet: Fleet, run: RunNumber = None, output: Output = None, url: Url = DEFAULT_URL) -> None:
    """Give a run's forecast of the online rate."""
    arguments.check_output(output, None)
    answer = RemoteFleet(url, fleet).get("/outlook", run=run)
    give_forecast(answer, answer["findings"], output)


@app.command()
def scorecard(
    fleet: Fleet,
    run: RunNumber = None,
    check: Annotated[bool, arguments.check_option("any part has gone off")] = False,
    output: Output = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Compare past outlooks, estimates and work lists with what then happened."""
    from gridseer.fleets.scorecard.answers import PARTS

    arguments.check_output(output, None)
    card = RemoteFleet(url, fleet).get("/scorecard", run=run)
    rows = []
    for part in PARTS:
        figures = card[part] or {"days": 0}
        figures |= {f"{name}_error": error for name, error in figures.pop("naive_errors", {}).items()}
        rows += [{"part": part, "figure": name, "value": value} for name, value in figures.items()]
    give_rows(rows, ["part", "figure", "value"], output)
    show_findings(card["findings"])
    if check and card["findings"]:
        raise typer.Exit(Exit.CHECK_FAILED)


@app.command()
def worklist(fleet: Fleet, run: RunNumber = None, output: Output = None, url: Url = DEFAULT_URL) -> None:
    """Give a run's list of offline meters, most worth a visit first."""
    arguments.check_output(output, None)
    give_worklist(RemoteFleet(url, fleet).get("/worklist", run=run), output)
