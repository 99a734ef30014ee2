"""`gridseer worklist`: the offline meters to visit, worked out on this machine."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gridseer.cli import arguments
from gridseer.cli.arguments import Exit, Output, Settings, Sheet
from gridseer.cli.output import MOST_ROWS_SHOWN, format_of, is_for_reading, save, say_what_is_left_out
from gridseer.cli.terminal import say, show_findings, show_table
from gridseer.presentation.figures import chance

if TYPE_CHECKING:
    from gridseer.online_rate.worklist.answers import Worklist


def worklist(
    context: typer.Context,
    file: Annotated[Path, arguments.input_file("A meter export, or a log of meter_id, date and completeness.")],
    output: Output = None,
    roster: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="The meters in service, with their districts.")
    ] = None,
    visits: Annotated[int | None, typer.Option(help="How many visits the crews can make.", show_default="all")] = None,
    days: Annotated[int | None, typer.Option(help="How many days ahead a loss is counted.", show_default="7")] = None,
    as_of: Annotated[str | None, typer.Option(help="The morning of the list.", show_default="after the file")] = None,
    timezone: Annotated[str | None, typer.Option(help="The meters' clock, such as Europe/Lisbon.")] = None,
    sheet: Sheet = None,
    check: Annotated[bool, arguments.check_option("any meter is offline")] = False,
    settings: Settings = None,
) -> None:
    """List the offline meters, most worth a visit first. Needs no server."""
    from gridseer.workflows.dispatch.worklists import FileWorklistOptions, worklist_of_file

    arguments.check_output(output, file)
    arguments.check_output(output, roster)
    with (
        arguments.request_fields(context, FileWorklistOptions) as fields,
        file.open("rb") as source,
        roster.open("rb") if roster else nullcontext() as roster_source,
    ):
        answer = worklist_of_file(source, FileWorklistOptions(**fields), roster_source)
    give_worklist(answer, output)
    if check and answer["meters_offline"]:
        raise typer.Exit(Exit.CHECK_FAILED)


def give_worklist(answer: "Worklist", output: Path | None) -> None:
    from gridseer.presentation.worklist_table import worklist_table
    from gridseer.tables.write import write_table

    show_findings(answer["findings"])
    if not is_for_reading(output):
        save(write_table(worklist_table(answer), format_of(output), answer["findings"]), output)
    elif answer["meters"]:
        _show(answer)
    say(f"Meters offline on the morning of {answer['as_of']}: {answer['meters_offline']:,}.", "bold")
    say(answer["ranking"]["note"])


def _show(answer: "Worklist") -> None:
    """One row for each visit."""
    rows = {}
    for meter in answer["meters"]:
        lost, back = f"{meter['expected_days_lost']:.1f}", chance(meter["return_probability"])
        rows[meter["rank"]] = [meter["meter_id"], meter["group"] or "", lost, back, meter["reason"]]
    for incident in answer["incidents"]:
        meters, lost = f"{len(incident['meter_ids']):,} meters", f"{incident['expected_days_lost']:.1f}"
        rows[incident["rank"]] = [meters, incident["group"], lost, "", incident["reason"]]
    header = ["rank", "meter", "district", "days to lose", "back unaided", "why"]
    show_table(header, [[rank, *cells] for rank, cells in rows.items()][:MOST_ROWS_SHOWN])
    say_what_is_left_out(len(rows))
