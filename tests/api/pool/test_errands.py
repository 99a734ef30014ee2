from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from gridseer.api.pool.errands import Siblings, run_errand


@pytest.fixture(params=["idle", "busy", "absent"])
def siblings(request):
    do = run_errand if request.param == "idle" else lambda _errand: None
    with ThreadPoolExecutor(1) as thread:
        yield Siblings(0 if request.param == "absent" else 2, lambda errands: thread.submit(list, map(do, errands)))


def test_results_come_in_order_whoever_makes_the_calls(siblings):
    assert list(siblings.results([partial(pow, number, 2) for number in range(7)])) == [0, 1, 4, 9, 16, 25, 36]


@pytest.mark.parametrize("texts", [["x", "1"], ["1", "x"]])
def test_a_call_that_fails_raises_its_own_error(siblings, texts):
    with pytest.raises(ValueError, match="'x'"):
        list(siblings.results([partial(int, text) for text in texts]))
