"""Give a file of projects or days back with a model's answers added."""

from functools import partial

from fastapi import Request, Response, UploadFile

from gridseer.api.answering import RowsUpload
from gridseer.api.routes.online_rate import RatePredictionUpload
from gridseer.api.routes.project_cost import CostAssessmentUpload, CostPredictionUpload
from gridseer.api.routing import AnyCaller, ServicesDep, heavy
from gridseer.columns.table import Table
from gridseer.console.addresses import ROWS_A_PAGE, Entries, Held, Offset, SaveAs, hold_and_show
from gridseer.console.downloads import download, rounded
from gridseer.console.forms import Form
from gridseer.console.models.estimating import NOT_FOR_TYPING, job_for
from gridseer.console.models.typed_rows import inputs_of
from gridseer.console.models.versions import ViewedDep
from gridseer.console.rendering import page, page_router
from gridseer.tables.write import write_table
from gridseer.workflows.serving.answer import ESTIMATE_COSTS, ESTIMATE_RATES, JUDGE_COSTS, RowJob
from gridseer.workflows.serving.estimate_files import estimate_file

USUAL_QUANTILES = "P50, P80, P90"
UPLOADS: dict[RowJob, type[RowsUpload]] = {
    ESTIMATE_COSTS: CostPredictionUpload,
    JUDGE_COSTS: CostAssessmentUpload,
    ESTIMATE_RATES: RatePredictionUpload,
}

router = page_router()
router.add_api_route("/models/{name}/file", hold_and_show, methods=["POST"])


@router.get("/models/{name}/file")
@heavy
def estimate_rows(
    request: Request,
    viewed: ViewedDep,
    entries: Entries,
    held: Held,
    caller: AnyCaller,
    services: ServicesDep,
    save_as: SaveAs = None,
    offset: Offset = 0,
) -> Response:
    job = job_for(viewed, assess="assess" in entries)
    form = Form(entries, UPLOADS[job], without=NOT_FOR_TYPING, held=held)
    form.suggest({"quantiles": USUAL_QUANTILES})
    show = partial(page, request, "models/estimate_file.html", form, viewed=viewed, inputs=inputs_of(services, viewed))
    if not form.text("file"):
        return show(estimated=None)
    with form.keeping_refusal():
        file, total = form.file(), {"total": True} if job is ESTIMATE_COSTS else {}
        with file.open() as source:
            options = form.options(UPLOADS[job], file=UploadFile(source), **viewed.choice, **total)
            estimated = estimate_file(services, job, source, options, caller)
        if save_as:
            sheets = {name: rounded(sheet, ["cost"]) for name, sheet in estimated.sheets.items()}
            content = write_table(
                rounded(estimated.table, [*estimated.own_columns, "cost"]), save_as, estimated.findings, sheets
            )
            return download(content, save_as, f"{file.stem}-{'verdicts' if job is JUDGE_COSTS else 'estimates'}")
        form.findings, rows = estimated.findings, slice(offset, offset + ROWS_A_PAGE)
        labels = [row.popitem()[1] for row in Table(estimated.table.iloc[rows, :1]).to_rows()]
        form.offer({"group_by": estimated.own_columns})
        shown = list(zip(labels, estimated.items[rows], strict=True))
        return show(estimated=estimated, items=estimated.items, shown=shown, offset=offset)
    return show(estimated=None)
