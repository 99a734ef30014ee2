"""What earlier releases stored opens whole. Each folder here holds one release's demo, made of generated data."""

import json
from pathlib import Path

import pytest

from tests.support.calls import ended, ok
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
            for place, value in then.items():
                # Format 1's programme totals ran high, and are calibrated anew as the model loads.
                tolerance = 0.02 if (folder.name, place[0]) == ("format-1", "total") else 1e-4
                assert now.get(place) == pytest.approx(value, rel=tolerance, abs=1e-9), place
        assert len(ok(server.client.get("/v1/datasets/demo-projects/rows"))["rows"]) == 120
        assert ok(server.client.get("/v1/jobs/demo-cost-training"))["result"]["version"] == 1
        for model in ("demo-cost", "demo-rate"):
            assert server.client.get(f"/v1/models/{model}/versions/1/report").status_code == 200


@pytest.mark.parametrize("folder", [one for one in FOLDERS if (one / "fleet.json").exists()], ids=lambda one: one.name)
def test_a_stored_fleet_reads_as_it_did_and_runs_on(folder, tmp_path):
    gridseer(tmp_path / "data", "restore", folder / "backup.zip").check_returncode()
    stored = json.loads((folder / "fleet.json").read_text())
    with Server(tmp_path / "data") as server:
        run = ended(server.client, ok(server.client.post("/v1/fleets/demo/runs", json={"as_of": "2026-03-03"})))
        assert run["result"]["run"] == stored["run"] + 1
        for path, then in stored["answers"].items():
            answer = server.client.get(path)
            if isinstance(then, str):
                assert answer.text == then, path
            else:
                now = dict(numbers(ok(answer)))
                assert {place: now.get(place) for place, _ in numbers(then)} == pytest.approx(dict(numbers(then))), path
