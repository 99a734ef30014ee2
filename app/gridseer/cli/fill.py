"""`gridseer fill`: fill a meter file's gaps on this machine, with no server."""

from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from gridseer.cli import arguments
from gridseer.cli.arguments import Exit, Level, Output, Settings, Sheet
from gridseer.cli.output import MOST_ROWS_SHOWN, format_of, is_for_reading, save, say_what_is_left_out
from gridseer.cli.terminal import progress_bar, say, show_findings, show_table
from gridseer.errors import TooLarge
from gridseer.presentation.figures import figure, share

if TYPE_CHECKING:
    from gridseer.workflows.filling.files import FileFillOptions, FilledFile
    from gridseer.workflows.filling.summary import FillSummary

# Below this size, starting more processes takes longer than the fill.
FLEET_BYTES = 16 * 2**20
MOST_METERS_SHOWN = 10


def _file_option(description: str, *names: str) -> Any:
    return typer.Option(*names, help=description, exists=True, dir_okay=False)


def fill(
    context: typer.Context,
    file: Annotated[Path, arguments.input_file("A meter export or a market standard, packed or not.")],
    kind: Annotated[
        Literal["interval", "power", "register"],
        typer.Option(help="Energy in each step, power, or a cumulative dial."),
    ],
    output: Output = None,
    method: Annotated[
        str | None, typer.Option(help="auto, lowess, linear, like_day or vee.", show_default="auto")
    ] = None,
    timezone: Annotated[str | None, typer.Option(help="The meters' clock, such as Europe/Lisbon.")] = None,
    country: Annotated[str | None, typer.Option(help="Whose public holidays apply, such as CN or US-CA.")] = None,
    max_gap: Annotated[str | None, typer.Option(help="The longest gap to fill, such as PT6H or P14D.")] = None,
    format: Annotated[
        Literal["table", "nem12"] | None, typer.Option(help="What to write.", show_default="table")
    ] = None,
    level: Level = None,
    sheet: Sheet = None,
    facts: Annotated[Path | None, _file_option("A table of what you know about the meters.")] = None,
    tariff_file: Annotated[Path | None, _file_option("A JSON file of bands to total.", "--tariff")] = None,
    totals: Annotated[
        Path | None, typer.Option(dir_okay=False, help="A .csv or .xlsx file to write each meter's total to.")
    ] = None,
    check: Annotated[bool, arguments.check_option("any bill is held")] = False,
    settings: Settings = None,
) -> None:
    """Fill the gaps in a meter file. Needs no server."""
    from gridseer.tables.write import write_table
    from gridseer.workflows.filling.facts_file import read_facts
    from gridseer.workflows.filling.options import FileFillOptions
    from gridseer.workflows.filling.summary import totals_table

    for target, source in product((output, totals), (file, facts)):
        arguments.check_output(target, source)
    if totals and output and totals.resolve() == output.resolve():
        raise typer.BadParameter("The totals would overwrite the output. Give them another name.")
    with arguments.request_fields(context, FileFillOptions) as fields:
        if tariff_file:
            fields["tariff"] = tariff_file.read_text("utf-8-sig", errors="replace")
        options = FileFillOptions(**fields)
        if facts:
            with facts.open("rb") as known:
                options = options.with_facts(read_facts(known))
        summary = _fill(file, options, output)
    if totals:
        save(write_table(totals_table(summary["meters"]), format_of(totals)), totals)
    show_findings(summary["findings"])
    _show_totals(summary)
    if check and summary["held"]:
        raise typer.Exit(Exit.CHECK_FAILED)


def _show_totals(summary: "FillSummary") -> None:
    for meter in summary["meters"][:MOST_METERS_SHOWN]:
        parts = [figure(meter["value"])]
        if meter["estimated_share"]:
            bounds = f"{figure(meter['lower'])} to {figure(meter['upper'])}"
            parts = [f"{parts[0]} ({bounds})", f"{share(meter['estimated_share'])} estimated"]
        parts += [f"{band['name']} {figure(band['value'])}" for band in meter.get("bands", [])]
        parts.append("billable" if meter["billable"] else f"held for {', '.join(meter['holds'])}")
        name = f"{meter['meter_id']} {meter['channel']}".strip()
        say(f"{name}: {', '.join(parts)}", "" if meter["billable"] else "yellow")
    if summary["series"] > MOST_METERS_SHOWN:
        say(f"These are the worst {MOST_METERS_SHOWN}. Add --totals FILE.csv for every meter.", "dim")
    counts = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in summary["statuses"].items() if count)
    say(f"{summary['series']:,} series, {summary['held']:,} held; {summary['rows']:,} steps: {counts}.", "bold")


def _fill(file: Path, options: "FileFillOptions", output: Path | None) -> "FillSummary":
    from gridseer.cli.fill_parts import fill_in_parts

    if options.format == "nem12" and format_of(output) == "xlsx":
        raise typer.BadParameter("NEM12 is text. Give the file to write a name that ends in .csv.")
    if is_for_reading(output) or format_of(output) == "xlsx":
        return _fill_at_once(file, options, output)
    if file.stat().st_size < FLEET_BYTES:
        with suppress(TooLarge):  # a small packed file can hold a fleet
            return _fill_at_once(file, options, output)
    return fill_in_parts(file, options, output)


def _fill_at_once(file: Path, options: "FileFillOptions", output: Path | None) -> "FillSummary":
    from gridseer.workflows.filling.files import fill_file

    try:
        with file.open("rb") as source, progress_bar("filling"):
            filled = fill_file(source, options)
            content = None if is_for_reading(output) else filled.to_bytes(format_of(output))
    except TooLarge as error:
        error.add_note("With -o FILE.csv, a fleet is filled in parts and may be far larger.")
        raise
    if content is None:
        _show_changes(filled)
    else:
        save(content, output)
    return filled.summary


def _show_changes(filled: "FilledFile") -> None:
    table = filled.table().query("status != 'measured'")
    columns = table[["meter_id", "channel", "timestamp", "value", "lower", "upper", "status", "original"]].head(
        MOST_ROWS_SHOWN
    )
    cells = columns.astype(object).fillna("").loc[:, lambda frame: (frame != "").any()]
    texts = cells.map(lambda cell: figure(cell) if isinstance(cell, float) else cell)
    if len(texts):
        show_table(list(texts.columns), texts.to_numpy().tolist())
    say_what_is_left_out(len(table))
