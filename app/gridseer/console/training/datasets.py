"""Upload a table, see how it was read, and start a training on it."""

from urllib.parse import urlencode

from fastapi import Request, Response
from starlette.datastructures import FormData

from gridseer.access.keys import Scope
from gridseer.api.routing import Admin, AnyCaller, ServicesDep, SubmissionDep
from gridseer.columns.options import ReadOptions
from gridseer.columns.table import Table
from gridseer.console.forms import Entries, Form
from gridseer.console.rendering import go_to, page, page_router
from gridseer.console.training.forms import TRAININGS, likely_task, suggestions, training_form
from gridseer.db.paging import Paging
from gridseer.errors import GridseerError, InvalidInput
from gridseer.jobs.records import get_job
from gridseer.registry import datasets, versions
from gridseer.registry.names import Name
from gridseer.tables.read import read_table
from gridseer.training import Task
from gridseer.workflows.services import Services
from gridseer.workflows.training.submit import submit_training

FIRST_ROWS = 6
MOST_LISTED = Paging(limit=1000)

router = page_router(Scope.TRAIN)


@router.get("/datasets")
def list_tables(request: Request, entries: Entries, services: ServicesDep) -> Response:
    return _list_page(request, services, Form(entries, ReadOptions))


@router.post("/datasets")
def upload_table(request: Request, entries: Entries, services: ServicesDep) -> Response:
    form = Form(entries, ReadOptions)
    with form.keeping_refusal():
        upload = form.required_upload()
        table = read_table(upload.file, form.options(ReadOptions))
        dataset = datasets.add_dataset(services.store, table, upload.filename or "")
        carried = [*form.pairs(), *(("model", name) for name in form.texts("model") if name)]
        return go_to(f"/datasets/{dataset['id']}?{urlencode(carried)}".rstrip("?"))
    return _list_page(request, services, form)


@router.get("/datasets/{id}")
def show_table(request: Request, id: Name, entries: Entries, services: ServicesDep) -> Response:
    return _table_page(request, services, id, entries)


@router.get("/datasets/{id}/after/{job_id}")
def mend_training(
    request: Request, id: Name, job_id: Name, entries: Entries, caller: AnyCaller, services: ServicesDep
) -> Response:
    """Show the form again with the reason why its job failed."""
    fault = get_job(services.db, job_id, caller)["error"]
    return _table_page(request, services, id, entries, InvalidInput(**fault) if fault else None)


@router.post("/datasets/{id}")
def start_training(
    request: Request, id: Name, entries: Entries, submission: SubmissionDep, services: ServicesDep
) -> Response:
    dataset = datasets.get_dataset(services.db, id)
    task = likely_task(dataset, entries)
    form = training_form(task, dataset, entries)
    with form.keeping_refusal():
        job = submit_training(services, form.options(TRAININGS[task], dataset=id), submission)
        return go_to(f"/jobs/{job['id']}")
    return _table_page(request, services, id, entries, form.refusal)


@router.post("/datasets/{id}/delete")
def delete_table(id: Name, _caller: Admin, services: ServicesDep) -> Response:
    datasets.delete_dataset(services.store, id)
    return go_to("/datasets")


def _list_page(request: Request, services: Services, form: Form) -> Response:
    return page(request, "training/datasets.html", form, datasets=datasets.list_datasets(services.db))


def _table_page(
    request: Request, services: Services, dataset_id: str, entries: FormData, refusal: GridseerError | None = None
) -> Response:
    dataset = datasets.get_dataset(services.db, dataset_id)
    task = likely_task(dataset, entries)
    models = versions.list_models(services.db, MOST_LISTED)["items"]
    forms: dict[Task, Form] = {}
    for each in TRAININGS:
        forms[each] = training_form(each, dataset, entries if each == task else FormData())
        forms[each].suggest(suggestions(each, dataset, {model["name"] for model in models}))
    forms[task].refusal = refusal
    reading = Form(entries, ReadOptions)
    reading.findings = dataset["findings"]
    reading.offer({"text_columns": [column["name"] for column in dataset["columns"]]})
    rows = Table(datasets.read_dataset(services.store, dataset_id).frame.head(FIRST_ROWS)).to_rows()
    return page(
        request,
        "training/dataset.html",
        forms[task],
        dataset=dataset,
        rows=rows,
        reading=reading,
        forms=forms,
        models=models,
    )
