"""The pool's processes, and the memory that they share."""

import asyncio
import logging
import socket
import threading
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from multiprocessing.util import Finalize
from typing import Any

import psutil

from gridseer.api.pool.child import run_child
from gridseer.api.pool.messages import CHUNK_BYTES, next_message, tell
from gridseer.api.pool.turns import Turns
from gridseer.errors import GridseerError, TooLarge, TooMany, Unavailable
from gridseer.jobs.child import FORKSERVER, preload
from gridseer.settings import MEGABYTE, Settings

MEMORY_CHECK_SECONDS = PRELOAD_CHECK_SECONDS = 0.025
# Python keeps much of the memory that a large request used, so a child that has grown by this much is replaced.
MOST_KEPT_BYTES = 150 * MEGABYTE

logger = logging.getLogger(__name__)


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
    killed_for: GridseerError | None = None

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
        self._working: list[Child] = []
        self._memory_check: asyncio.TimerHandle | None = None
        self._preloading = threading.Thread(target=preload, args=([application.partition(":")[0]],), daemon=True)
        self._preloading.start()
        # However this process ends, `multiprocessing` then waits for its children.
        Finalize(None, self._kill_all, exitpriority=0)

    @asynccontextmanager
    async def child(self) -> AsyncIterator[Child]:
        """Wait for a turn, and lend a child. Leaving by an exception, as when cancelled, kills it."""
        while self._preloading.is_alive():
            await asyncio.sleep(PRELOAD_CHECK_SECONDS)  # outside the queue, which would seem to stand still
        async with self.turns.turn():
            child = self._living_idle_child() or await self._new_child()
            self._working.append(child)
            self._check_memory_soon()
            reusable = False
            try:
                yield child
                reusable = not child.killed_for and child.grown_bytes() < MOST_KEPT_BYTES
            finally:
                self._working.remove(child)
                if reusable:
                    self._idle.append(child)
                else:
                    child.kill()

    async def start_children(self) -> None:
        """Spare the first requests that wait. Whatever this leaves undone is done for them."""
        with suppress(GridseerError):
            async with AsyncExitStack() as lent:
                await lent.enter_async_context(self.child())
                while self.turns.is_free:
                    await lent.enter_async_context(self.child())

    def _kill_all(self) -> None:
        for child in (*self._idle, *self._working):
            with suppress(psutil.NoSuchProcess):
                child.process.kill()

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
        if sum(grown.values()) > limit_bytes:
            too_large = [child for child in grown if grown[child] > limit_bytes]
            # The latest has the least work to lose, and its caller has waited least.
            ended = (too_large or list(grown))[-1]
            ended.killed_for = _needs_too_much(limit_bytes) if too_large else _no_memory_left()
            ended.kill()
        self._check_memory_soon()


def _no_memory_left() -> TooMany:
    return TooMany("Other large requests hold the memory that this one needs. Retry after 'Retry-After'.", "busy")


def _needs_too_much(limit_bytes: int) -> TooLarge:
    return TooLarge(
        f"This request needs more than {limit_bytes / MEGABYTE:,.0f} MB of memory (GRIDSEER_MAX_REQUEST_MEMORY_BYTES). "
        "Send it in parts, or for a fleet's readings use POST /v1/impute/jobs.",
        "too_much_memory",
    )
