"""A child of the pool: it runs the same application as the HTTP process, on one request at a time."""

import asyncio
import os
import pkgutil
import socket
from concurrent.futures import Future
from contextlib import suppress

import uvloop
from fastapi import FastAPI
from starlette.types import Message

from gridseer.api.metrics import take_model_answers
from gridseer.api.middleware.observer import log_failure
from gridseer.api.pool.errands import Siblings, run_errand
from gridseer.api.pool.messages import CHUNK_BYTES, WANTS_BODY, Closing, Errand, Opening, next_message, tell
from gridseer.jobs.child import exit_with_parent, leave_signals_to_parent
from gridseer.logs import configure_logging
from gridseer.settings import Settings
from gridseer.storage.store import open_store
from gridseer.workflows.services import Services

NICENESS = 5  # after small predictions, ahead of jobs


def run_child(line: socket.socket, application: str, settings: Settings) -> None:
    exit_with_parent()
    leave_signals_to_parent()
    os.nice(NICENESS)
    configure_logging(settings.log_level)
    app: FastAPI = pkgutil.resolve_name(application)
    app.state.services = Services(open_store(settings))
    with suppress(asyncio.IncompleteReadError, ConnectionError):
        uvloop.run(_answer_requests(app, line, settings.request_processes - 1))


async def _answer_requests(app: FastAPI, line: socket.socket, siblings: int) -> None:
    reader, writer = await asyncio.open_connection(sock=line, limit=CHUNK_BYTES)
    loop = asyncio.get_running_loop()

    async def hand_over(errands: list[Errand]) -> None:
        tell(writer, errands)
        await writer.drain()

    def offer(errands: list[Errand]) -> Future[list[bytes | None]]:
        # Once the route's thread is at its own work, the loop would seldom get its turn to send them.
        asyncio.run_coroutine_threadsafe(hand_over(errands), loop).result()
        return asyncio.run_coroutine_threadsafe(next_message(reader), loop)

    app.state.siblings = Siblings(siblings, offer)
    tell(writer, "ready")
    while True:
        opening: Opening | Errand = await next_message(reader)
        if isinstance(opening, Errand):
            tell(writer, run_errand(opening))
            continue
        app.state.services.agree_with(opening.revision, opening.models)
        exchange, failed = _Exchange(reader, writer, opening.first_chunk), False
        try:
            await app(opening.scope, exchange.receive, exchange.send)
        except Exception:
            log_failure(opening.scope)
            failed = True
        tell(writer, Closing(failed, take_model_answers()))


class _Exchange:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, first_chunk: Message) -> None:
        self._reader, self._writer = reader, writer
        self._unread = [first_chunk]
        self._has_more = first_chunk["more_body"]

    async def receive(self) -> Message:
        if self._unread:
            return self._unread.pop()
        if not self._has_more:
            await asyncio.Event().wait()  # for the client to leave, at which this process is killed
        tell(self._writer, WANTS_BODY)
        chunk: Message = await next_message(self._reader)
        self._has_more = chunk["more_body"]
        return chunk

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            return tell(self._writer, message)
        body = memoryview(message.get("body", b""))
        for start in range(0, len(body), CHUNK_BYTES):
            tell(self._writer, {"type": message["type"], "body": bytes(body[start : start + CHUNK_BYTES])})
            await self._writer.drain()
        return None
