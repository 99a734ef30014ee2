"""The queue for the pool. It takes a burst of short requests, but behind long ones it refuses rather than delays."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from gridseer.errors import TooMany

# The first few in the queue wait as long as it takes, so that a caller with a few threads is never refused.
# In a lasting overload nobody does, since such a wait may well end in a refusal too.
PATIENT_PLACES = 4
STANDSTILL_SECONDS = 1
TELLING_STANDSTILLS = 3  # so many tell a lasting overload from one burst


def busy() -> TooMany:
    return TooMany("The service is busy with other large requests. Retry after the time in 'Retry-After'.", "busy")


class _Lately:
    """When something happened, within the last so many seconds."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._moments = seconds, deque[float]()

    def add(self) -> None:
        self.moments().append(time.monotonic())

    def moments(self) -> deque[float]:
        while self._moments and self._moments[0] < time.monotonic() - self._seconds:
            self._moments.popleft()
        return self._moments


class Turns:
    def __init__(self, at_once: int, most_waiting: int) -> None:
        self._free, self._most_waiting = at_once, most_waiting
        self._waiting_since: dict[asyncio.Event, float] = {}
        self._turns_given = 0
        self._turns = _Lately(STANDSTILL_SECONDS)
        self._refusals = _Lately(TELLING_STANDSTILLS * STANDSTILL_SECONDS)

    @property
    def is_free(self) -> bool:
        return self._free > 0

    def check_room(self) -> None:
        standstill_ago = time.monotonic() - STANDSTILL_SECONDS
        places = self._most_waiting
        if next(iter(self._waiting_since.values()), standstill_ago) < standstill_ago:
            places = min(PATIENT_PLACES, places)
        if self._is_overloaded():
            places = min(len(self._turns.moments()), places)  # as many as a standstill's time has just served
        if not self._free and len(self._waiting_since) >= places:
            raise self._refusal()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        self.check_room()
        called = asyncio.Event()
        self._waiting_since[called] = time.monotonic()
        self._call_next()
        try:
            await self._wait_for(called)
            yield
        finally:
            self._waiting_since.pop(called, None)
            if called.is_set():
                self._free += 1
                self._call_next()

    def _call_next(self) -> None:
        if self._free and self._waiting_since:
            self._free -= 1
            self._turns_given += 1
            self._turns.add()
            called = next(iter(self._waiting_since))
            del self._waiting_since[called]
            called.set()

    async def _wait_for(self, called: asyncio.Event) -> None:
        """Whoever is still waiting after a while stays only if as long again would bring them to the first places."""
        given_before = self._turns_given
        for _ in range(TELLING_STANDSTILLS):
            with suppress(TimeoutError):
                async with asyncio.timeout(STANDSTILL_SECONDS):
                    await called.wait()
            if called.is_set():
                return
            too_far_back = list(self._waiting_since)[PATIENT_PLACES + self._turns_given - given_before :]
            if called in too_far_back or self._is_overloaded():
                raise self._refusal()
        await called.wait()

    def _refusal(self) -> TooMany:
        self._refusals.add()
        return busy()

    def _is_overloaded(self) -> bool:
        """Whether, a standstill after the first recent refusal, more than a few others have followed."""
        refused = self._refusals.moments()
        return len(refused) > PATIENT_PLACES and refused[-1 - PATIENT_PLACES] - refused[0] > STANDSTILL_SECONDS
