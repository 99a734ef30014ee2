"""Store a backup of the demo, and the answers of its models and its fleet, for later releases to be tested against.

python -m scripts.write_stored_fixture NAME
"""

import json
import sys
import tempfile
from pathlib import Path

from tests.support.calls import ok
from tests.support.processes import Server, gridseer

folder = Path(__file__).parent.parent / "tests" / "stored" / sys.argv[1]
folder.mkdir(parents=True)

with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch, "data"), "--demo") as server:
    projects, days = (
        ok(server.client.get(f"/v1/datasets/{name}/rows?limit=3"))["rows"] for name in ("demo-projects", "demo-fleet")
    )
    calls = [
        ("/v1/project-cost/predict", {"model": "demo-cost", "rows": projects, "total": True}),
        ("/v1/project-cost/predict", {"model": "demo-cost", "version": 2, "rows": projects}),
        ("/v1/project-cost/assess", {"model": "demo-cost", "rows": projects, "explain": True}),
        ("/v1/online-rate/predict", {"model": "demo-rate", "rows": days}),
        ("/v1/online-rate/forecast", {"model": "demo-rate", "threshold": 0.98, "days": 2}),
    ]
    answers = [{"path": path, "body": body, "answer": ok(server.client.post(path, json=body))} for path, body in calls]
    (folder / "answers.json").write_text(json.dumps(answers) + "\n")

    run = ok(server.client.get("/v1/fleets/demo/runs"))["items"][0]["run"]
    views = ["totals?start=2026-02-01&end=2026-03-01&limit=5&", "exceptions?", "worklist?", "scorecard?", "outlook?"]
    views += ["readings?meter_id=hills-03&start=2026-02-27&", "readings?meter_id=north-02&start=2026-02-26&"]
    fleet = {}
    for view in views:
        answer = server.client.get(path := f"/v1/fleets/demo/{view}run={run}").raise_for_status()
        fleet[path] = answer.json() if "json" in answer.headers["content-type"] else answer.text
    (folder / "fleet.json").write_text(json.dumps({"run": run, "answers": fleet}) + "\n")
    gridseer(server.data_dir, "backup", folder / "backup.zip").check_returncode()
