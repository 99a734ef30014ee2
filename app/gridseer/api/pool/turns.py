"""The queue for the pool. It takes a burst of short requests, but behind long ones it refuses rather than delays."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from gridseer.errors import TooMany

# The first few in the queue wait as long as it takes, so that a caller with a few threads is never refused.
PATIENT_PLACES = 4
STANDSTILL_SECONDS = 1


def busy() -> TooMany:
    return TooMany("The service is busy with other large requests. Retry after the time in 'Retry-After'.", "busy")


class Turns:
    def __init__(self, at_once: int, most_waiting: int) -> None:
        self._free, self._most_waiting = at_once, most_waiting
        self._waiting_since: dict[asyncio.Event, float] = {}
        self._turns_given = 0

    @property
    def is_free(self) -> bool:
        return self._free > 0

    def check_room(self) -> None:
        first_since = next(iter(self._waiting_since.values()), time.monotonic())
        stands_still = time.monotonic() - first_since > STANDSTILL_SECONDS
        places = min(PATIENT_PLACES, self._most_waiting) if stands_still else self._most_waiting
        if not self._free and len(self._waiting_since) >= places:
            raise busy()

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
            called = next(iter(self._waiting_since))
            del self._waiting_since[called]
            called.set()

    async def _wait_for(self, called: asyncio.Event) -> None:
        """Whoever is still waiting after a while stays only if as long again would bring them to the first places."""
        given_before = self._turns_given
        try:
            async with asyncio.timeout(STANDSTILL_SECONDS):
                await called.wait()
        except TimeoutError:
            if called in list(self._waiting_since)[PATIENT_PLACES + self._turns_given - given_before :]:
                raise busy() from None
            await called.wait()
