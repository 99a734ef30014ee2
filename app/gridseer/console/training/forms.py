"""The training form for a table, filled in from guesses or from an earlier training."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel
from starlette.datastructures import FormData

from gridseer.columns.options import CellOptions
from gridseer.console.forms import Form
from gridseer.console.training.guesses import columns_of
from gridseer.errors import InvalidInput
from gridseer.presentation.fields import as_texts
from gridseer.registry.datasets import Dataset
from gridseer.training import Task
from gridseer.workflows.sources import TableSource
from gridseer.workflows.training.submit import CostTraining, RateTraining, Training

TRAININGS: dict[Task, type[Training]] = {"project-cost": CostTraining, "online-rate": RateTraining}
REQUIRED = ("model", "target", "date")
COLUMN_FIELDS = ("date", "group", "year_column", "features", "exclude", "increasing", "decreasing", "known_ahead")
# A yearly rise above this that is typed without a per-cent sign could be either a fraction or a percentage.
MOST_PLAIN_RISE = 0.2


def training_form(task: Task, dataset: Dataset, entries: FormData) -> Form:
    form = Form(entries, TRAININGS[task], without=[*TableSource.model_fields, *CellOptions.model_fields])
    # Any column may be picked: where one can't serve, the refusal names the cell that is in the way.
    numbers_first = columns_of(dataset, "number") + columns_of(dataset, "date", "category")
    form.offer(dict.fromkeys(["target", "fleet_size"], numbers_first))
    form.offer(dict.fromkeys(COLUMN_FIELDS, tuple(column["name"] for column in dataset["columns"])))
    return form


def form_entries(options: Mapping[str, Any], task: Task) -> dict[str, list[str]]:
    """Return what fills in the form as an earlier training had it, and under `prefilled` the names of those fields."""
    defaults = TRAININGS[task].model_fields
    entries = {
        name: as_texts(name, value)
        for name, value in options.items()
        if name in defaults and value is not None and (name in REQUIRED or value != defaults[name].default)
    }
    return entries | {"prefilled": list(entries)}


def training_of(form: Form, task: Task, dataset_id: str) -> Training:
    """A setting that came filled in and was cleared goes back to its default, instead of being inherited."""
    kind = TRAININGS[task]
    cleared = [name for name in form.texts("prefilled") if name in form.fields and not form.text(name)]
    defaults = {name: kind.model_fields[name].default for name in cleared if name not in REQUIRED}
    training = form.options(kind, dataset=dataset_id, **defaults)
    _check_rise(form, training)
    return training


def _check_rise(form: Form, training: BaseModel) -> None:
    rise, typed = getattr(training, "escalation_rate", None) or 0, form.text("escalation_rate")
    if abs(rise) > MOST_PLAIN_RISE and "%" not in typed:
        message = f"`escalation_rate`: {typed} could be read in two ways. Write it with a per-cent sign, such as 3 %."
        raise InvalidInput(message, "invalid_request", ["escalation_rate"])
