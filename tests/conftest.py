import fcntl
import os
import shutil

# Tests run side by side, and small matrices are faster on one thread.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import HealthCheck, settings

from tests.support.processes import Server

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The longest files start first, so that none runs on alone at the end."""
    items.sort(key=lambda item: not item.nodeid.startswith(("tests/system/test_cluster", "tests/system/test_faults")))


@pytest.fixture(scope="session")
def demo_server(tmp_path_factory):
    """Return a function that gives a server with a demo of its own. The demo is made once, for all test processes."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    made = shared / "demo"
    with (shared / "demo.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not made.exists():
            with Server(tmp_path_factory.mktemp("first") / "data", "--demo") as first:
                first.process.terminate()
                first.process.wait()
            first.data_dir.rename(made)

    def with_own_demo(**settings):
        return Server(shutil.copytree(made, tmp_path_factory.mktemp("server") / "data"), "--demo", **settings)

    return with_own_demo


@pytest.fixture(scope="session")
def server(demo_server):
    """A real server with the demo models, shared by tests that leave those as they are."""
    with demo_server() as running:
        yield running


@pytest.fixture
def client(server):
    return server.client
