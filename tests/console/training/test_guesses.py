import pytest

from gridseer.console.training.guesses import likely_task, suggestions


def dataset(*numbers, name="Lines 2025.xlsx"):
    columns = [{"name": "day", "type": "date"}, *({"name": number, "type": "number"} for number in numbers)]
    return {"name": name, "columns": columns}


@pytest.mark.parametrize(
    ("numbers", "task", "target"),
    [
        (["Land cost", "Total cost"], "project-cost", "Total cost"),
        (["Land cost", "Steel cost"], "project-cost", ""),
        (["Cost centre", "km"], "project-cost", ""),
        (["Land cost", "km"], "project-cost", ""),
        (["cost_per_km", "Final cost (M€)"], "project-cost", "Final cost (M€)"),
        (["Cost code", "capex_musd"], "project-cost", "capex_musd"),
        (["exchange_rate", "cost"], "project-cost", "cost"),
        (["长度", "工程造价"], "project-cost", "工程造价"),
        (["failure_rate", "Online rate"], "online-rate", "Online rate"),
    ],
)
def test_the_job_and_target_are_guessed_only_where_names_are_plain(numbers, task, target):
    assert likely_task(dataset(*numbers)) == task
    assert suggestions(task, dataset(*numbers), set())["target"] == target


def test_the_suggested_name_is_valid_and_not_in_use():
    assert suggestions("project-cost", dataset(), {"lines-2025"})["model"] == "lines-2025-2"
    assert suggestions("project-cost", dataset(name="线路.xlsx"), set())["model"] == "project-cost"
