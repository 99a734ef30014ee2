"""The week ahead, with districts ranked."""

from fastapi import Request, Response

from gridseer.api.routes.impute_file import file_answer
from gridseer.api.routing import ServicesDep
from gridseer.columns.options import ReadOptions
from gridseer.console.forms import Entries, Form
from gridseer.console.models.versions import ViewedDep
from gridseer.console.rendering import page, page_router
from gridseer.online_rate.options import ForecastOptions
from gridseer.online_rate.rates import FULL
from gridseer.presentation.forecast_table import forecast_table, main_cause
from gridseer.tables.read import read_table
from gridseer.tables.write import FileFormat, write_table
from gridseer.workflows.serving.answer import RateForecast, forecast_rates

DISTRICTS_DRAWN = 2

router = page_router()


@router.api_route("/models/{name}/forecast", methods=["GET", "POST"])
def forecast(
    request: Request, viewed: ViewedDep, entries: Entries, services: ServicesDep, download: FileFormat | None = None
) -> Response:
    """Until a file of the latest days is chosen, the forecast continues from the training table."""
    from gridseer.reports.forecast_plot import forecast_plot

    form = Form(entries, ForecastOptions, ReadOptions)
    with form.keeping_refusal():
        upload = form.upload()
        table = upload and read_table(upload.file, form.options(ReadOptions))
        history = table.to_rows() if table else None
        answer = forecast_rates(services, form.options(RateForecast, history=history, **viewed.choice))
        form.findings = [*(table.findings if table else []), *answer["findings"]]
        if download:
            return file_answer(write_table(forecast_table(answer), download, form.findings), download, "forecast", [])
        full = FULL[viewed.version["record"]["data"]["scale"]]
        plots = [forecast_plot(outlook, full) for outlook in (answer, *answer["districts"][:DISTRICTS_DRAWN])]
        causes = [main_cause(district) for district in answer["districts"]]
        return page(request, "rate/forecast.html", form, viewed=viewed, answer=answer, plots=plots, main_causes=causes)
    return page(request, "rate/forecast.html", form, viewed=viewed, answer=None)
