"""Connections and transactions."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import orjson
from sqlalchemy import Connection, Executable, RowMapping, create_engine, event, select

from gridseer.db import schema
from gridseer.db.postgres import LOCK_SECONDS, postgres_engine


def _to_json(value: Any) -> str:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()


def _prepare_sqlite(connection: Any, _record: object) -> None:
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA foreign_keys=ON")


class Database:
    def __init__(self, url: str, *, patient: bool = False) -> None:
        self.is_sqlite = url.startswith("sqlite")
        self.url = url
        json = {"json_serializer": _to_json, "json_deserializer": orjson.loads}
        if self.is_sqlite:
            self.engine = create_engine(url, connect_args={"timeout": 30}, hide_parameters=True, **json)
            event.listen(self.engine, "connect", _prepare_sqlite)
            self._single_statements = self.engine
        else:
            self.engine = postgres_engine(url, patient=patient, **json)
            # With no transaction around it, a statement holds no lock while its process is frozen.
            self._single_statements = self.engine.execution_options(isolation_level="AUTOCOMMIT")

    def all(self, query: Executable) -> list[RowMapping]:
        with self._single_statements.connect() as connection:
            return list(connection.execute(query).mappings())

    def first(self, query: Executable) -> RowMapping | None:
        return next(iter(self.all(query)), None)

    def write(self, statement: Executable) -> int:
        """Run one statement and return how many rows it changed."""
        with self._single_statements.begin() as connection:
            return connection.execute(statement).rowcount

    @contextmanager
    def changing(self) -> Iterator[Connection]:
        """Open a transaction that waits for others like it, and that every serving process will notice.

        Raising the revision first takes a lock on both databases, so what the transaction reads stays true.
        """
        with self.engine.begin() as connection:
            if not self.is_sqlite:
                connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{LOCK_SECONDS}s'")
            connection.execute(schema.revision.update().values(number=schema.revision.c.number + 1))
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Open a transaction that reads all tables as they were at one moment, and holds up no writer."""
        with self.engine.connect() as connection:
            connection.exec_driver_sql("BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield connection

    def revision(self) -> int:
        return int(self.all(select(schema.revision))[0]["number"])
