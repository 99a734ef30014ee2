import asyncio

import pytest
import uvloop

from gridseer.api.pool import turns
from gridseer.api.pool.turns import PATIENT_PLACES, Turns
from gridseer.errors import TooMany


def test_a_queue_that_stands_still_keeps_only_its_first_places_and_serves_them_in_order(monkeypatch):
    monkeypatch.setattr(turns, "STANDSTILL_SECONDS", 0.01)

    async def scene():
        queue, served, go_on = Turns(at_once=1, most_waiting=30), [], asyncio.Event()

        async def request(number):
            async with queue.turn():
                served.append(number)
                await go_on.wait()

        requests = [asyncio.create_task(request(number)) for number in range(20)]
        refusals = await asyncio.gather(*requests[1 + PATIENT_PLACES :], return_exceptions=True)
        assert {type(refusal) for refusal in refusals} == {TooMany}
        await asyncio.sleep(0.02)
        with pytest.raises(TooMany):
            queue.check_room()
        requests[2].cancel()
        go_on.set()
        await asyncio.wait(requests)
        await request("later")
        return served

    assert uvloop.run(scene()) == [0, 1, 3, 4, "later"]


def test_a_queue_that_moves_keeps_as_many_more_as_it_has_served(monkeypatch):
    monkeypatch.setattr(turns, "STANDSTILL_SECONDS", 0.2)

    async def scene():
        queue, go_on = Turns(at_once=1, most_waiting=30), asyncio.Event()

        async def request(number):
            async with queue.turn():
                await (asyncio.sleep(0) if number < 3 else go_on.wait())

        requests = [asyncio.create_task(request(number)) for number in range(20)]
        await asyncio.wait(requests[-1:])
        go_on.set()
        return await asyncio.gather(*requests, return_exceptions=True)

    assert uvloop.run(scene()).count(None) == 4 + PATIENT_PLACES + 3


def test_in_a_lasting_overload_nobody_waits_and_afterwards_the_first_places_are_patient_again(monkeypatch):
    monkeypatch.setattr(turns, "STANDSTILL_SECONDS", 0.2)

    async def scene():
        queue, go_on = Turns(at_once=1, most_waiting=30), asyncio.Event()

        async def request():
            async with queue.turn():
                await go_on.wait()

        running, *first = (asyncio.create_task(request()) for _ in range(1 + PATIENT_PLACES))
        flood = []
        while len(flood) < 100 and not all(task.done() for task in first):
            flood.append(asyncio.create_task(request()))
            await asyncio.sleep(0.01)
        with pytest.raises(TooMany):
            queue.check_room()
        refusals = await asyncio.wait_for(asyncio.gather(*first, *flood, return_exceptions=True), 30)
        await asyncio.sleep(0.7)
        later = asyncio.create_task(request())
        await asyncio.sleep(0.7)
        go_on.set()
        await asyncio.gather(running, later)
        return {type(refusal) for refusal in refusals}

    assert uvloop.run(scene()) == {TooMany}
