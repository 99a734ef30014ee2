"""A model's inputs as the controls of a form, and the row that they give."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from gridseer.console.forms import Form
from gridseer.console.models.versions import Viewed
from gridseer.presentation.figures import as_typed
from gridseer.project_cost.model import CostModel
from gridseer.workflows.services import Services

MOSTLY_EMPTY = 0.5

Input = Mapping[str, Any]  # an item of a record's `inputs`


def inputs_of(services: Services, viewed: Viewed) -> list[Input]:
    """A cost model also reads the project's year, for its prices and bounds, even where that is no input."""
    record = viewed.version["record"]
    if viewed.model["task"] != "project-cost":
        return list((record["same_day"] or {}).get("inputs", []))
    inputs = {column["name"]: column for column in record["inputs"]}
    model = services.models.get((viewed.model["name"], viewed.version["version"])).model
    if isinstance(model, CostModel) and (name := model.year_column):
        kind, example = ("date", date.today().isoformat()) if model.years_are_dates else ("number", date.today().year)
        year = inputs.get(name, {"name": name, "low": None, "high": None})
        inputs[name] = year | {"kind": kind, "example": example, "empty_share": 0, "is_year": True}
    return list(inputs.values())


def starting_row(inputs: list[Input]) -> dict[str, str]:
    """A column that most past rows left empty starts empty, since its usual value would describe an unusual row."""
    return {
        column["name"]: "" if column.get("empty_share", 0) > MOSTLY_EMPTY else as_typed(column["example"])
        for column in inputs
    }


def typed_row(form: Form, starting: Mapping[str, str], prefix: str = "in") -> dict[str, str]:
    """Controls are named after their columns, so that what was typed carries over to another version."""
    return {
        name: form.text(f"{prefix}.{name}").strip() if form.has(f"{prefix}.{name}") else text
        for name, text in starting.items()
    }


def as_row(texts: Mapping[str, str]) -> dict[str, str | None]:
    return {name: text or None for name, text in texts.items()}
