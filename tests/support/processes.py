"""Real gridseer processes for tests and benchmarks."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

BIN = Path(sys.executable).parent


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=180, what="the condition"):
    """Return the condition's first true value. The time is a guard against hanging, not a measure of speed."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if value := condition():
            return value
        time.sleep(0.02)
    raise TimeoutError(f"Waited {seconds} s for {what}.")


@contextmanager
def frozen(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.suspend()
    try:
        yield
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.resume()


def environment(data_dir, **settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GRIDSEER_")}
    own = {f"GRIDSEER_{name.upper()}": str(value) for name, value in {"data_dir": data_dir, **settings}.items()}
    return {**inherited, **own, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}


def gridseer(data_dir, *arguments, **settings):
    """Run a command to its end."""
    command = [BIN / "gridseer", *map(str, arguments)]
    return subprocess.run(command, env=environment(data_dir, **settings), capture_output=True, text=True, timeout=300)


class Process:
    """A long-running command, which logs beside its data folder."""

    def __init__(self, data_dir, *arguments, prefix=(), **settings):
        self.data_dir = Path(data_dir)
        self.log_path = self.data_dir.with_name(f"{arguments[0]}-{time.time_ns()}.log")
        self.command = [*prefix, BIN / "gridseer", *map(str, arguments)]
        self.environment = environment(data_dir, **settings)

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.kill_all()
            raise

    def __exit__(self, *_):
        self.kill_all()

    def start(self):
        with self.log_path.open("ab") as log:
            self.process = psutil.Popen(self.command, env=self.environment, stdout=log, stderr=log)
        wait_until(self._started, what=f"{self.command} to start")
        return self

    def _started(self):
        assert self.process.poll() is None, self.log()
        return self.is_ready()

    def is_ready(self):
        return "Worker started" in self.log()

    def log(self):
        return self.log_path.read_text()

    def family(self):
        with suppress(psutil.NoSuchProcess):
            return [self.process, *self.process.children(recursive=True)]
        return []

    def kill_all(self):
        for process in self.family():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()


class Server(Process):
    def __init__(self, data_dir, *flags, port=None, **settings):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.health_path = "/health/live" if "--no-worker" in flags else "/health/ready"
        self.client = self.client_with(settings.get("api_key"))
        super().__init__(data_dir, "serve", "--port", self.port, *flags, **settings)

    def client_with(self, key):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        limits = httpx.Limits(keepalive_expiry=70)  # so that, of several HTTP processes, a test keeps to one
        return httpx.Client(base_url=self.url, headers=headers, timeout=300, limits=limits, trust_env=False)

    def is_ready(self):
        with suppress(httpx.TransportError):
            return self.client.get(self.health_path).is_success
        return False
