"""`gridseer train`: upload a table, follow its training, and save the report."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from gridseer.cli import arguments
from gridseer.cli.arguments import DEFAULT_URL, Exit, Settings, Sheet, Url
from gridseer.cli.output import save
from gridseer.cli.remote import Remote, model_path
from gridseer.cli.terminal import progress_bar, say, show_findings, stdout
from gridseer.errors import GridseerError, InvalidInput
from gridseer.findings import CANNOT_PREDICT
from gridseer.presentation.fields import only
from gridseer.training import Task


def train(
    context: typer.Context,
    task: Annotated[Task, typer.Argument(help="What the model is for.")],
    file: Annotated[Path, arguments.input_file("Past projects, or a fleet's daily table.")],
    model: Annotated[str, typer.Option(help="The model's name. Each training adds a version.")],
    target: Annotated[
        str | None, typer.Option(help="The column to predict.", show_default="cost, or online_rate")
    ] = None,
    exclude: Annotated[list[str] | None, typer.Option(help="A column that is no input; repeat for more.")] = None,
    sheet: Sheet = None,
    promote: Annotated[
        Literal["auto", "always", "never"], typer.Option(help="`auto` promotes unless that would harm callers.")
    ] = "auto",
    report: Annotated[Path | None, typer.Option(dir_okay=False, help="An .html file to save the report in.")] = None,
    check: Annotated[bool, arguments.check_option("the version is not promoted, or can't predict")] = False,
    settings: Settings = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Train a new version of a model on a table."""
    from gridseer.columns.options import ReadOptions
    from gridseer.online_rate.options import RateOptions
    from gridseer.project_cost.options import CostOptions

    arguments.check_output(report, file, (".html", ".htm"))
    remote, options = Remote(url), CostOptions if task == "project-cost" else RateOptions
    with arguments.request_fields(context, options, ReadOptions) as fields:
        with file.open("rb") as source, progress_bar("reading"):
            dataset = remote.json("POST", "/v1/datasets", data=only(ReadOptions, fields), files={"file": source})
        say(f"Read {dataset['rows']:,} rows and {len(dataset['columns']):,} columns from {file.name}.")
        show_findings(dataset["findings"])
        job = _submit(remote, task, dataset["id"], {"model": model, "promote": promote, **only(options, fields)})
        with progress_bar("queued") as progress:
            result = remote.result_of(job, progress)
    show_findings([finding for finding in result["findings"] if finding not in dataset["findings"]])
    predicts = all(finding["code"] != CANNOT_PREDICT for finding in result["findings"])
    heading = f"{model}, version {result['version']}"
    say(heading if predicts else f"{heading}, can't predict", "bold" if predicts else "bold red", stdout)
    for line in (result["verdict"], f"Inputs: {', '.join(result['features']) or 'none'}.", result["promotion"]):
        say(line, to=stdout)
    if report:
        with progress_bar("reporting"):
            page = remote.call("GET", model_path(model, "versions", result["version"], "report"))
        save(page.content, report)
    if check and not (result["promoted"] and predicts):
        raise typer.Exit(Exit.CHECK_FAILED)


def _submit(remote: Remote, task: Task, dataset_id: str, fields: dict[str, Any]) -> Any:
    try:
        return remote.json("POST", f"/v1/{task}/train", json={"dataset": dataset_id, **fields})
    except InvalidInput as error:
        with suppress(GridseerError):  # only an admin key may tidy up
            remote.call("DELETE", f"/v1/datasets/{dataset_id}")
        if error.code in ("unknown_column", "missing_column") and "target" not in fields:
            error.add_note("Name the column to predict with --target COLUMN.")
        raise
