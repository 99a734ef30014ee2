"""The week ahead, with districts ranked."""

from fastapi import Request, Response

from gridseer.api.routing import AnyCaller, ServicesDep, heavy
from gridseer.columns.options import ReadOptions
from gridseer.columns.table import Table
from gridseer.console.addresses import Entries, Held, SaveAs, hold_and_show
from gridseer.console.downloads import download, rounded
from gridseer.console.forms import Form
from gridseer.console.models.versions import ViewedDep
from gridseer.console.rate.outlooks import drawn
from gridseer.console.rendering import page, page_router
from gridseer.online_rate.options import ForecastOptions
from gridseer.online_rate.rates import FULL
from gridseer.presentation.forecast_table import forecast_table
from gridseer.tables.read import read_table
from gridseer.tables.write import write_table
from gridseer.workflows.serving.answer import RateForecast, forecast_rates

router = page_router()
router.add_api_route("/models/{name}/forecast", hold_and_show, methods=["POST"])


@router.get("/models/{name}/forecast")
@heavy
def forecast(
    request: Request,
    viewed: ViewedDep,
    entries: Entries,
    caller: AnyCaller,
    held: Held,
    services: ServicesDep,
    save_as: SaveAs = None,
) -> Response:
    """Until a file of the latest days is chosen, the forecast continues from the training table."""
    viewed.require("online-rate")
    form = Form(entries, ForecastOptions, ReadOptions, held=held)
    with form.keeping_refusal():
        table, ahead = _table(form, "file"), _table(form, "ahead")
        rows = {"history": table and table.to_rows(), "ahead": ahead and ahead.to_rows()}
        answer = forecast_rates(services, form.options(RateForecast, **rows, **viewed.choice), caller)
        form.findings = [*(table.findings if table else []), *answer["findings"]]
        if save_as:
            content = write_table(rounded(forecast_table(answer)), save_as, form.findings)
            return download(content, save_as, f"{answer['model']}-{answer['origin']}-forecast")
        full = FULL[viewed.version["record"]["data"]["scale"]]
        plots = drawn(answer, full, form.text("district"))
        return page(request, "rate/forecast.html", form, viewed=viewed, answer=answer, plots=plots)
    return page(request, "rate/forecast.html", form, viewed=viewed, answer=None)


def _table(form: Form, name: str) -> Table | None:
    """The settings for reading are those of the latest days' file."""
    if not form.text(name):
        return None
    with form.file(name).open() as source:
        return read_table(source, form.options(ReadOptions) if name == "file" else ReadOptions())
