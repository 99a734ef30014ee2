"""The artifact format: a joblib file of one plain dict, which opens under any later scikit-learn."""

from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Any

import joblib

from gridseer.errors import InvalidInput
from gridseer.online_rate import upgrade as rate_upgrade
from gridseer.online_rate.model import RateModel
from gridseer.project_cost import upgrade as cost_upgrade
from gridseer.project_cost.model import CostModel
from gridseer.storage.files import check_sha256
from gridseer.training import Task

FORMAT_VERSION = 2

Model = CostModel | RateModel
MODELS: dict[Task, type[Model]] = {"project-cost": CostModel, "online-rate": RateModel}

Upgrade = Callable[[dict[str, Any]], dict[str, Any]]
# Each turns a task's payload of one format into the next. A format that changed nothing for a task has no entry.
UPGRADES: dict[tuple[Task, int], Upgrade] = {
    ("online-rate", 1): rate_upgrade.from_format_1,
    ("project-cost", 1): cost_upgrade.from_format_1,
}


def dump_artifact(task: Task, payload: dict[str, Any]) -> bytes:
    content = BytesIO()
    joblib.dump({"format_version": FORMAT_VERSION, "task": task, "payload": payload}, content)
    return content.getvalue()


def open_artifact(content: bytes) -> Model:
    artifact = joblib.load(BytesIO(content))
    if not isinstance(artifact, dict) or "format_version" not in artifact:
        raise InvalidInput("This file is not a gridseer artifact.", "not_an_artifact")
    if artifact["format_version"] > FORMAT_VERSION:
        raise InvalidInput(
            f"This artifact has format {artifact['format_version']}, and this gridseer reads up to "
            f"{FORMAT_VERSION}. Upgrade gridseer.",
            "newer_format",
        )
    task, payload = artifact["task"], artifact["payload"]
    for version in range(artifact["format_version"], FORMAT_VERSION):
        if upgrade := UPGRADES.get((task, version)):
            payload = upgrade(payload)
    return MODELS[task](payload)


def load_artifact(path: Path, sha256: str | None) -> Model:
    content = path.read_bytes()
    if sha256:
        check_sha256(content, sha256, f"'{path.name}'")
    return open_artifact(content)
