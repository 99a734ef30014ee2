"""The pool's processes, and the memory that they share."""

import asyncio
import logging
import socket
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from multiprocessing.util import Finalize
from typing import Any, TypeVar

import psutil

from gridseer.api.pool.child import run_child
from gridseer.api.pool.messages import CHUNK_BYTES, next_message, tell
from gridseer.api.pool.turns import Turns
from gridseer.errors import GridseerError, TooLarge, Unavailable
from gridseer.jobs.child import FORKSERVER, preload
from gridseer.settings import MEGABYTE, Settings

MEMORY_CHECK_SECONDS = PRELOAD_CHECK_SECONDS = 0.025
# Python keeps much of the memory that a large request used, so a child that has grown by this much is replaced.
MOST_KEPT_BYTES = 150 * MEGABYTE

Result = TypeVar("Result")

logger = logging.getLogger(__name__)


class CrowdedOut(Exception):
    """Earlier requests needed the memory."""


def _resident_bytes(process: psutil.Process) -> int:
    with suppress(psutil.NoSuchProcess):
        return int(process.memory_info().rss)
    return 0


@dataclass(eq=False)
class Child:
    process: psutil.Process
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    bytes_at_start: int
    killed_for: Exception | None = None

    def grown_bytes(self) -> int:
        return _resident_bytes(self.process) - self.bytes_at_start

    def tell(self, message: object) -> None:
        if not self.writer.is_closing():  # if it is, `listen` says why
            tell(self.writer, message)

    async def listen(self) -> Any:
        try:
            return await next_message(self.reader)
        except (asyncio.IncompleteReadError, ConnectionError):
            if self.killed_for:
                raise self.killed_for from None
            logger.error("A request's process died")
            raise Unavailable("The process that had this request died. Send it again.", "crashed") from None

    def kill(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self.process.kill()
        self.writer.close()


class ChildPool:
    """`application` names the FastAPI application as "module:name". Children are forked with it imported."""

    def __init__(self, application: str, settings: Settings) -> None:
        self._application, self._settings = application, settings
        self.turns = Turns(settings.request_processes, settings.max_waiting_requests)
        self._idle: list[Child] = []
        self._working: dict[Child, float] = {}  # each with the time at which its request's turn came
        self._memory_check: asyncio.TimerHandle | None = None
        self._preloading = threading.Thread(target=preload, args=([application.partition(":")[0]],), daemon=True)
        self._preloading.start()
        # However this process ends, `multiprocessing` then waits for its children.
        Finalize(None, self.kill_all, exitpriority=0)

    async def run(self, work: Callable[[Child], Awaitable[Result]]) -> Result:
        """Wait for a turn. Work that is crowded out keeps it, and starts again once the earlier work has ended."""
        async with self._turn() as since:
            while True:
                with suppress(CrowdedOut):
                    async with self._lent(since) as child:
                        return await work(child)
                logger.info("A request starts again once earlier ones have freed their memory")
                while any(other < since for other in self._working.values()):
                    await asyncio.sleep(MEMORY_CHECK_SECONDS)

    async def run_if_idle(self, work: Callable[[Child], Awaitable[Result]]) -> Result | None:
        """Return None where no child is free, or where it dies."""
        if self.turns.is_free:
            with suppress(GridseerError, CrowdedOut):
                async with self._turn() as since, self._lent(since) as child:
                    return await work(child)
        return None

    async def start_children(self) -> None:
        """Spare the first requests that wait. Whatever this leaves undone is done for them."""
        with suppress(GridseerError):
            async with AsyncExitStack() as lent:
                while self.turns.is_free:
                    await lent.enter_async_context(self._lent(await lent.enter_async_context(self._turn())))

    def kill_all(self) -> None:
        for child in (*self._idle, *self._working):
            with suppress(psutil.NoSuchProcess):
                child.process.kill()

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[float]:
        while self._preloading.is_alive():
            await asyncio.sleep(PRELOAD_CHECK_SECONDS)  # outside the queue, which would seem to stand still
        async with self.turns.turn():
            yield time.monotonic()

    @asynccontextmanager
    async def _lent(self, since: float) -> AsyncIterator[Child]:
        """Leaving by an exception, as when cancelled, kills the child."""
        child = self._living_idle_child() or await self._new_child()
        self._working[child] = since
        self._check_memory_soon()
        reusable = False
        try:
            yield child
            reusable = not child.killed_for and child.grown_bytes() < MOST_KEPT_BYTES
        finally:
            del self._working[child]
            if reusable:
                self._idle.append(child)
            else:
                child.kill()

    def _living_idle_child(self) -> Child | None:
        while self._idle:
            child = self._idle.pop()
            if not child.reader.at_eof():
                return child
            child.kill()
        return None

    async def _new_child(self) -> Child:
        ours, theirs = socket.socketpair()
        reader, writer = await asyncio.open_connection(sock=ours, limit=CHUNK_BYTES)
        try:
            process = await asyncio.to_thread(self._fork, theirs)
            child = Child(process, reader, writer, bytes_at_start=0)
            await child.listen()
        except BaseException:
            writer.close()  # at which the child ends
            raise
        child.bytes_at_start = _resident_bytes(process)
        return child

    def _fork(self, line: socket.socket) -> psutil.Process:
        with line:
            process = FORKSERVER.Process(target=run_child, args=(line, self._application, self._settings))
            process.start()
        return psutil.Process(process.pid)

    def _check_memory_soon(self) -> None:
        if self._working and not self._memory_check:
            self._memory_check = asyncio.get_running_loop().call_later(MEMORY_CHECK_SECONDS, self._check_memory)

    def _check_memory(self) -> None:
        """Measured from here, since a limit set in the child would count what libraries reserve and never use."""
        self._memory_check = None
        limit_bytes = self._settings.max_request_memory_bytes
        grown = {child: child.grown_bytes() for child in self._working if not child.killed_for}
        while self._idle and sum(grown.values()) + sum(map(Child.grown_bytes, self._idle)) > limit_bytes:
            self._idle.pop().kill()
        if sum(grown.values()) > limit_bytes:
            too_large = [child for child in grown if grown[child] > limit_bytes]
            # The latest has the least work to lose, and its caller has waited least.
            ended = max(too_large or grown, key=self._working.__getitem__)
            ended.killed_for = _needs_too_much(limit_bytes) if too_large else CrowdedOut()
            ended.kill()
        self._check_memory_soon()


def _needs_too_much(limit_bytes: int) -> TooLarge:
    return TooLarge(
        f"This request needs more than {limit_bytes / MEGABYTE:,.0f} MB of memory (GRIDSEER_MAX_REQUEST_MEMORY_BYTES). "
        "Send it in parts, or for a fleet's readings use POST /v1/impute/jobs.",
        "too_much_memory",
    )
