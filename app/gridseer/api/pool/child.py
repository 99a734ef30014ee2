"""A child of the pool: it runs the same application as the HTTP process, on one request at a time."""

import asyncio
import os
import pkgutil
import socket
from contextlib import suppress

import uvloop
from fastapi import FastAPI
from starlette.types import Message

from gridseer.api.metrics import take_model_answers
from gridseer.api.middleware.observer import log_failure
from gridseer.api.pool.errands import Siblings, run_errand
from gridseer.api.pool.messages import CHUNK_BYTES, WANTS_BODY, Closing, Errand, Opening, next_message, packed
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

    async def offer(errands: list[Errand]) -> list[bytes | None]:
        writer.write(packed(errands))
        results: list[bytes | None] = await next_message(reader)
        return results

    app.state.siblings = Siblings(siblings, lambda errands: asyncio.run_coroutine_threadsafe(offer(errands), loop))
    writer.write(packed("ready"))
    while True:
        opening: Opening | Errand = await next_message(reader)
        if isinstance(opening, Errand):
            writer.write(packed(run_errand(opening)))
            continue
        app.state.services.agree_with(opening.revision, opening.models)
        exchange, failed = _Exchange(reader, writer, opening.first_chunk), False
        try:
            await app(opening.scope, exchange.receive, exchange.send)
        except Exception:
            log_failure(opening.scope)
            failed = True
        writer.write(packed(Closing(failed, take_model_answers())))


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
        self._writer.write(packed(WANTS_BODY))
        chunk: Message = await next_message(self._reader)
        self._has_more = chunk["more_body"]
        return chunk

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            return self._writer.write(packed(message))
        body = memoryview(message.get("body", b""))
        for start in range(0, len(body), CHUNK_BYTES):
            self._writer.write(packed({"type": message["type"], "body": bytes(body[start : start + CHUNK_BYTES])}))
            await self._writer.drain()
        return None
