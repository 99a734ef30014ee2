"""The training forms for a table, with first guesses that the user sees and can change."""

import re
from collections.abc import Mapping, Set
from itertools import count
from typing import Any
from urllib.parse import urlencode

from starlette.datastructures import FormData

from gridseer.columns.options import CellOptions
from gridseer.columns.table import ColumnType
from gridseer.console.forms import Form
from gridseer.registry.datasets import Dataset
from gridseer.training import Task
from gridseer.workflows.sources import TableSource
from gridseer.workflows.training.submit import CostTraining, RateTraining, Training

TRAININGS: dict[Task, type[Training]] = {"project-cost": CostTraining, "online-rate": RateTraining}
# The likeliest names of each job's target come first.
TARGET_NAMES: dict[Task, tuple[str, ...]] = {
    "project-cost": (r"^(total.?)?cost\b|总造价|总投资", r"cost|capex|造价|投资"),
    "online-rate": (r"online.?rate|在线率", r"(\b|_)rate\b|率"),
}


def _columns(dataset: Dataset, *types: ColumnType) -> list[str]:
    return [column["name"] for column in dataset["columns"] if column["type"] in types]


def _likely_target(task: Task, dataset: Dataset) -> str:
    """Return nothing where several columns are as likely, so that the user has to choose."""
    for pattern in TARGET_NAMES[task]:
        if found := [name for name in _columns(dataset, "number") if re.search(pattern, name, re.IGNORECASE)]:
            return found[0] if len(found) == 1 else ""
    return ""


def likely_task(dataset: Dataset, entries: FormData) -> Task:
    is_fleet = _columns(dataset, "date") and _likely_target("online-rate", dataset)
    guess: Task = "online-rate" if is_fleet and not _likely_target("project-cost", dataset) else "project-cost"
    return next((task for task in TRAININGS if task == entries.get("task")), guess)


def training_form(task: Task, dataset: Dataset, entries: FormData) -> Form:
    form = Form(entries, TRAININGS[task], without=[*TableSource.model_fields, *CellOptions.model_fields])
    # Any column may be picked: where one can't serve, the refusal names the cell that is in the way.
    numbers_first = _columns(dataset, "number") + _columns(dataset, "date", "category")
    in_order = [column["name"] for column in dataset["columns"]]
    form.offer(dict.fromkeys(["target", "fleet_size"], numbers_first))
    form.offer(dict.fromkeys(["date", "group", "year_column", "features", "exclude"], in_order))
    return form


def suggestions(task: Task, dataset: Dataset, taken: Set[str]) -> dict[str, str]:
    """The name is a new one, since training under a name in use can change what its callers get."""
    stem = "-".join(re.findall(r"[a-z0-9]+", dataset["name"].partition(".")[0].lower()))[:50] or task
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return {
        "model": next(name for name in names if name not in taken),
        "target": _likely_target(task, dataset),
        "date": next(iter(_columns(dataset, "date")), ""),
    }


def form_query(task: Task, fields: Mapping[str, Any]) -> str:
    """Return the query that fills in the form as an earlier training had it."""
    defaults = TRAININGS[task].model_fields
    entries = {
        name: [f"{key}:{item}" for key, item in value.items()] if isinstance(value, dict) else value
        for name, value in fields.items()
        if name in ("target", "date") or (name in defaults and value != defaults[name].default)
    }
    return urlencode({"task": task, **entries}, doseq=True)
