import os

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


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A real server with the demo models, shared by tests that leave those as they are."""
    with Server(tmp_path_factory.mktemp("server") / "data", "--demo") as running:
        yield running


@pytest.fixture
def client(server):
    return server.client
