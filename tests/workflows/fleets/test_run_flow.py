from unittest.mock import patch

import numpy as np

from gridseer.errors import GridseerError
from gridseer.registry.versions import get_model
from tests.fleets.local import LocalFleet, loads


def test_the_rate_model_is_trained_at_60_days_and_then_monthly_and_bills_never_wait_for_it(tmp_path):
    fleet = LocalFleet(tmp_path, step="P1D", method="linear", target=0.9)
    sent = loads(95, [f"M{number}" for number in range(20)], "D")
    fleet.deliver(sent.mask(np.random.default_rng(0).random(sent.shape) < 0.05))
    assert [finding["code"] for finding in fleet.run(59)["findings"]] == ["no_outlook"]
    assert fleet.run(62)["findings"] == []
    fleet.run(91)
    assert get_model(fleet.store.db, "fleet-test")["versions"] == [1]
    with patch("gridseer.workflows.training.fitting.fit_version", side_effect=GridseerError("It broke.")):
        assert [finding["code"] for finding in fleet.run(92)["findings"]] == ["not_retrained"]
    assert fleet.as_of().run["outlook"]["version"] == 1
    fleet.run(93)
    assert get_model(fleet.store.db, "fleet-test")["versions"] == [1, 2]
