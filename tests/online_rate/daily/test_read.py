from gridseer.online_rate.examples import example_fleet
from gridseer.online_rate.model import RateModel
from tests.online_rate.fleets import rows_of, trained_example


def test_more_meters_online_than_expected_is_a_full_rate_with_a_finding():
    history = example_fleet(150)
    history.loc[149, "online_hills"] = history.loc[149, "expected_hills"] + 11
    answer = RateModel(trained_example().payload).forecast(rows_of(history))
    [finding] = [finding for finding in answer["findings"] if finding["code"] == "more_online_than_expected"]
    assert "'hills'" in finding["message"]
    assert {district["district"]: district["latest_rate"] for district in answer["districts"]}["hills"] == 1
