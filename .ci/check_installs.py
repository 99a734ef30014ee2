"""Install gridseer in each way that users do, outside the checkout, and have each install do the three jobs.

No container engine is needed: the Dockerfile's own COPY, install, start and health commands run in a clean folder.
They run with the Python given as the argument, which should be the image's version, and so does the suite's core.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from tests.support.calls import ok, predict, train  # noqa: E402
from tests.support.processes import free_port, wait_until  # noqa: E402

DOCKERFILE = (ROOT / "Dockerfile").read_text().replace("\\\n", " ")
IMAGE_PYTHON = sys.argv[1] if sys.argv[1:] else sys.executable
TEST_TOOLS = ("pytest", "pytest-xdist", "hypothesis", "statsmodels")
# Numerics, time, cells, files, fills, what earlier releases stored, and the queues.
CORE_TESTS = ("svr", "timeline", "columns", "gaps/test_fill.py", "tables/test_read.py", "stored", "jobs", "api/pool")


def run(*command, **options):
    subprocess.run([str(part) for part in command], check=True, **options)


def install(folder, requirement):
    run(sys.executable, "-m", "venv", folder / "venv")
    run(folder / "venv/bin/pip", "install", "--quiet", "--no-compile", requirement)


@contextmanager
def serving(folder, command):
    port = free_port()
    environment = {**os.environ, "PATH": f"{folder}/venv/bin:{os.environ['PATH']}"}
    environment |= {"GRIDSEER_DATA_DIR": str(folder / "data"), "GRIDSEER_LOG_LEVEL": "WARNING"}
    process = subprocess.Popen([*command, "--port", str(port)], cwd=folder, env=environment)
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=300, trust_env=False)

    def ready():
        assert process.poll() is None, "The server ended."
        with suppress(httpx.TransportError):
            return client.get("/health/ready").is_success
        return False

    try:
        wait_until(ready)
        yield client
    finally:
        process.terminate()
        assert process.wait(60) == 0, "The server didn't stop cleanly."


def do_the_jobs(client):
    train(client, "lines")
    assert 40 < ok(predict(client, "lines"))["predictions"][0]["value"] < 90
    fleet = ok(client.post("/v1/datasets", files={"file": (ROOT / "examples/fleet.csv").read_bytes()}))
    train(client, "fleet", "online-rate", dataset=fleet["id"])
    assert len(ok(client.post("/v1/online-rate/forecast", json={"model": "fleet"}))["forecasts"]) == 7
    series = {"meter_id": "A", "start": "2026-01-05T00:00:00", "step": "PT1H", "values": [1, None, 3]}
    filled = ok(client.post("/v1/impute", json={"kind": "interval", "method": "linear", "series": [series]}))
    assert filled["series"][0]["values"] == [1, 2, 3]
    for page in ("/", "/docs", "/v1/models/lines/versions/1/report"):
        assert client.get(page).is_success, page


def check_wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, ROOT)
    install(folder, next(folder.glob("*.whl")))
    with serving(folder, ["gridseer", "serve"]) as client:
        do_the_jobs(client)


def check_git(folder):
    install(folder, f"git+file://{ROOT}")
    with serving(folder, ["gridseer", "serve"]) as client:
        do_the_jobs(client)


def check_dockerfile(folder):
    source = folder / "source"
    source.mkdir()
    for names in re.findall(r"^COPY (?!--from)(.+) \S+$", DOCKERFILE, re.MULTILINE):
        for name in names.split():
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    build = re.search(r"^RUN python (.+)$", DOCKERFILE, re.MULTILINE)[1].replace("/opt/gridseer", f"{folder}/venv")
    run("sh", "-c", f"{IMAGE_PYTHON} {build}", cwd=source, stdout=subprocess.DEVNULL)
    shutil.rmtree(source)

    health, start = (json.loads(command) for command in re.findall(r"CMD (\[.+\])$", DOCKERFILE, re.MULTILINE))
    with serving(folder, start) as client:
        run(folder / "venv/bin/python", *(part.replace("8000", str(client.base_url.port)) for part in health[1:]))
        assert client.get("/v1/models").status_code == 401
        client.headers["Authorization"] = f"Bearer {(folder / 'data/first-key.txt').read_text().strip()}"
        do_the_jobs(client)

    run(folder / "venv/bin/pip", "install", "--quiet", "--no-compile", "-c", ROOT / "requirements-dev.txt", *TEST_TOOLS)
    tests = [f"tests/{path}" for path in CORE_TESTS]
    run(folder / "venv/bin/pytest", "--quiet", "--numprocesses", 2, "--dist", "loadfile", *tests, cwd=ROOT)


def in_clean_folder(check):
    with tempfile.TemporaryDirectory() as clean_folder:
        check(Path(clean_folder))
    print(f"{check.__name__}: ok", flush=True)


with ThreadPoolExecutor(2) as pool:
    list(pool.map(in_clean_folder, (check_dockerfile, check_wheel, check_git)))
