"""Aliases, and the record of who moved them."""

from datetime import datetime

from sqlalchemy import Connection, func, select
from typing_extensions import TypedDict

from gridseer.db.database import Database
from gridseer.db.paging import FIRST_PAGE, Page, Paging, read_page
from gridseer.db.schema import aliases, promotions, versions
from gridseer.registry.versions import get_model, locate, read_artifact
from gridseer.storage.store import Store
from gridseer.training import Summary


class Promotion(TypedDict):
    """One move of an alias. `by` is the key's name; `job` is set where a training did it."""

    at: datetime
    alias: str
    version: int | None
    previous_version: int | None
    by: str
    job: str | None


def summary_held(connection: Connection, name: str, alias: str) -> Summary | None:
    query = select(versions.c.summary).join(aliases).where(aliases.c.model == name, aliases.c.alias == alias)
    summary: Summary | None = connection.scalar(query)
    return summary


def move_alias(
    connection: Connection, name: str, alias: str, version: int | None, by: str, job_id: str | None = None
) -> None:
    """Point the alias at a version, or at nothing, within `Database.changing`."""
    removal = aliases.delete().where(aliases.c.model == name, aliases.c.alias == alias)
    previous = connection.scalar(removal.returning(aliases.c.version))
    if version is not None:
        connection.execute(aliases.insert().values(model=name, alias=alias, version=version))
    if version != previous:
        entry = {"model": name, "alias": alias, "version": version, "previous_version": previous, "by": by}
        last_id = connection.scalar(select(func.max(promotions.c.id))) or 0
        connection.execute(promotions.insert().values(id=last_id + 1, job=job_id, **entry))


def set_alias(store: Store, name: str, alias: str, version: int, by: str) -> None:
    # Callers must never be moved to a version that can't be opened.
    read_artifact(store, locate(store.db, name, version))
    with store.db.changing() as connection:
        locate(store.db, name, version)  # it may have been deleted before the lock was ours
        move_alias(connection, name, alias, version, by)


def delete_alias(db: Database, name: str, alias: str, by: str) -> None:
    get_model(db, name)
    with db.changing() as connection:
        move_alias(connection, name, alias, None, by)


def list_promotions(db: Database, name: str, paging: Paging = FIRST_PAGE) -> Page[Promotion]:
    query = select(*promotions.c[tuple(Promotion.__annotations__)]).where(promotions.c.model == name)
    page = read_page(db, query.order_by(promotions.c.id.desc()), paging)
    if not page["total"]:
        get_model(db, name)
    return page
