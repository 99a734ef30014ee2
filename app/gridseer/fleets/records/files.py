"""The list of a fleet's files. A file that is not on it doesn't count."""

import posixpath
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Any, cast

from sqlalchemy import Connection, bindparam, select

from gridseer.db.database import Database
from gridseer.db.schema import fleet_files, fleet_runs, now
from gridseer.errors import Conflict
from gridseer.fleets.layers.layout import Layer, StoredFile, fleet_folder, plain_midnight, written_by
from gridseer.storage.store import Store


def listed_files(db: Database, fleet: str, *layers: Layer) -> list[StoredFile]:
    """Return the files in use: of these layers, or of all."""
    query = select(*fleet_files.c[tuple(StoredFile.__annotations__)]).filter_by(fleet=fleet, retired_at=None)
    chosen = query.where(fleet_files.c.layer.in_(layers)) if layers else query
    return [cast(StoredFile, dict(row)) for row in db.all(chosen.order_by(*fleet_files.c["first_number", "path"]))]


def add_files(connection: Connection, fleet: str, written: Sequence[StoredFile]) -> None:
    if written:
        connection.execute(fleet_files.insert(), [{"fleet": fleet, **file} for file in written])


def replace_files(connection: Connection, fleet: str, paths: Sequence[str], written: Sequence[StoredFile]) -> None:
    in_use = fleet_files.update().filter_by(fleet=fleet, retired_at=None).values(retired_at=now())
    if not all(connection.execute(in_use.where(fleet_files.c.path == path)).rowcount for path in paths):
        raise Conflict("Another job rewrote the same files meanwhile. Start this one again.", "overtaken")
    add_files(connection, fleet, written)


def remove_retired_files(store: Store, fleet: str, retired_before: datetime, kept_from: date | None = None) -> None:
    """Remove the files that have been out of use long enough, and at once those that start before `kept_from`."""
    own, is_due = fleet_files.c.fleet == fleet, fleet_files.c.retired_at <= retired_before
    if kept_from:
        is_due |= fleet_files.c.first_instant < plain_midnight(kept_from + timedelta(days=1))
    retired = store.db.all(select(fleet_files.c.path).where(own, fleet_files.c.retired_at.is_not(None), is_due))
    for file in retired:
        store.files.remove(file["path"])
    if retired:
        with store.db.engine.begin() as connection:
            removal = fleet_files.delete().where(own, fleet_files.c.path == bindparam("gone"))
            connection.execute(removal, [{"gone": file["path"]} for file in retired])


def remove_unlisted_files(store: Store, request: dict[str, Any], *job_ids: str) -> None:
    """Remove what these ended jobs of one fleet wrote and never published. One listing serves them all."""
    own_folders = {written_by(request["folder"], job_id) for job_id in job_ids}
    folder = next(iter(own_folders)) if len(own_folders) == 1 else fleet_folder(request["folder"])
    listed = {
        row["path"]
        for table in (fleet_files, fleet_runs)
        for row in store.db.all(
            select(table.c.path).filter_by(fleet=request["fleet"]).where(table.c.path.startswith(folder))
        )
    }
    for path in set(store.files.under(folder)) - listed:
        if posixpath.dirname(path) in own_folders:
            store.files.remove(path)
