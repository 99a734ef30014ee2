"""Upload a table, see how it was read, and start a training on it."""

from typing import cast

from fastapi import Request, Response
from starlette.datastructures import FormData

from gridseer.access.keys import Scope
from gridseer.api.routing import Admin, AnyCaller, ServicesDep, SubmissionDep, heavy
from gridseer.columns.options import ReadOptions
from gridseer.columns.table import Table
from gridseer.console.addresses import Entries, Held, address, go_to, holding_uploads
from gridseer.console.forms import Form
from gridseer.console.rendering import page, page_router
from gridseer.console.training.forms import TRAININGS, form_entries, training_form, training_of
from gridseer.console.training.guesses import likely_task, suggestions
from gridseer.db.paging import Paging
from gridseer.errors import InvalidInput
from gridseer.jobs.records import get_job
from gridseer.project_cost.data.projects import LEAST_PROJECTS
from gridseer.registry import datasets, versions
from gridseer.registry.datasets import Dataset
from gridseer.registry.names import Name, VersionNumber
from gridseer.tables.read import read_table
from gridseer.training import Task
from gridseer.workflows.services import Services
from gridseer.workflows.training.inheriting import NEVER_INHERITED
from gridseer.workflows.training.submit import settle, submit_training

FIRST_ROWS = 6
MOST_LISTED = Paging(limit=1000)
NO_TARGET = {
    "project-cost": "No column is plainly each project's whole cost. Choose it as `target`, or add one to the file.",
    "online-rate": "No column is plainly the online rate. Choose it as `target`, or add one to the file.",
}

router = page_router(Scope.TRAIN)


@router.get("/datasets")
def list_tables(request: Request, entries: Entries, held: Held, services: ServicesDep) -> Response:
    return _list_page(request, services, Form(entries, ReadOptions, held=held))


@router.post("/datasets")
def upload_table(request: Request, entries: Entries, held: Held, services: ServicesDep) -> Response:
    """The file stays held, so that it can be read again with other settings."""
    form = Form(FormData(list(holding_uploads(entries, held))), ReadOptions, held=held)
    with form.keeping_refusal():
        file = form.file()
        with file.open() as source:
            table = read_table(source, form.options(ReadOptions))
        dataset = datasets.add_dataset(services.store, table, file.name)
        carried = {name: form.text(name) or None for name in ("file", "model", "like")}
        return go_to(request, address(f"/datasets/{dataset['id']}", form.pairs(), **carried))
    return _list_page(request, services, form)


@router.get("/datasets/{id}")
@heavy
def show_table(
    request: Request,
    id: Name,
    entries: Entries,
    held: Held,
    caller: AnyCaller,
    services: ServicesDep,
    like: VersionNumber | None = None,
    after: Name | None = None,
) -> Response:
    """The form starts from version `like` of the model, or shows why the job `after` failed."""
    dataset = datasets.get_dataset(services.db, id)
    earlier = versions.get_version(services.db, str(entries.get("model", "")), like) if like else None
    task = earlier["task"] if earlier else _task(dataset, entries)
    form = training_form(task, dataset, entries)
    if earlier:
        # What was said of one table's rows says nothing of another's.
        left = () if earlier["provenance"]["dataset"] == id else NEVER_INHERITED
        options = {name: value for name, value in earlier["provenance"]["options"].items() if name not in left}
        form.suggest(form_entries(options, task))
    if after and (fault := get_job(services.db, after, caller)["error"]):
        form.refusal = InvalidInput(fault["detail"], fault["code"])
    return _table_page(request, services, dataset, task, form, Form(entries, ReadOptions, held=held))


@router.post("/datasets/{id}")
@heavy
def start_training(
    request: Request, id: Name, entries: Entries, held: Held, submission: SubmissionDep, services: ServicesDep
) -> Response:
    dataset = datasets.get_dataset(services.db, id)
    task = _task(dataset, entries)
    form = training_form(task, dataset, entries)
    with form.keeping_refusal():
        job = submit_training(services, training_of(form, task, id), submission)
        return go_to(request, f"/jobs/{job['id']}")
    return _table_page(request, services, dataset, task, form, Form(entries, ReadOptions, held=held))


@router.post("/datasets/{id}/delete")
def delete_table(
    request: Request, id: Name, entries: Entries, held: Held, _caller: Admin, services: ServicesDep
) -> Response:
    datasets.delete_dataset(services.store, id)
    held.drop(str(entries.get("file", "")))
    return go_to(request, "/datasets")


def _task(dataset: Dataset, entries: FormData) -> Task:
    return cast(Task, entries["task"]) if entries.get("task") in TRAININGS else likely_task(dataset)


def _list_page(request: Request, services: Services, form: Form) -> Response:
    return page(request, "training/datasets.html", form, datasets=datasets.list_datasets(services.db))


def _check_early(services: Services, form: Form, task: Task, dataset_id: str, table: Table) -> None:
    """Say what training would refuse, before anyone fills in the form."""
    if task == "project-cost" and len(table.frame) < LEAST_PROJECTS:
        raise InvalidInput(f"A model needs {LEAST_PROJECTS} past projects, and the table has {len(table.frame)}.")
    if not form.text("target"):
        has_times = any(column.dtype.kind == "M" for _, column in table.frame.items())
        elsewhere = " Meter readings go to Fill gaps, or to a fleet." if has_times else ""
        raise InvalidInput(NO_TARGET[task] + elsewhere, fields=["target"])
    settle(services, training_of(form, task, dataset_id), table)


def _table_page(
    request: Request, services: Services, dataset: Dataset, task: Task, form: Form, reading: Form
) -> Response:
    table = datasets.read_dataset(services.store, dataset["id"])
    models = versions.list_models(services.db, MOST_LISTED)["items"]
    form.suggest(suggestions(task, dataset, {model["name"] for model in models}))
    if not form.refusal:
        with form.keeping_refusal():
            _check_early(services, form, task, dataset["id"], table)
    reading.findings = dataset["findings"]
    reading.offer({"text_columns": [column["name"] for column in dataset["columns"]]})
    rows = Table(table.frame.head(FIRST_ROWS)).to_rows()
    shown = {"dataset": dataset, "rows": rows, "reading": reading, "task": task, "models": models}
    return page(request, "training/dataset.html", form, **shown)
