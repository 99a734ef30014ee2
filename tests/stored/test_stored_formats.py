"""What earlier releases stored opens whole. Each folder here holds one release's demo, made of generated data."""

import json
from pathlib import Path

import pytest

from tests.support.calls import ok
from tests.support.processes import Server, gridseer

FOLDERS = sorted(path.parent for path in Path(__file__).parent.glob("*/backup.zip"))


def numbers(value, place=()):
    """Yield each number in an answer, with its place."""
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from numbers(part, (*place, key))
    elif isinstance(value, int | float):
        yield place, float(value)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_stored_models_give_the_figures_that_they_gave_then(folder, tmp_path):
    gridseer(tmp_path / "data", "restore", folder / "backup.zip").check_returncode()
    with Server(tmp_path / "data", "--no-worker") as server:
        for call in json.loads((folder / "answers.json").read_text()):
            then, now = (
                dict(numbers(call["answer"])),
                dict(numbers(ok(server.client.post(call["path"], json=call["body"])))),
            )
            # A programme's total is calibrated as it loads, so it may differ a little from the stored answer.
            for place, value in then.items():
                tolerance = 0.02 if place[0] == "total" else 1e-4
                assert now.get(place) == pytest.approx(value, rel=tolerance, abs=1e-9), place
        assert len(ok(server.client.get("/v1/datasets/demo-projects/rows"))["rows"]) == 120
        assert ok(server.client.get("/v1/jobs/demo-cost-training"))["result"]["version"] == 1
        for model in ("demo-cost", "demo-rate"):
            assert server.client.get(f"/v1/models/{model}/versions/1/report").status_code == 200
