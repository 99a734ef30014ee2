"""First guesses for a training form. Where a guess could be wrong there is none, so that the user has to choose."""

import re
from collections.abc import Set
from itertools import count

from gridseer.columns.table import ColumnType
from gridseer.registry.datasets import Dataset
from gridseer.training import Task

# The whole name must fit, less its unit: "Cost centre" and "Land cost" are not what a project cost.
_WHOLE_COST = r"((total|final|actual|project|capital|outturn) )*(costs?|capex)( total)?|(工程|项目)?总?(造价|投资)"
TARGET_NAMES: dict[Task, re.Pattern[str]] = {
    "project-cost": re.compile(_WHOLE_COST),
    "online-rate": re.compile(r"((daily|fleet|meter) )*((online|collection|read) ?)?rate|.*在线率"),
}
_UNIT = re.compile(r"[(\[（].*|[$€£¥%]|\b(in|[km]?(usd|eur|gbp|aud|cny|rmb|inr)|k|m|millions?|thousands?|pct)\b")


def columns_of(dataset: Dataset, *types: ColumnType) -> list[str]:
    return [column["name"] for column in dataset["columns"] if column["type"] in types]


def likely_target(task: Task, dataset: Dataset) -> str:
    def without_unit(name: str) -> str:
        return " ".join(_UNIT.sub(" ", name.casefold().replace("_", " ")).split())

    found = [name for name in columns_of(dataset, "number") if TARGET_NAMES[task].fullmatch(without_unit(name))]
    return found[0] if len(found) == 1 else ""


def likely_task(dataset: Dataset) -> Task:
    is_fleet = columns_of(dataset, "date") and likely_target("online-rate", dataset)
    return "online-rate" if is_fleet and not likely_target("project-cost", dataset) else "project-cost"


def suggestions(task: Task, dataset: Dataset, taken: Set[str]) -> dict[str, str]:
    """The name is a new one, since training under a name in use can change what its callers get."""
    stem = "-".join(re.findall(r"[a-z0-9]+", dataset["name"].partition(".")[0].lower()))[:50] or task
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return {
        "model": next(name for name in names if name not in taken),
        "target": likely_target(task, dataset),
        "date": next(iter(columns_of(dataset, "date")), ""),
    }
