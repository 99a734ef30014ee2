"""Waiting without a thread for each request: for a client to leave, for the database, or for a change in it."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from gridseer.storage.failures import STORE_FAILURES, database_away
from gridseer.workflows.services import Services

Result = TypeVar("Result")

CHANGE_CHECK_SECONDS = 0.025
QUICK_QUERY_SECONDS = 2

_under_way: dict[Hashable, asyncio.Future[Any]] = {}


async def while_client_stays(request: Request, work: Coroutine[Any, Any, Result]) -> Result:
    """Return what `work` does, or cancel it when the client leaves. The request's body must have been read."""

    async def leaving() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    working, watching = asyncio.create_task(work), asyncio.create_task(leaving())
    try:
        await asyncio.wait((working, watching), return_when=asyncio.FIRST_COMPLETED)
        if working.done():
            return working.result()
        raise ClientDisconnect
    finally:
        working.cancel()
        watching.cancel()


async def shared_query(key: Hashable, query: Callable[[], Result], in_thread: Any = run_in_threadpool) -> Result:
    """Run the query, or join the run that is under way for an equal key, so that many callers take one thread."""

    def forget(ended: asyncio.Future[Any]) -> None:
        del _under_way[key]
        if not ended.cancelled():
            ended.exception()  # marks it as seen, since every caller may have left

    if key not in _under_way:
        _under_way[key] = asyncio.create_task(in_thread(query))
        _under_way[key].add_done_callback(forget)
    result: Result = await asyncio.shield(_under_way[key])
    return result


async def quick_query(key: Hashable, query: Callable[[], Result]) -> Result:
    """A shared query that is refused soon if the database hangs."""
    try:
        return await asyncio.wait_for(shared_query(key, query, asyncio.to_thread), QUICK_QUERY_SECONDS)
    except TimeoutError:
        raise database_away() from None


@dataclass
class _Question:
    is_ready: Callable[[], bool]
    settled: asyncio.Event = field(default_factory=asyncio.Event)
    waiters: int = 0
    asked_at_revision: int | None = None


class ChangeWatch:
    """While anyone waits, one task reads the database's revision, and after each change asks each question once."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._questions: dict[Hashable, _Question] = {}
        self._watching: asyncio.Task[None] | None = None

    async def until(self, key: Hashable, is_ready: Callable[[], bool]) -> None:
        question = self._questions.setdefault(key, _Question(is_ready))
        question.waiters += 1
        if not self._watching or self._watching.done():
            self._watching = asyncio.create_task(self._watch())
        try:
            await question.settled.wait()
        finally:
            question.waiters -= 1
            if not question.waiters and self._questions.get(key) is question:
                del self._questions[key]

    async def _watch(self) -> None:
        while self._questions:
            for key in await asyncio.to_thread(self._settled, dict(self._questions)):
                if question := self._questions.pop(key, None):
                    question.settled.set()
            await asyncio.sleep(CHANGE_CHECK_SECONDS)

    def _settled(self, questions: dict[Hashable, _Question]) -> list[Hashable]:
        if self._services.stopping.is_set():
            return list(questions)
        settled = []
        with suppress(*STORE_FAILURES):  # a wait outlasts an outage
            revision = self._services.db.revision()
            for key, question in questions.items():
                if question.asked_at_revision != revision and question.is_ready():
                    settled.append(key)
                question.asked_at_revision = revision
        return settled


async def long_poll(request: Request, key: Hashable, is_ready: Callable[[], bool], seconds: float) -> None:
    """Wait up to `seconds` for the query `is_ready`, which only a `Database.changing` transaction may make true.

    Requests that wait with an equal `key` share one query.
    """
    watch: ChangeWatch = request.app.state.change_watch
    if seconds > 0:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await while_client_stays(request, watch.until(key, is_ready))
