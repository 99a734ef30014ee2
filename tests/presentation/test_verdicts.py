import copy

import pytest

from gridseer.presentation.verdicts import cost_verdict, rate_verdict
from tests.reports.versions import version_of


def record_of(case):
    return copy.deepcopy(version_of(case)["record"])


def test_a_model_that_cannot_predict_says_so_first():
    verdict = cost_verdict(record_of("one useless input"))
    assert verdict.tone == "bad"
    assert verdict.headline.startswith("Don't rely on this model")
    assert verdict.text.startswith(verdict.headline) and verdict.tiles[0][0] in verdict.text
    assert any("only 20 projects" in warning for warning in verdict.watch)


def test_bounds_too_wide_to_judge_a_quote_by_make_a_rough_guide():
    record = record_of("cost")
    assert "rough guide" not in cost_verdict(record).headline
    record["scores"] |= {"usual_lower_percent": -80.0, "usual_upper_percent": 300.0}
    assert cost_verdict(record).tone == "warn"
    assert "rough guide" in cost_verdict(record).headline


@pytest.mark.parametrize(
    ("error", "tone", "words"),
    [(0.8, "good", "better than"), (1.02, "good", "level with"), (1.2, "warn", "worse than")],
)
def test_a_forecast_is_judged_against_the_best_naive_method(error, tone, words):
    record = record_of("rate without inputs")
    record["backtest"] |= {"error": error, "naive_errors": {"last_value": 3.0, "week_median": 1.0}}
    verdict = rate_verdict(record)
    assert verdict.tone == tone
    assert words in verdict.headline


@pytest.mark.parametrize(("covered", "warned"), [(0.6, True), (0.79, False)])
def test_bounds_that_held_too_seldom_get_a_warning(covered, warned):
    record = record_of("rate without inputs")
    record["backtest"]["coverage"] = [{"level": 0.8, "covered": covered}]
    assert any("too narrow" in warning for warning in rate_verdict(record).watch) == warned
