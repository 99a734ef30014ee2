import pytest

from tests.fleets.local import LocalFleet


@pytest.fixture
def fleet(tmp_path):
    return LocalFleet(tmp_path)
