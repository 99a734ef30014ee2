"""Connections and transactions."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import orjson
from sqlalchemy import Connection, Executable, RowMapping, create_engine, event, make_url, select

from gridseer.db import schema


def _to_json(value: Any) -> str:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()


def _prepare_sqlite(connection: Any, _record: object) -> None:
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA foreign_keys=ON")


class Database:
    def __init__(self, url: str) -> None:
        self.is_sqlite = url.startswith("sqlite")
        self.url = url
        self.engine = create_engine(
            url if self.is_sqlite else make_url(url).set(drivername="postgresql+psycopg"),
            connect_args={"timeout": 30} if self.is_sqlite else {"connect_timeout": 5},
            pool_pre_ping=not self.is_sqlite,
            json_serializer=_to_json,
            json_deserializer=orjson.loads,
            hide_parameters=True,
        )
        if self.is_sqlite:
            event.listen(self.engine, "connect", _prepare_sqlite)

    def all(self, query: Executable) -> list[RowMapping]:
        with self.engine.connect() as connection:
            return list(connection.execute(query).mappings())

    def first(self, query: Executable) -> RowMapping | None:
        return next(iter(self.all(query)), None)

    def write(self, statement: Executable) -> int:
        """Run one statement and return how many rows it changed."""
        with self.engine.begin() as connection:
            return connection.execute(statement).rowcount

    @contextmanager
    def changing(self) -> Iterator[Connection]:
        """Open a transaction that waits for others like it, and that every serving process will notice.

        Raising the revision first takes a lock on both databases, so what the transaction reads stays true.
        """
        with self.engine.begin() as connection:
            connection.execute(schema.revision.update().values(number=schema.revision.c.number + 1))
            yield connection

    def revision(self) -> int:
        return int(self.all(select(schema.revision))[0]["number"])
