"""Hand a request to a child. Body and answer wait in nameless files, so that a slow client holds no child."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial
from tempfile import SpooledTemporaryFile

from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from starlette.types import Message

from gridseer.api.metrics import count_model_answers
from gridseer.api.pool.messages import CHUNK_BYTES, WANTS_BODY, Closing, Errand, Opening
from gridseer.api.pool.processes import Child, ChildPool
from gridseer.api.pool.turns import busy
from gridseer.api.waiting import while_client_stays
from gridseer.workflows.services import Services

MOST_UPLOADS = 128
_SCOPE_KEYS = (
    *("type", "asgi", "http_version", "method", "scheme", "server", "client"),
    *("path", "raw_path", "root_path", "query_string", "headers", "state"),
)


class ChildFailed(Exception):
    """The child has logged the place."""


class _Spool:
    """Bytes that stay in memory while they are few. On disk they are reached from a thread, as a disk can stall."""

    def __init__(self) -> None:
        self.file = SpooledTemporaryFile(CHUNK_BYTES)  # noqa: SIM115
        self.size = 0

    async def write(self, chunk: bytes) -> None:
        self.size += len(chunk)
        if self.size > CHUNK_BYTES:
            await asyncio.to_thread(self.file.write, chunk)
        else:
            self.file.write(chunk)

    async def read(self) -> bytes:
        return await asyncio.to_thread(self.file.read, CHUNK_BYTES) if self.size > CHUNK_BYTES else self.file.read()

    async def next_message(self) -> Message:
        chunk = await self.read()
        return {"type": "http.request", "body": chunk, "more_body": self.file.tell() < self.size}


class Forwarder:
    def __init__(self, pool: ChildPool, services: Services) -> None:
        self._pool = pool
        self._services = services
        self._uploads = 0

    async def answer(self, request: Request) -> Response:
        body = _Spool()
        try:
            await self._take_body(request, body)
            return await while_client_stays(request, self._pool.run(partial(self._ask, request, body)))
        finally:
            body.file.close()

    async def _take_body(self, request: Request, body: _Spool) -> None:
        self._pool.turns.check_room()
        if self._uploads >= MOST_UPLOADS:
            raise busy()
        self._uploads += 1
        try:
            async for chunk in request.stream():
                await body.write(chunk)
        finally:
            self._uploads -= 1

    async def _ask(self, request: Request, body: _Spool, child: Child) -> Response:
        scope, services = {key: request.scope[key] for key in _SCOPE_KEYS}, self._services
        content = _Spool()
        try:
            body.file.seek(0)
            child.tell(Opening(scope, await body.next_message(), services.revision, services.models.locations()))
            return await _response(await self._take_answer(child, body, content), content)
        except BaseException:
            content.file.close()
            raise

    async def _take_answer(self, child: Child, body: _Spool, content: _Spool) -> Message:
        """Write the answer's body into `content`, and return its status and headers."""
        start: Message = {}
        while not isinstance(message := await child.listen(), Closing):
            if message == WANTS_BODY:
                child.tell(await body.next_message())
            elif isinstance(message, list):
                child.tell(await asyncio.gather(*(self._pool.run_if_idle(partial(_do, one)) for one in message)))
            elif message["type"] == "http.response.start":
                start = message
            else:
                await content.write(message["body"])
        count_model_answers(message.model_answers)
        if message.failed:
            raise ChildFailed
        return start


async def _do(errand: Errand, sibling: Child) -> bytes | None:
    sibling.tell(errand)
    result: bytes | None = await sibling.listen()
    return result


async def _response(start: Message, content: _Spool) -> Response:
    async def chunks() -> AsyncIterator[bytes]:
        with content.file:
            while chunk := await content.read():
                yield chunk

    content.file.seek(0)
    if content.size > CHUNK_BYTES:
        response: Response = StreamingResponse(chunks(), start["status"])
    else:
        with content.file:
            response = Response(content.file.read(), start["status"])
    response.raw_headers = start["headers"]
    return response
