"""The week ahead, with districts ranked."""

from fastapi import Request, Response

from gridseer.api.routing import AnyCaller, ServicesDep, heavy
from gridseer.columns.options import ReadOptions
from gridseer.console.addresses import Entries, Held, SaveAs, hold_and_show
from gridseer.console.forms import Form
from gridseer.console.models.versions import ViewedDep
from gridseer.console.rate.outlooks import drawn
from gridseer.console.rendering import download, page, page_router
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
    form = Form(entries, ForecastOptions, ReadOptions, held=held)
    with form.keeping_refusal():
        table = None
        if form.text("file"):
            with form.file().open() as source:
                table = read_table(source, form.options(ReadOptions))
        history = table.to_rows() if table else None
        answer = forecast_rates(services, form.options(RateForecast, history=history, **viewed.choice), caller)
        form.findings = [*(table.findings if table else []), *answer["findings"]]
        if save_as:
            content = write_table(forecast_table(answer), save_as, form.findings)
            return download(content, save_as, f"{answer['model']}-{answer['origin']}-forecast")
        full = FULL[viewed.version["record"]["data"]["scale"]]
        plots = drawn(answer, full, form.text("district"))
        return page(request, "rate/forecast.html", form, viewed=viewed, answer=answer, plots=plots)
    return page(request, "rate/forecast.html", form, viewed=viewed, answer=None)
