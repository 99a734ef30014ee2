from gridseer.project_cost.examples import example_projects
from gridseer.project_cost.model import CostModel
from tests.project_cost.models import PROJECT, train_on


def test_an_unusual_value_in_a_column_that_the_model_does_not_read_is_named():
    model = CostModel(train_on(example_projects(30).assign(cable=0, owner="Grid")).payload)
    changes = [{}, {"cable": 0, "owner": "GRID", "note": 7}, {"Cable": 1}, {"owner": "Other", "cable": "?!"}]
    findings = model.predict([PROJECT | change for change in changes])["findings"]
    found = {(one["column"], one["row"]) for one in findings if one["code"] == "ignored_input"}
    assert found == {("cable", 3), ("cable", 4), ("owner", 4)}
