"""`gridseer forecast`: the days ahead, with districts ranked."""

from pathlib import Path
from typing import Annotated, Any

import typer

from gridseer.cli import arguments
from gridseer.cli.arguments import DEFAULT_URL, Exit, Level, ModelName, Output, Settings, Sheet, Url, Version
from gridseer.cli.output import format_of, is_for_reading, save
from gridseer.cli.remote import Remote
from gridseer.cli.terminal import say, show_findings, show_table, stdout
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.presentation.fields import only
from gridseer.presentation.figures import chance, figure

LIKELY = 0.5


def forecast(
    context: typer.Context,
    model: ModelName,
    file: Annotated[
        Path | None, arguments.input_file("The latest days. Without them, it continues from the training table.")
    ] = None,
    output: Output = None,
    threshold: Annotated[
        list[str] | None, typer.Option(help="The collection target, such as 0.98, or DISTRICT:0.97; repeat for more.")
    ] = None,
    days: Annotated[int | None, typer.Option(help="How many days to forecast.", show_default="the model's")] = None,
    as_of: Annotated[str | None, typer.Option(help="Today's date, so that a stale history is refused.")] = None,
    rank_by: Annotated[
        str | None, typer.Option(help="breach_probability or meter_days_lost.", show_default="breach_probability")
    ] = None,
    version: Version = "production",
    level: Level = None,
    sheet: Sheet = None,
    check: Annotated[bool, arguments.check_option("the fleet or a district will likely miss its threshold")] = False,
    settings: Settings = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Forecast the online rate, and rank districts by their chance of missing the target."""
    from gridseer.columns.options import ReadOptions
    from gridseer.online_rate.options import ForecastOptions
    from gridseer.tables.read import read_table

    arguments.check_output(output, file)
    with arguments.request_fields(context, ForecastOptions, ReadOptions) as fields:
        body = {"model": model, "version": version, **only(ForecastOptions, fields)}
        findings = []
        if file:
            # Read here rather than uploaded, which a key that only predicts may not do.
            with file.open("rb") as source:
                table = read_table(source, ReadOptions(**only(ReadOptions, fields)))
            body["history"], findings = table.to_rows(), table.findings
        answer = Remote(url).json("POST", "/v1/online-rate/forecast", json=body)
        if check and not any("threshold" in outlook for outlook in (answer, *answer["districts"])):
            raise InvalidInput("--check needs a `threshold` to check against.", fields=["threshold"])
    give_forecast(answer, findings + answer["findings"], output)
    if check and any(outlook.get("breach_probability", 0) >= LIKELY for outlook in (answer, *answer["districts"])):
        raise typer.Exit(Exit.CHECK_FAILED)


def give_forecast(answer: dict[str, Any], findings: list[Finding], output: Path | None) -> None:
    from gridseer.presentation.forecast_table import forecast_table
    from gridseer.tables.write import write_table

    show_findings(findings)
    if is_for_reading(output):
        _show(answer)
    else:
        save(write_table(forecast_table(answer), format_of(output), findings), output)


def _show(answer: dict[str, Any]) -> None:
    say(f"{answer['model']}, version {answer['version']}, from {answer['origin']}", "bold", stdout)
    _show_rows([{"date": day["date"], **_day(day)} for day in answer["forecasts"]])
    if answer["districts"]:
        stdout.print()
        _show_rows([_district(district) for district in answer["districts"]])


def _day(day: dict[str, Any]) -> dict[str, str]:
    cells = {"forecast": figure(day["value"]), "lower": figure(day["lower"]), "upper": figure(day["upper"])}
    offline = {"meters offline": f"{day['meters_offline']:,}"} if "meters_offline" in day else {}
    return cells | offline | _risk(day)


def _district(district: dict[str, Any]) -> dict[str, str]:
    cells = {
        "rank": district["rank"],
        "district": district["district"],
        "latest": figure(district["latest_rate"]),
        "lowest forecast": figure(min(day["value"] for day in district["forecasts"])),
    }
    if "expected_meter_days_lost" in district:
        cells["meter-days to lose"] = f"{district['expected_meter_days_lost']:,.0f}"
    return cells | _risk(district) | {"why": district["reason"]}


def _risk(outlook: dict[str, Any]) -> dict[str, str]:
    return {"chance of a miss": chance(outlook["breach_probability"])} if "breach_probability" in outlook else {}


def _show_rows(rows: list[dict[str, str]]) -> None:
    header = [name for name in max(rows, key=len) if any(row.get(name) for row in rows)]
    show_table(header, ([row.get(name, "") for name in header] for row in rows))
