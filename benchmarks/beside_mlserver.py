"""One-row throughput beside a tuned MLServer, on one worker each, with gridseer's key, logs and metrics on.

python -m venv mlserver && mlserver/bin/pip install mlserver==1.7.1 mlserver-sklearn==1.7.1 'uvloop<0.22'
python -m benchmarks.beside_mlserver mlserver/bin/mlserver
"""

import json
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import joblib
import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from benchmarks.loading import INPUTS, KEY, PREDICT, generated_projects, load
from tests.support.calls import records, train
from tests.support.processes import Server, free_port, wait_until

ROUNDS, SECONDS = 3, 5
TUNED = {"parallel_workers": 0, "debug": False, "metrics_endpoint": None, "gzip_enabled": False}
BATCHING = {"max_batch_size": 16, "max_batch_time": 0.002}


@contextmanager
def mlserver(program, folder, svr, batching):
    folder.mkdir()
    joblib.dump(svr, folder / "model.joblib")
    port = free_port()
    settings = {"host": "127.0.0.1", "http_port": port, "grpc_port": free_port(), **TUNED}
    model = {"name": "svr", "implementation": "mlserver_sklearn.SKLearnModel", "parameters": {"uri": "model.joblib"}}
    (folder / "settings.json").write_text(json.dumps(settings))
    (folder / "model-settings.json").write_text(json.dumps(model | batching))
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([program, "start", folder], cwd=folder, **quiet)

    def ready():
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/v2/models/svr/ready", trust_env=False).is_success
        return False

    try:
        wait_until(ready, what="MLServer")
        yield f"http://127.0.0.1:{port}/v2/models/svr/infer"
    finally:
        process.kill()


def main(program):
    projects = generated_projects(300)
    svr = make_pipeline(StandardScaler(), SVR(epsilon=0.03)).fit(projects[INPUTS].to_numpy(), np.log(projects["cost"]))
    [row] = records(projects[INPUTS][:1])
    tensor = {"inputs": [{"name": "x", "shape": [1, len(row)], "datatype": "FP64", "data": list(row.values())}]}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = stack.enter_context(Server(folder / "data", api_key=KEY))
        train(server.client, "svr", rows=records(projects))
        contenders = {
            "gridseer": (server.url + PREDICT, {"model": "svr", "rows": [row]}),
            "MLServer": (stack.enter_context(mlserver(program, folder / "plain", svr, {})), tensor),
            "MLServer, batching": (stack.enter_context(mlserver(program, folder / "batching", svr, BATCHING)), tensor),
        }
        rounds = [{name: load(*target, SECONDS) for name, target in contenders.items()} for _ in range(ROUNDS)]
    for name in contenders:
        per_second, p99_ms = (np.median([each[name][key] for each in rounds]) for key in ("per_second", "p99_ms"))
        failed = sum(each[name]["failed"] for each in rounds)
        print(f"{name:20} {per_second:7.0f} requests/s   p99 {p99_ms:5.1f} ms   {failed} failed")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
