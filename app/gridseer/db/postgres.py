"""A PostgreSQL engine on which no frozen process, on either side, makes the others wait for long.

Nothing outlives a transaction, neither a setting nor a prepared statement, so it works behind PgBouncer too.
"""

import time
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from sqlalchemy import Connection, Engine, create_engine, event, make_url
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import OperationalError

CONNECT_SECONDS = 5
# In this order, a lock is freed before those who wait for it give up, and they are told so before they hang up.
IDLE_TRANSACTION_SECONDS, LOCK_SECONDS, ANSWER_SECONDS = 10, 12, 15
POOL_WAIT_SECONDS = 10

Result = TypeVar("Result")


class _ImpatientConnection(psycopg.Connection[Any]):
    """A frozen server's kernel still acknowledges each packet, so no TCP timeout would notice it."""

    def wait(self, gen: PQGen[Result], *arguments: Any, **options: Any) -> Result:
        return super().wait(self._in_time(gen), *arguments, **options)

    def _in_time(self, steps: PQGen[Result]) -> PQGen[Result]:
        deadline = time.monotonic() + ANSWER_SECONDS
        try:
            awaited = next(steps)
            while (ready := (yield awaited)) or time.monotonic() < deadline:
                awaited = steps.send(ready)
        except StopIteration as finished:
            result: Result = finished.value
            return result
        self.pgconn.finish()
        raise psycopg.OperationalError(f"No answer in {ANSWER_SECONDS} seconds.")


def _connect_impatiently(_dialect: object, _record: object, arguments: Any, options: Any) -> psycopg.Connection[Any]:
    return _ImpatientConnection.connect(*arguments, **options)


def _limit_idling(connection: Connection) -> None:
    if connection.get_execution_options().get("isolation_level") != "AUTOCOMMIT":
        connection.exec_driver_sql(f"SET LOCAL idle_in_transaction_session_timeout = '{IDLE_TRANSACTION_SECONDS}s'")


def _as_outage(context: ExceptionContext) -> Exception | None:
    """The driver calls it an internal error when the server ends an idle transaction, though a retry mends it."""
    if context.is_disconnect and not context.is_pre_ping:
        cause = context.original_exception
        return OperationalError(context.statement, None, cause, hide_parameters=True, connection_invalidated=True)
    return None


def postgres_engine(url: str, *, patient: bool = False, **options: Any) -> Engine:
    """A `patient` engine waits for an answer however long it takes, as a migration must."""
    engine = create_engine(
        make_url(url).set(drivername="postgresql+psycopg"),
        connect_args={
            "connect_timeout": CONNECT_SECONDS,
            "keepalives_idle": ANSWER_SECONDS,
            "tcp_user_timeout": 1000 * ANSWER_SECONDS,
            "prepare_threshold": None,
        },
        pool_pre_ping=True,
        pool_timeout=POOL_WAIT_SECONDS,
        hide_parameters=True,
        **options,
    )
    event.listen(engine, "handle_error", _as_outage)
    if not patient:
        event.listen(engine, "begin", _limit_idling)
        event.listen(engine, "do_connect", _connect_impatiently)
    return engine
