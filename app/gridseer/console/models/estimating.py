"""Try a model on one row typed into a form, or on a file."""

from functools import partial
from typing import Any

from fastapi import Request, Response
from starlette.datastructures import FormData

from gridseer.api.answering import RowsUpload
from gridseer.api.routes.impute_file import file_answer
from gridseer.api.routes.online_rate import RatePredictionUpload
from gridseer.api.routes.project_cost import CostAssessmentUpload, CostPredictionUpload
from gridseer.api.routing import ServicesDep
from gridseer.columns.table import Table
from gridseer.console.forms import Entries, Form
from gridseer.console.models.versions import Viewed, ViewedDep
from gridseer.console.rendering import page, page_router
from gridseer.tables.write import FileFormat, write_table
from gridseer.workflows.serving.answer import ESTIMATE_COSTS, ESTIMATE_RATES, JUDGE_COSTS, RowJob
from gridseer.workflows.serving.estimate_files import estimate_file

MOST_ROWS_SHOWN = 20
UPLOADS: dict[RowJob, type[RowsUpload]] = {
    ESTIMATE_COSTS: CostPredictionUpload,
    JUDGE_COSTS: CostAssessmentUpload,
    ESTIMATE_RATES: RatePredictionUpload,
}
NOT_FOR_TYPING = ("model", "version", "rows", "dataset", "file", "total")

router = page_router()


def _job(viewed: Viewed, assess: bool) -> RowJob:
    return ESTIMATE_RATES if viewed.model["task"] == "online-rate" else JUDGE_COSTS if assess else ESTIMATE_COSTS


def _inputs(viewed: Viewed) -> list[dict[str, Any]]:
    record = viewed.version["record"]
    return list((record if viewed.model["task"] == "project-cost" else record["same_day"] or {}).get("inputs", []))


@router.api_route("/models/{name}/predict", methods=["GET", "POST"])
def predict_row(request: Request, viewed: ViewedDep, entries: Entries, services: ServicesDep) -> Response:
    """The page opens with the answer for a typical row."""
    quote = str(entries.get("quote", "")).strip()
    job, inputs = _job(viewed, assess=bool(quote)), _inputs(viewed)
    form = Form(entries, job.request, without=[*NOT_FOR_TYPING, "explain"])
    typed = {column["name"]: entries.get(f"cell{at}", column["example"]) for at, column in enumerate(inputs)}
    row = {name: None if cell == "" else cell for name, cell in typed.items()}
    show = partial(page, request, "models/estimate.html", form, viewed=viewed, inputs=inputs, row=row)
    with form.keeping_refusal():
        quoted = {viewed.version["summary"]["target"]: quote} if quote else {}
        explained = {} if job is ESTIMATE_RATES else {"explain": True}
        asked = form.options(job.request, rows=[row | quoted], **viewed.choice, **explained)
        answer = job.answer(services, asked)
        return show(answer=answer, estimate=answer[job.listed_in][0], level=asked.level)
    return show(answer=None, estimate=None)


def _file_form(viewed: Viewed, entries: FormData) -> tuple[RowJob, Form]:
    job = _job(viewed, assess="assess" in entries)
    return job, Form(entries, UPLOADS[job], without=NOT_FOR_TYPING)


def _file_page(request: Request, viewed: Viewed, form: Form, **values: Any) -> Response:
    return page(request, "models/estimate_file.html", form, viewed=viewed, inputs=_inputs(viewed), **values)


@router.get("/models/{name}/file")
def ask_for_rows(request: Request, viewed: ViewedDep, entries: Entries) -> Response:
    return _file_page(request, viewed, _file_form(viewed, entries)[1], estimated=None)


@router.post("/models/{name}/file")
def predict_file(
    request: Request, viewed: ViewedDep, entries: Entries, services: ServicesDep, download: FileFormat | None = None
) -> Response:
    job, form = _file_form(viewed, entries)
    with form.keeping_refusal():
        upload, total = form.required_upload(), {"total": True} if job is ESTIMATE_COSTS else {}
        options = form.options(UPLOADS[job], file=upload, **viewed.choice, **total)
        estimated = estimate_file(services, job, upload.file, options)
        if download:
            content = write_table(estimated.table, download, estimated.findings)
            return file_answer(content, download, job.listed_in, [])
        form.findings = estimated.findings
        labels = [row.popitem()[1] for row in Table(estimated.table.iloc[:MOST_ROWS_SHOWN, :1]).to_rows()]
        shown = list(zip(labels, estimated.answer[job.listed_in], strict=False))
        return _file_page(request, viewed, form, estimated=estimated, shown=shown)
    return _file_page(request, viewed, form, estimated=None)
