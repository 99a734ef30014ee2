"""Serve under a proxy's path prefix, whether or not the proxy takes it off."""

from starlette.types import ASGIApp, Message, Receive, Scope, Send


def own_path(scope: Scope) -> str:
    """Return the path as the routes know it."""
    path: str = scope["path"]
    return path.removeprefix(scope["root_path"])


class Prefix:
    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self._app = app
        self._prefix = prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        scope["root_path"] = self._prefix
        if scope["path"] == self._prefix:
            scope["path"] += "/"
        elif not scope["path"].startswith(f"{self._prefix}/"):
            scope["path"] = self._prefix + scope["path"]

        async def send_with_prefix(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [self._prefixed(name, value) for name, value in message["headers"]]
            await send(message)

        return await self._app(scope, receive, send_with_prefix)

    def _prefixed(self, name: bytes, value: bytes) -> tuple[bytes, bytes]:
        is_api_address = name == b"location" and value.startswith(b"/v1/")
        return name, self._prefix.encode() + value if is_api_address else value
