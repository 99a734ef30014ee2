"""`gridseer predict` and `gridseer assess`: a file comes back with a model's answers as further columns."""

import csv
import io
import json
import re
from pathlib import Path
from typing import Annotated

import typer
from pydantic import BaseModel

from gridseer.cli import arguments
from gridseer.cli.arguments import DEFAULT_URL, Exit, Level, ModelName, Output, Settings, Sheet, Url, Version
from gridseer.cli.output import MOST_ROWS_SHOWN, format_of, is_for_reading, save, say_what_is_left_out
from gridseer.cli.remote import Remote, model_path
from gridseer.cli.terminal import progress_bar, show_findings, show_table
from gridseer.errors import InvalidInput
from gridseer.presentation.figures import figure

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
ESTIMATE_COLUMNS = ("estimate", "lower", "upper", "per_unit", "unit", "finding")
ASSESSMENT_COLUMNS = ("cost", "estimate", "lower", "upper", "verdict", "finding")

Explain = Annotated[bool, typer.Option("--explain", help="Add each cost's drivers and similar past projects.")]
PriceYear = Annotated[int | None, typer.Option(help="The year whose money costs are in.")]


def predict(
    context: typer.Context,
    model: ModelName,
    file: Annotated[Path, arguments.input_file("Projects or days, with the columns that the model reads.")],
    output: Output = None,
    version: Version = "production",
    level: Level = None,
    explain: Explain = False,
    price_year: PriceYear = None,
    total: Annotated[bool, typer.Option("--total", help="Say what all the projects cost together.")] = False,
    group_by: Annotated[str | None, typer.Option(help="Also total the projects by this column.")] = None,
    per: Annotated[str | None, typer.Option(help="Add the cost per unit of this column.")] = None,
    sheet: Sheet = None,
    settings: Settings = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Estimate each project's cost, or each day's online rate."""
    from gridseer.online_rate.options import RatePredictOptions
    from gridseer.project_cost.options import CostPredictOptions

    arguments.check_output(output, file)
    remote = Remote(url)
    task = remote.json("GET", model_path(model))["task"]
    if task == "online-rate" and (explain or total or group_by or per or price_year is not None):
        raise InvalidInput(
            f"--explain, --total, --group-by, --per and --price-year are for cost models, which '{model}' is not."
        )
    options = CostPredictOptions if task == "project-cost" else RatePredictOptions
    _answer_file(context, remote, f"/v1/{task}/predict/file", options, file, output, ESTIMATE_COLUMNS)


def assess(
    context: typer.Context,
    model: ModelName,
    file: Annotated[Path, arguments.input_file("Projects with their quoted or actual costs.")],
    output: Output = None,
    version: Version = "production",
    level: Level = None,
    explain: Explain = False,
    price_year: PriceYear = None,
    sheet: Sheet = None,
    check: Annotated[bool, arguments.check_option("any cost is low or high")] = False,
    settings: Settings = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Judge each project's quoted or actual cost as low, typical or high."""
    from gridseer.project_cost.options import CostAssessOptions

    arguments.check_output(output, file)
    path = "/v1/project-cost/assess/file"
    content = _answer_file(context, Remote(url), path, CostAssessOptions, file, output, ASSESSMENT_COLUMNS)
    if check and _verdicts(content, output) != {"typical"}:
        raise typer.Exit(Exit.CHECK_FAILED)


def _answer_file(
    context: typer.Context,
    remote: Remote,
    path: str,
    options: type[BaseModel],
    file: Path,
    output: Path | None,
    shown: tuple[str, ...],
) -> bytes:
    from gridseer.columns.options import ReadOptions

    choice = {name: context.params[name] for name in ("model", "version")}
    headers = {"Accept": XLSX if format_of(output) == "xlsx" else "text/csv"}
    with arguments.request_fields(context, options, ReadOptions) as fields:
        with file.open("rb") as source, progress_bar("estimating"):
            answer = remote.call("POST", path, data=choice | fields, files={"file": source}, headers=headers)
        show_findings(json.loads(answer.headers["Gridseer-Findings"]))
    if is_for_reading(output):
        _show(_csv_rows(answer.content), (*shown, "drivers") if fields.get("explain") else shown)
    else:
        save(answer.content, output)
    return answer.content


def _csv_rows(content: bytes) -> list[list[str]]:
    csv.field_size_limit(2**31 - 1)
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def _place_of(name: str, header: list[str]) -> int | None:
    """The added columns come last, numbered where the user's table has the same name."""
    return max((at for at, own in enumerate(header) if re.fullmatch(rf"{name}(_\d+)?", own)), default=None)


def _verdicts(content: bytes, output: Path | None) -> set[str]:
    from python_calamine import load_workbook

    if format_of(output) == "xlsx":
        cells = load_workbook(io.BytesIO(content)).get_sheet_by_index(0).to_python()
        header, *rows = ([str(cell) for cell in row] for row in cells)
    else:
        header, *rows = _csv_rows(content)
    return {row[_place_of("verdict", header) or 0] for row in rows}


def _show(table: list[list[str]], names: tuple[str, ...]) -> None:
    """Show the user's first column, which tends to name the row, and the answers that matter most."""
    header, *rows = table
    places = {name: at for name in names if (at := _place_of(name, header)) and any(row[at] for row in rows)}

    def cell(text: str) -> str:
        try:
            return figure(float(text))
        except ValueError:
            return text

    shown = ([row[0], *(cell(row[at]) for at in places.values())] for row in rows[:MOST_ROWS_SHOWN])
    show_table([header[0], *places], shown)
    say_what_is_left_out(len(rows))
