"""Logs as one JSON object a line."""

import asyncio
import logging
import sys
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import orjson

MOST_BATCHED_LINES = 12  # a pipe that several processes share keeps only a write of up to 4 kB whole


def _line(level: int, logger: str, message: str, values: dict[str, Any]) -> dict[str, Any]:
    return {
        "time": datetime.now(UTC),
        "level": logging.getLevelName(level),
        "logger": logger,
        "message": message,
        **values,
    }


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = _line(record.levelno, record.name, record.getMessage(), getattr(record, "fields", {}))
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's text may quote a customer's data, so only its type and place are kept.
            frames = traceback.extract_tb(error.__traceback__)
            line["error"] = type(error).__name__
            line["stack"] = [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
        return orjson.dumps(line, default=str).decode()


class BatchedLog:
    """Lines written once a round of the event loop, since `logging` would cost as much as a small prediction."""

    def __init__(self, logger: logging.Logger) -> None:
        self._logger = logger
        self._lines: list[bytes] = []

    def add(self, level: int, message: str, **values: Any) -> None:
        if not self._logger.isEnabledFor(level):
            return
        if not self._lines:
            asyncio.get_running_loop().call_soon(self._write)
        line = _line(level, self._logger.name, message, values)
        self._lines.append(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
        if len(self._lines) == MOST_BATCHED_LINES:
            self._write()

    def _write(self) -> None:
        lines, self._lines = self._lines, []
        with suppress(OSError):  # as in `logging`, a full disk fails no request
            sys.stderr.write(b"".join(lines).decode())


def fields(**values: Any) -> dict[str, Any]:
    """Return the `extra` argument that adds these values to a log line."""
    return {"fields": values}


def configure_logging(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("gridseer").setLevel(level)
    # DBOS adds a plain-text handler to a logger that has none.
    logging.getLogger("dbos").handlers = [handler]
    logging.getLogger("dbos").propagate = False
