"""Commands that set a fleet up and take it through a night."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from gridseer.cli import arguments
from gridseer.cli.arguments import DEFAULT_URL, Exit, Output, Settings, Url
from gridseer.cli.fleet.common import Fleet, Meter, Reason, RemoteFleet, give_rows, given
from gridseer.cli.remote import Remote
from gridseer.cli.terminal import say, stdout
from gridseer.errors import GridseerError, InvalidInput

app = typer.Typer()


def _file_option(description: str) -> Any:
    return typer.Option(exists=True, dir_okay=False, help=description)


@app.command("list")
def list_fleets(output: Output = None, url: Url = DEFAULT_URL) -> None:
    """List the fleets."""
    rows = [fleet["options"] | fleet for fleet in Remote(url).items("/v1/fleets")]
    give_rows(rows, ["name", "kind", "step", "timezone", "meters", "run", "as_of", "run_at"], output)


@app.command("set")
def set_fleet(
    context: typer.Context,
    fleet: Fleet,
    kind: Annotated[str | None, typer.Option(help="interval, power or register.")] = None,
    step: Annotated[str | None, typer.Option(help="The length of a step, such as PT30M.")] = None,
    timezone: Annotated[str | None, typer.Option(help="The meters' clock, such as Europe/Lisbon.")] = None,
    target: Annotated[
        list[str] | None, typer.Option(help="The collection target, such as 0.98, or DISTRICT:0.97; repeat for more.")
    ] = None,
    run_at: Annotated[str | None, typer.Option(help="The time of the daily run, such as 02:30.")] = None,
    tariff_file: Annotated[Path | None, typer.Option("--tariff", exists=True, help="A tariff, as JSON.")] = None,
    unset: Annotated[list[str] | None, typer.Option(metavar="FIELD", help="Put a field back to its default.")] = None,
    settings: Settings = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Create a fleet, or change some of its options."""
    from gridseer.fleets.options import FleetOptions

    remote = RemoteFleet(url, fleet)
    with arguments.request_fields(context, FleetOptions) as fields:
        try:
            options = remote.get("")["options"] | fields
        except GridseerError as error:
            if error.code != "unknown_fleet":
                raise
            options = fields
        if unknown := set(unset or ()) - FleetOptions.model_fields.keys():
            raise typer.BadParameter(f"A fleet has no field {min(unknown)!r}. `--set help` lists them.")
        if tariff_file:
            options["tariff"] = _json_of(tariff_file)
        kept = {name: value for name, value in options.items() if name not in (unset or ())}
        stored = remote.send("PUT", "", json=kept)["options"]
    say(", ".join(f"{name}={value}" for name, value in stored.items() if value not in (None, [])), to=stdout)


def _json_of(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except ValueError as error:
        raise InvalidInput(f"{file} is not JSON: {error}.") from error


@app.command()
def meters(
    fleet: Fleet,
    roster: Annotated[Path | None, _file_option("Meters with their districts and times in service.")] = None,
    facts: Annotated[Path | None, _file_option("Multipliers, exchanges, power cuts and the like.")] = None,
    day_first: Annotated[bool | None, typer.Option(help="Whether 03/04 is the 3rd of April.")] = None,
    output: Output = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Send a roster or facts, or else list the meters."""
    remote = RemoteFleet(url, fleet)
    if not roster and not facts:
        rows = [stay for meter in remote.items("/meters") for stay in meter["roster"] or [meter]]
        give_rows(rows, ["meter_id", "group", "installed", "removed"], output)
        return
    with ExitStack() as stack:
        files = {name: stack.enter_context(path.open("rb")) for name, path in given(roster=roster, facts=facts).items()}
        changed = remote.send("POST", "/meters/file", files=files, data=given(day_first=day_first))
    say(
        f"Meters described: {changed['meters']:,}, of which new: {changed['joined']:,}. The next run applies it.",
        to=stdout,
    )


@app.command()
def deliver(
    context: typer.Context,
    fleet: Fleet,
    files: Annotated[list[Path], arguments.input_file("Meter exports, oldest first.")],
    kind: Annotated[str | None, typer.Option(help="`register` for dial reads.", show_default="the fleet's")] = None,
    channel: Annotated[str | None, typer.Option(help="The channel that the files hold.")] = None,
    settings: Settings = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Deliver meter exports, for the next run to publish."""
    from gridseer.fleets.options import DeliveryOptions

    remote = RemoteFleet(url, fleet)
    with arguments.request_fields(context, DeliveryOptions) as fields:
        for file in files:
            with file.open("rb") as source:
                taken = remote.job("POST", "/deliveries", files={"file": (file.name, source)}, data=fields)
            if not taken["duplicate"]:
                counts = f"meters: {taken['meters']:,}, readings: {taken['readings']:,}"
                say(f"{file.name} is delivery {taken['delivery']} ({counts}).", to=stdout)


@app.command()
def deliveries(fleet: Fleet, output: Output = None, url: Url = DEFAULT_URL) -> None:
    """List the deliveries, newest first."""
    rows = RemoteFleet(url, fleet).items("/deliveries")
    rows = [row | {"withdrawn": row["withdrawn"] and row["withdrawn"]["reason"]} for row in rows]
    give_rows(rows, ["delivery", "filename", "first_day", "last_day", "meters", "readings", "run", "withdrawn"], output)


@app.command()
def withdraw(
    fleet: Fleet,
    delivery: Annotated[int, typer.Argument(help="The delivery's number.")],
    reason: Reason,
    url: Url = DEFAULT_URL,
) -> None:
    """Withdraw a wrong delivery."""
    RemoteFleet(url, fleet).send("POST", f"/deliveries/{delivery}/withdraw", json={"reason": reason})
    say(f"Delivery {delivery} is withdrawn, from the next run on.", to=stdout)


@app.command()
def run(
    fleet: Fleet,
    as_of: Annotated[str | None, typer.Option(help="Settle every day before this.", show_default="today")] = None,
    check: Annotated[bool, arguments.check_option("any bill is held")] = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Validate, estimate and publish, and make the day's outlook and work list."""
    remote = RemoteFleet(url, fleet)
    done = remote.job("POST", "/runs", json=given(as_of=as_of))
    statuses = ", ".join(f"{count:,} {status}" for status, count in done["statuses"].items() if count) or "none"
    say(f"Run {done['run']} settled the days before {done['as_of']}.", "bold", stdout)
    say(f"Steps published: {statuses}. Changed since the run before: {done['changed']:,}.", to=stdout)
    if check and remote.get("/exceptions", run=done["run"], limit=1)["total"]:
        raise typer.Exit(Exit.CHECK_FAILED)


@app.command()
def runs(fleet: Fleet, output: Output = None, url: Url = DEFAULT_URL) -> None:
    """List the runs, newest first."""
    give_rows(
        RemoteFleet(url, fleet).items("/runs"),
        ["run", "as_of", "by", "series", "changed", "held", "online_rate"],
        output,
    )


@app.command()
def erase(
    fleet: Fleet,
    meter: Meter = None,
    yes: Annotated[bool, typer.Option("--yes", help="Don't ask first.")] = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Erase a meter, or the whole fleet, from every run and for good."""
    what = "the whole fleet" if meter is None else "this meter"
    if not yes:
        typer.confirm(f"Erase {what}? It can't be undone.", abort=True)
    RemoteFleet(url, fleet).job("DELETE", "" if meter is None else "/meters", params=given(meter_id=meter))
    say(f"Erased {what}. Older backups still hold it.", to=stdout)
