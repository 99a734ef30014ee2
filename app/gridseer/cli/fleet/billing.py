"""Commands for held bills, decisions and closed periods."""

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
    Reason,
    RemoteFleet,
    RunNumber,
    Start,
    give_rows,
    given,
)
from gridseer.cli.terminal import say, stdout

app = typer.Typer()


@app.command()
def exceptions(
    fleet: Fleet,
    start: Start = None,
    end: End = None,
    meter: Meter = None,
    run: RunNumber = None,
    check: Annotated[bool, arguments.check_option("there is any")] = False,
    output: Output = None,
    url: Url = DEFAULT_URL,
) -> None:
    """List what holds bills, with the most energy at stake first."""
    arguments.check_output(output, None)
    remote = RemoteFleet(url, fleet)
    spans = remote.items("/exceptions", start=start, end=end, meter_id=meter, run=run)
    give_rows(spans, ["meter_id", "channel", "start", "end", "holds", "energy", "energy_at_stake", "decision"], output)
    say(f"Spans that hold a bill: {len(spans):,}.", "bold")
    if check and spans:
        raise typer.Exit(Exit.CHECK_FAILED)


@app.command()
def decide(
    fleet: Fleet,
    meter: MeterArgument,
    action: Annotated[Literal["accept", "replace", "enter"], typer.Argument(help="What to do with its values.")],
    start: Annotated[str, typer.Option(help="The first step.")],
    end: Annotated[str, typer.Option(help="The end of the last step.")],
    reason: Reason,
    value: Annotated[list[float] | None, typer.Option(help="For `enter`; repeat for each step.")] = None,
    channel: Channel = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Accept a meter's values as sent, replace them by estimates, or enter others."""
    body = given(meter_id=meter, channel=channel, start=start, end=end, action=action, values=value, reason=reason)
    decision = RemoteFleet(url, fleet).send("POST", "/decisions", json=body)
    say(f"This is decision {decision['decision']}. The next run applies it.", to=stdout)


@app.command()
def decisions(fleet: Fleet, meter: Meter = None, output: Output = None, url: Url = DEFAULT_URL) -> None:
    """List the decisions, newest first."""
    rows = RemoteFleet(url, fleet).items("/decisions", meter_id=meter)
    rows = [row | {"undone": row["undone"] and row["undone"]["reason"]} for row in rows]
    give_rows(
        rows, ["decision", "meter_id", "channel", "start", "end", "action", "reason", "by", "run", "undone"], output
    )


@app.command()
def undo(
    fleet: Fleet,
    decision: Annotated[int, typer.Argument(help="The decision's number.")],
    reason: Reason,
    url: Url = DEFAULT_URL,
) -> None:
    """Undo a decision."""
    RemoteFleet(url, fleet).send("POST", f"/decisions/{decision}/undo", json={"reason": reason})
    say(f"Decision {decision} is undone, from the next run on.", to=stdout)


@app.command()
def close(
    fleet: Fleet,
    start: Annotated[str, typer.Option(help="The period's first day.")],
    end: Annotated[str, typer.Option(help="The day after its last.")],
    url: Url = DEFAULT_URL,
) -> None:
    """Close a billing period, so that later changes to it are listed as adjustments."""
    period = RemoteFleet(url, fleet).send("POST", "/periods", json={"start": start, "end": end})
    say(f"Period {period['period']} is closed as run {period['run']} published it.", to=stdout)


@app.command()
def adjustments(fleet: Fleet, run: RunNumber = None, output: Output = None, url: Url = DEFAULT_URL) -> None:
    """List the meters whose totals in a closed period have changed since it was closed."""
    arguments.check_output(output, None)
    remote = RemoteFleet(url, fleet)
    run = remote.pinned(run)
    rows = [
        period | one | {"closed": one["closed"]["value"], "now": one["now"]["value"]}
        for period in remote.items("/periods")
        for one in remote.items(f"/periods/{period['period']}/adjustments", run=run)
    ]
    give_rows(
        rows, ["period", "start", "end", "meter_id", "channel", "steps", "closed", "now", "difference", "run"], output
    )
