"""A page's whole state is in its address, so that Back, reload, links and signing in all keep it.

A page that shows something is a GET. Where its form has a file, the form posts to the same path, which holds the
file and leads to the GET, with the file's token in the address. Paths in Python leave out a proxy's prefix.
"""

from collections.abc import AsyncIterator, Iterable
from http import HTTPStatus
from io import BytesIO
from typing import Annotated, Any
from urllib.parse import parse_qsl, quote, urlencode

from fastapi import Depends, Query, Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile

from gridseer.api.middleware.prefix import own_path
from gridseer.storage.held import HeldFiles
from gridseer.tables.write import FileFormat

MAX_ENTRIES = 7000  # three lists of the widest table's columns, and the rest
LONGEST_QUERY = 3000  # proxies refuse longer addresses, so longer settings are held like a file
HELD_ENTRIES = "entries"
ROWS_A_PAGE = 50

SaveAs = Annotated[FileFormat | None, Query(alias="download")]
Offset = Annotated[int, Query(ge=0, lt=2**31)]
Pairs = Iterable[tuple[str, Any]]


def root_of(request: Request) -> str:
    return str(request.scope["root_path"])


def address(path: str, pairs: Pairs = (), /, **changes: Any) -> str:
    """Return the path with a query. A change replaces the pairs of its name, and None removes them."""
    kept = [(name, text) for name, text in pairs if name not in changes]
    query = urlencode(kept + [(name, value) for name, value in changes.items() if value is not None], doseq=True)
    return f"{quote(path)}?{query}" if query else quote(path)


def go_to(request: Request, path: str) -> Response:
    return RedirectResponse(root_of(request) + path, HTTPStatus.SEE_OTHER)


def held_files(request: Request) -> HeldFiles:
    return HeldFiles(request.app.state.services.store.files, request.state.caller.name)


def _pairs_in_address(request: Request) -> list[tuple[str, Any]]:
    pairs = request.query_params.multi_items()
    if token := request.query_params.get(HELD_ENTRIES):
        with held_files(request).get(token).open() as query:
            held = parse_qsl(query.read().decode(), keep_blank_values=True)
        pairs += [(name, text) for name, text in held if name not in request.query_params]
    return list(pairs)


async def _entries(request: Request) -> AsyncIterator[FormData]:
    if request.method == "GET":
        yield FormData(await run_in_threadpool(_pairs_in_address, request))
    else:
        async with request.form(max_fields=MAX_ENTRIES) as entries:
            yield entries


Entries = Annotated[FormData, Depends(_entries)]
Held = Annotated[HeldFiles, Depends(held_files)]


def holding_uploads(entries: FormData, held: HeldFiles) -> list[tuple[str, str]]:
    """Return the entries as text, with a token for each file. A newly chosen file replaces the earlier token."""
    tokens = {
        name: held.hold(entry.file, entry.filename)
        for name, entry in entries.multi_items()
        if isinstance(entry, UploadFile) and entry.filename
    }
    texts = [(name, entry) for name, entry in entries.multi_items() if isinstance(entry, str) and name not in tokens]
    return [*tokens.items(), *texts]


def hold_and_show(request: Request, entries: Entries, held: Held) -> Response:
    """The route of every form that has a file and only shows something."""
    pairs = holding_uploads(entries, held)
    if len(query := urlencode(pairs)) > LONGEST_QUERY:
        version = [(name, text) for name, text in pairs if name == "version"]
        pairs = [*version, (HELD_ENTRIES, held.hold(BytesIO(query.encode()), "settings"))]
    # A cleared input stays in the address, or it would get its starting value back.
    return go_to(
        request, address(own_path(request.scope), [(name, text) for name, text in pairs if text or "." in name])
    )
