"""Models and their versions. A version never changes."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NotRequired, cast

from sqlalchemy import Connection, RowMapping, Select, exists, select
from typing_extensions import TypedDict

from gridseer.db.database import Database
from gridseer.db.paging import FIRST_PAGE, Page, Paging, read_page
from gridseer.db.schema import aliases, models, versions
from gridseer.errors import Conflict, NotFound
from gridseer.storage.store import Store
from gridseer.training import Summary, Task


class Provenance(TypedDict):
    """What it takes to train the same version again."""

    gridseer_version: str
    options: dict[str, Any]
    dataset: str | None
    rows: int
    data_sha256: str
    inherited_inputs: NotRequired[list[str]]  # those of the earlier version, which a retraining kept to


class NewVersion(TypedDict):
    path: str
    sha256: str
    summary: Summary
    provenance: Provenance
    record: dict[str, Any]


class VersionRecord(TypedDict):
    """One version: `summary` is what callers depend on, and `record` has its selection, search and scores."""

    model: str
    task: Task
    version: int
    created_at: datetime
    job: str
    sha256: str
    summary: Summary
    provenance: Provenance
    record: dict[str, Any]


class VersionBrief(TypedDict):
    version: int
    created_at: datetime
    summary: Summary


class ModelInfo(TypedDict):
    """A model's versions, oldest first, and the version that each alias holds."""

    name: str
    task: Task
    versions: list[int]
    aliases: dict[str, int]


def check_task(connection: Connection, name: str, task: Task) -> None:
    taken_by = connection.scalar(select(models.c.task).where(models.c.name == name))
    if taken_by not in (None, task):
        raise Conflict(f"Field 'model': '{name}' is the name of a {taken_by} model. Choose another.", "wrong_task")


def add_version(connection: Connection, name: str, task: Task, job_id: str, new: NewVersion) -> int:
    """Give the version the next number, within `Database.changing`."""
    check_task(connection, name, task)
    counted = models.update().where(models.c.name == name).values(last_version=models.c.last_version + 1)
    number: int | None = connection.scalar(counted.returning(models.c.last_version))
    if number is None:
        number = 1
        connection.execute(models.insert().values(name=name, task=task, last_version=number))
    connection.execute(versions.insert().values(model=name, version=number, job=job_id, **new))
    return number


_MODELS_IN_USE = select(models).where(exists().where(versions.c.model == models.c.name)).order_by(models.c.name)


def _describe(db: Database, model: RowMapping) -> ModelInfo:
    numbers = db.all(select(versions.c.version).where(versions.c.model == model["name"]).order_by(versions.c.version))
    held = db.all(select(aliases).where(aliases.c.model == model["name"]).order_by(aliases.c.alias))
    return ModelInfo(
        name=model["name"],
        task=model["task"],
        versions=[row["version"] for row in numbers],
        aliases={row["alias"]: row["version"] for row in held},
    )


def list_models(db: Database, paging: Paging = FIRST_PAGE) -> Page[ModelInfo]:
    return read_page(db, _MODELS_IN_USE, paging, lambda model: _describe(db, model))


def get_model(db: Database, name: str) -> ModelInfo:
    model = db.first(_MODELS_IN_USE.where(models.c.name == name))
    if model is None:
        raise NotFound(f"There is no model named '{name}'. Train it, or check the list of models.", "unknown_model")
    return _describe(db, model)


def list_versions(db: Database, name: str, paging: Paging = FIRST_PAGE) -> Page[VersionBrief]:
    get_model(db, name)
    query = select(*versions.c["version", "created_at", "summary"]).where(versions.c.model == name)
    return read_page(db, query.order_by(versions.c.version.desc()), paging)


def _find(db: Database, name: str, version: int | str, query: Select[*tuple[Any, ...]]) -> RowMapping:
    held = select(aliases.c.version).where(aliases.c.model == name, aliases.c.alias == str(version))
    number = version if isinstance(version, int) else held.scalar_subquery()
    if found := db.first(query.where(versions.c.model == name, versions.c.version == number)):
        return found
    model = get_model(db, name)
    known = ", ".join(map(str, [*model["aliases"], *model["versions"][-10:]]))
    raise NotFound(f"Model '{name}' has no version '{version}'. Choose one of: {known}.", "unknown_version")


def locate(db: Database, name: str, version: int | str) -> RowMapping:
    """Return the number, path and checksum of the version that a number or an alias means."""
    return _find(db, name, version, select(*versions.c["model", "version", "path", "sha256"]))


def get_version(db: Database, name: str, version: int | str) -> VersionRecord:
    columns = [column for column in versions.c if column.name != "path"]
    return cast(VersionRecord, dict(_find(db, name, version, select(models.c.task, *columns).join(models))))


def read_artifact(store: Store, located: RowMapping | Mapping[str, Any]) -> bytes:
    what = f"model '{located['model']}', version {located['version']},"
    return store.files.read_checked(located["path"], located["sha256"], what)


def delete_version(store: Store, name: str, version: int | str) -> None:
    located = locate(store.db, name, version)
    number = located["version"]
    with store.db.changing() as connection:
        holder = connection.scalar(select(aliases.c.alias).where(aliases.c.model == name, aliases.c.version == number))
        if holder:
            raise Conflict(
                f"Version {number} of '{name}' holds the alias '{holder}'. Move or delete the alias first.",
                "version_in_use",
            )
        connection.execute(versions.delete().where(versions.c.model == name, versions.c.version == number))
    store.files.remove(located["path"])
