import asyncio
import selectors
from types import SimpleNamespace

import pytest

from gridseer.api.pool import turns
from gridseer.api.pool.turns import PATIENT_PLACES, Turns
from gridseer.errors import TooMany


class SkippingSelector(selectors.DefaultSelector):
    """Moves its own clock on instead of waiting, so that a busy machine changes no outcome."""

    now = 0.0

    def select(self, timeout=None):
        self.now += timeout
        return super().select(0)


@pytest.fixture
def outcomes(monkeypatch):
    """Send requests, each as its second of arrival and length. Give each one's end, and whether it was served."""
    selector = SkippingSelector()
    loop = asyncio.SelectorEventLoop(selector)
    loop.time = lambda: selector.now
    monkeypatch.setattr(turns, "time", SimpleNamespace(monotonic=loop.time))
    queue = Turns(at_once=1, most_waiting=30)

    async def request(arrival, length, patience=None):
        await asyncio.sleep(arrival)
        try:
            async with asyncio.timeout(patience), queue.turn():
                await asyncio.sleep(length)
        except (TooMany, TimeoutError):
            return round(selector.now, 1), False
        return round(selector.now, 1), True

    async def send(requests):
        return await asyncio.gather(*(request(*one) for one in requests))

    yield lambda requests: loop.run_until_complete(send(requests))
    loop.close()


def burst(count, length, start=0):
    return [(start + number / 1000, length) for number in range(count)]


def test_a_queue_that_stands_still_keeps_only_its_first_places_and_serves_them_in_order(outcomes):
    *ends, latecomer = outcomes([*burst(20, 10), (2.5, 10)])
    assert ends == [(10, True), (20, True), (30, True), (40, True), (50, True)] + [(1, False)] * 15
    assert latecomer == (2.5, False)


def test_a_request_that_leaves_gives_up_its_place(outcomes):
    assert outcomes([(0, 10), (0.1, 10, 5), (0.2, 10)]) == [(10, True), (5.1, False), (20, True)]


def test_a_queue_that_moves_keeps_as_many_more_as_it_has_served(outcomes):
    ends = outcomes(burst(3, 0.1) + burst(17, 10, start=0.01))
    assert sum(served for _, served in ends) == 4 + PATIENT_PLACES + 3


def test_in_a_lasting_overload_nobody_waits_and_afterwards_the_first_places_are_patient_again(outcomes):
    flood = [(tenth / 10, 10) for tenth in range(1, 80)]
    running, *refused, later = outcomes([(0, 20), *flood, (12, 10)])
    assert (running, later) == ((20, True), (30, True))
    assert not any(served for _, served in refused)
    waits = [end - arrival for (end, _), (arrival, _) in zip(refused, flood, strict=True)]
    assert max(waits) == pytest.approx(3, abs=0.01)
    assert max(waits[40:]) < 0.01
