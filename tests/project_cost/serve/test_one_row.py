import pytest

from gridseer.project_cost.examples import example_projects
from tests.project_cost.models import example_model, rows_of


@pytest.mark.parametrize("options", [{}, {"recipe": "classic"}, {"escalation_rate": 0.03}], ids=str)
def test_a_row_alone_gets_the_estimate_that_it_gets_among_others(options):
    model, rows = example_model(**options), rows_of(example_projects(200, seed=4))
    for row, among in zip(rows, model.predict(rows)["predictions"], strict=True):
        alone = model.predict([row])["predictions"][0]
        assert all(alone[name] == pytest.approx(among[name], rel=1e-10) for name in ("value", "lower", "upper"))
