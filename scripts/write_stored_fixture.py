"""Store a backup of the demo, and its models' answers, for later releases to be tested against.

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
    gridseer(server.data_dir, "backup", folder / "backup.zip").check_returncode()
