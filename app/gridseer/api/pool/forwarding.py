"""Hand a request to a child. Body and answer wait in nameless files, so that a slow client holds no child."""

from collections.abc import AsyncIterator
from tempfile import SpooledTemporaryFile
from typing import Any

from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from starlette.datastructures import UploadFile
from starlette.types import Message

from gridseer.api.metrics import count_model_answers
from gridseer.api.pool.messages import CHUNK_BYTES, WANTS_BODY, Closing, Opening
from gridseer.api.pool.processes import Child, ChildPool, busy
from gridseer.api.waiting import while_client_stays
from gridseer.workflows.services import Services

MOST_UPLOADS = 128
_SCOPE_KEYS = (
    *("type", "asgi", "http_version", "method", "scheme", "server", "client"),
    *("path", "raw_path", "root_path", "query_string", "headers", "state"),
)


class ChildFailed(Exception):
    """The child has logged the place."""


def _spool() -> UploadFile:
    """Return a file that stays in memory while it is small, and is used from a thread once it is on disk."""
    file: Any = SpooledTemporaryFile(CHUNK_BYTES)  # noqa: SIM115
    return UploadFile(file, size=0)


async def _next_chunk(body: UploadFile) -> Message:
    chunk = await body.read(CHUNK_BYTES)
    return {"type": "http.request", "body": chunk, "more_body": body.file.tell() != body.size}


class Forwarder:
    def __init__(self, pool: ChildPool, services: Services) -> None:
        self.pool = pool
        self._services = services
        self._uploads = 0

    async def answer(self, request: Request) -> Response:
        body = _spool()
        try:
            await self._take_body(request, body)
            return await while_client_stays(request, self._ask_a_child(request, body))
        finally:
            await body.close()

    async def _take_body(self, request: Request, body: UploadFile) -> None:
        self.pool.check_room()
        if self._uploads >= MOST_UPLOADS:
            raise busy()
        self._uploads += 1
        try:
            async for chunk in request.stream():
                await body.write(chunk)
        finally:
            self._uploads -= 1
        await body.seek(0)

    async def _ask_a_child(self, request: Request, body: UploadFile) -> Response:
        scope = {key: request.scope[key] for key in _SCOPE_KEYS}
        content = _spool()
        try:
            async with self.pool.child() as child:
                services = self._services
                child.tell(Opening(scope, await _next_chunk(body), services.revision, services.models.locations()))
                start = await _take_answer(child, body, content)
            return await _response(start, content)
        except BaseException:
            content.file.close()
            raise


async def _take_answer(child: Child, body: UploadFile, content: UploadFile) -> Message:
    """Write the answer's body into `content`, and return its status and headers."""
    start: Message = {}
    while not isinstance(message := await child.listen(), Closing):
        if message == WANTS_BODY:
            child.tell(await _next_chunk(body))
        elif message["type"] == "http.response.start":
            start = message
        else:
            await content.write(message["body"])
    count_model_answers(message.model_answers)
    if message.failed:
        raise ChildFailed
    return start


async def _response(start: Message, content: UploadFile) -> Response:
    async def chunks() -> AsyncIterator[bytes]:
        with content.file:
            while chunk := await content.read(CHUNK_BYTES):
                yield chunk

    await content.seek(0)
    if (content.size or 0) > CHUNK_BYTES:
        response: Response = StreamingResponse(chunks(), start["status"])
    else:
        with content.file:
            response = Response(content.file.read(), start["status"])
    response.raw_headers = start["headers"]
    return response
