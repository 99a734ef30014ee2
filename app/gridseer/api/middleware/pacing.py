"""Let a flood of requests into FastAPI one at a time, so that health checks and small predictions pass between them."""

import asyncio

from starlette.types import ASGIApp, Receive, Scope, Send

from gridseer.api.middleware.prefix import own_path


class Pacing:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._entrance = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and not own_path(scope).startswith("/health/"):
            async with self._entrance:
                await asyncio.sleep(0)  # one round of the event loop, in which it reads its sockets
        await self._app(scope, receive, send)
