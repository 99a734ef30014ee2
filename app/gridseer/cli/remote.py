"""A gridseer server, as the commands call it."""

import os
from collections.abc import Iterator
from contextlib import suppress
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

import httpx

from gridseer.errors import GridseerError, InvalidInput, Unauthorized, Unavailable
from gridseer.training import Progress

KEY_VARIABLE = "GRIDSEER_API_KEY"
POLL_SECONDS = 0.3
FAULTS_OF_THE_SERVICE = ("internal_error", "disk_full", "storage_unavailable", "file_missing", "file_damaged")
HINTS = {
    "unknown_model": "`gridseer models list` shows the models, and `gridseer train` makes one.",
    "unauthorized": f"On the command line, put the key in the environment variable {KEY_VARIABLE}.",
}


def model_path(name: str, *rest: object) -> str:
    return "/".join(["/v1/models", *(quote(str(part), safe="") for part in (name, *rest))])


class Remote:
    def __init__(self, url: str) -> None:
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise Unauthorized(f"{KEY_VARIABLE} holds characters that no key has. Copy the key again.")
        self._url = url.rstrip("/")
        self._client = httpx.Client(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(600, connect=5),
            mounts={"all://127.0.0.1": None, "all://localhost": None},  # an office's proxy can't reach this machine
        )

    def call(self, method: str, path: str, **request: Any) -> httpx.Response:
        try:
            response = self._client.request(method, self._url + path, **request)
        except (httpx.InvalidURL, httpx.UnsupportedProtocol) as error:
            raise InvalidInput("--url must be an address such as http://127.0.0.1:8000.") from error
        except httpx.RequestError as error:
            raise Unavailable(
                f"No server answers at {httpx.URL(self._url).copy_with(userinfo=b'')} ({error}). Start one with "
                "`gridseer serve` in another terminal, or name yours with --url or GRIDSEER_URL."
            ) from error
        # Every answer of ours has this header; another program's page mustn't be saved as a result.
        if not response.is_success or "x-request-id" not in response.headers:
            raise _refusal(response)
        return response

    def json(self, method: str, path: str, **request: Any) -> Any:
        return self.call(method, path, **request).json()

    def items(self, path: str) -> Iterator[Any]:
        offset = 0
        while offset is not None:
            page = self.json("GET", path, params={"offset": offset})
            yield from page["items"]
            offset = page["next_offset"]

    def result_of(self, job: dict[str, Any], progress: Progress) -> Any:
        """Wait for the job to succeed. Ctrl-C cancels it."""
        path = f"/v1/jobs/{job['id']}"
        try:
            while job["status"] in ("queued", "running"):
                progress(job["progress"]["stage"], job["progress"]["fraction"])
                job = self.json("GET", path, params={"wait": POLL_SECONDS})
        except KeyboardInterrupt:
            with suppress(GridseerError):
                self.call("POST", f"{path}/cancel", timeout=5)
            raise
        except Unavailable as error:
            error.add_note(f"The job goes on when the server is back; its state is at {path}.")
            raise
        if job["status"] == "cancelled":
            raise InvalidInput("The job was cancelled.", "cancelled")
        if fault := job["error"]:
            raise (Unavailable if fault["code"] in FAULTS_OF_THE_SERVICE else InvalidInput)(**fault)
        return job["result"]


def _refusal(response: httpx.Response) -> GridseerError:
    status = response.status_code
    if response.headers.get("content-type") != "application/problem+json":
        return Unavailable(f"The answer (HTTP {status}) is not from gridseer. Check --url or GRIDSEER_URL.")
    problem = response.json()
    kind: type[GridseerError] = InvalidInput
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        kind = Unauthorized
    elif status == HTTPStatus.TOO_MANY_REQUESTS or response.is_server_error:
        kind = Unavailable
    error = kind(problem["detail"], problem["code"], problem.get("fields", ()))
    if hint := HINTS.get(error.code):
        error.add_note(hint)
    return error
