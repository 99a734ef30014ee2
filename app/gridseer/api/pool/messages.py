"""What the HTTP process and its children say to each other: pickles of their own making, each after its length."""

import pickle
import struct
from asyncio import StreamReader, StreamWriter
from typing import Any, NamedTuple

from starlette.types import Message, Scope

from gridseer.api.metrics import ModelAnswer
from gridseer.registry.cache import Locations

CHUNK_BYTES = 512 * 1024
_LENGTH = struct.Struct("!I")


class Opening(NamedTuple):
    """A request, with what the HTTP process knows of the store, so that the child needs no query to agree with it."""

    scope: Scope
    first_chunk: Message
    revision: int | None
    models: Locations


class Closing(NamedTuple):
    failed: bool
    model_answers: list[ModelAnswer]


class Errand(NamedTuple):
    """Work for another request's child. It stays pickled on its way through the HTTP process."""

    call: bytes


# Between an opening and its closing a child sends ASGI messages, lists of errands, and this for each further chunk.
WANTS_BODY = {"type": "wants_body"}


def tell(writer: StreamWriter, message: object) -> None:
    content = pickle.dumps(message)
    writer.writelines([_LENGTH.pack(len(content)), content])


async def next_message(reader: StreamReader) -> Any:
    (length,) = _LENGTH.unpack(await reader.readexactly(_LENGTH.size))
    return pickle.loads(await reader.readexactly(length))
