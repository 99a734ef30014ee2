import numpy as np
import pytest

from gridseer.project_cost.examples import example_projects
from tests.project_cost.models import example_model, rows_of

FINISHED = example_projects(40, seed=5)


@pytest.mark.parametrize(
    ("factors", "bias", "codes"),
    [
        (1, 0, set()),
        (np.where(np.arange(40) == 0, 1000, 1), 0, set()),
        (1.15, 0.15, {"costs_shifted"}),
        (0.001, -0.999, {"costs_shifted"}),
        (np.tile([1.4, 1 / 1.4], 20), None, {"bounds_too_narrow"}),
    ],
)
def test_a_batch_says_whether_the_model_still_holds(factors, bias, codes):
    answer = example_model().assess(rows_of(FINISHED.assign(cost=FINISHED.cost * factors)))
    batch = answer["batch"]
    assert {one["code"] for one in answer["findings"] if "row" not in one} == codes and batch["holds"] == (not codes)
    assert batch["coverage"] == np.mean([one["verdict"] == "typical" for one in answer["assessments"]])
    assert bias is None or batch["bias_lower"] < bias < batch["bias_upper"]
