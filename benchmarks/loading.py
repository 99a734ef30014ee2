"""One-row predictions under load, measured by wrk."""

import json
import subprocess
import tempfile

import numpy as np
import pandas as pd

PREDICT = "/v1/project-cost/predict"
KEY = "benchmark"
INPUTS = list("abcde")
REPORT = """
done = function(summary, latency)
  local errors = summary.errors
  io.write(string.format('\\n{"per_second": %f, "p99_ms": %f, "failed": %d}', summary.requests / summary.duration * 1e6,
    latency:percentile(99) / 1000, errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
"""


def generated_projects(count):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.uniform(1, 3, (count, len(INPUTS))).round(4), columns=INPUTS)
    signal = table.a * table.b / 3 + np.sin(2 * table.c) + np.sqrt(table.d * table.e)
    return table.assign(cost=np.exp(signal + rng.normal(0, 0.1, count)))


def load(url, body, seconds, connections=16):
    """Return requests a second, the 99th percentile and the number that failed."""
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write(f"wrk.method = 'POST'\nwrk.body = [=[{json.dumps(body)}]=]\n{REPORT}")
        script.flush()
        headers = ["-H", "Content-Type: application/json", "-H", f"Authorization: Bearer {KEY}"]
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "30s", "-s", script.name]
        report = subprocess.run([*command, *headers, url], capture_output=True, text=True, check=True).stdout
    return json.loads(report.splitlines()[-1])
