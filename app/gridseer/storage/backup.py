"""A backup is a zip of an SQLite copy of the tables and of the files that they name, whatever the store is."""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from sqlalchemy import Connection, select

from gridseer.db import schema
from gridseer.db.database import Database
from gridseer.db.migrate import migrate_own_tables
from gridseer.errors import Conflict, InvalidInput, Unavailable
from gridseer.jobs.paths import input_path, result_path
from gridseer.jobs.records import OPEN
from gridseer.storage.files import check_sha256
from gridseer.storage.store import Store

TABLES_FILE = "tables.sqlite"
TABLES = [table for table in schema.metadata.sorted_tables if table not in (schema.revision, schema.workers)]


def _copy_tables(source: Connection, target: Connection) -> None:
    for table in TABLES:
        for rows in source.execute(select(table).execution_options(yield_per=50)).mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in rows])


def _open_copy(folder: str) -> Database:
    copy = Database(f"sqlite:///{folder}/{TABLES_FILE}")
    migrate_own_tables(copy)  # which also brings an older release's backup up to date
    return copy


def _checked_files(db: Database) -> Iterator[tuple[str, str]]:
    queries = [select(*table.c["path", "sha256"]) for table in (schema.datasets, schema.versions, schema.fleet_runs)]
    for query in (*queries, select(*schema.fleet_files.c["path", "sha256"]).filter_by(retired_at=None)):
        for row in db.all(query):
            yield row["path"], row["sha256"]


def _job_inputs(db: Database) -> list[str]:
    """Return where each open job's input is, if it has one."""
    return [input_path(job["id"]) for job in db.all(select(schema.jobs.c.id).where(schema.jobs.c.status.in_(OPEN)))]


def _job_results(db: Database) -> list[str]:
    filled = select(schema.jobs.c.id).filter_by(kind="impute", status="succeeded")
    return [result_path(job["id"]) for job in db.all(filled)]


def _write_archive(store: Store, archive: zipfile.ZipFile, folder: str) -> None:
    """Nothing is locked, so a file may go after the tables were copied. Then they are copied again."""
    missing_before: set[str] = set()
    while True:
        with tempfile.TemporaryDirectory(dir=folder) as attempt:
            copy = _open_copy(attempt)
            with store.db.snapshot() as source, copy.engine.begin() as target:
                _copy_tables(source, target)
            inputs = _job_inputs(copy)
            wanted = {**dict.fromkeys(inputs + _job_results(copy)), **dict(_checked_files(copy))}
            copy.engine.dispose()
            missing = _add_files(store, archive, wanted)
            if missing.keys() <= missing_before:
                if lost := missing.keys() - set(inputs):
                    raise missing[min(lost)]
                return archive.write(Path(attempt, TABLES_FILE), TABLES_FILE)
            missing_before |= missing.keys()


def _add_files(store: Store, archive: zipfile.ZipFile, checksums: dict[str, str | None]) -> dict[str, Unavailable]:
    """Add those that the archive lacks, and return the error of each one that the store lacks."""
    missing, archived = {}, set(archive.namelist())
    for path in (path for path in checksums if path not in archived):
        try:
            if sha256 := checksums[path]:
                archive.writestr(path, store.files.read_checked(path, sha256, f"'{path}'"))
            else:
                with store.files.open(path, f"'{path}'") as file, archive.open(path, "w", force_zip64=True) as member:
                    shutil.copyfileobj(file, member)
        except Unavailable as error:
            if error.code != "file_missing":
                raise
            missing[path] = error
    return missing


def back_up(store: Store, target: Path) -> None:
    """Write a backup while the service runs. The file appears only once it is whole."""
    if target.exists():
        raise Conflict(f"'{target}' exists. Name a new file.")
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        partial = Path(folder, "backup.zip")
        partial.touch(mode=0o600)
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            _write_archive(store, archive, folder)
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        partial.replace(target)


def _check_inside(path: str) -> str:
    if PurePosixPath(path).is_absolute() or ".." in PurePosixPath(path).parts:
        raise InvalidInput(f"The backup names a file outside the store: '{path}'.")
    return path


def restore(store: Store, source: Path) -> None:
    """Fill an empty store from a backup. The tables go in last, so a restore that breaks off can be run again."""
    if any(store.db.first(select(table).limit(1)) for table in TABLES):
        raise Conflict("This store is in use. Restore into an empty GRIDSEER_DATA_DIR or database.")
    try:
        with zipfile.ZipFile(source) as archive, tempfile.TemporaryDirectory() as folder:
            archive.extract(TABLES_FILE, folder)
            copy = _open_copy(folder)
            for path, sha256 in _checked_files(copy):
                content = archive.read(path)
                check_sha256(content, sha256, f"'{path}' in the backup")
                store.files.put_bytes(_check_inside(path), content)
            inputs = set(_job_inputs(copy)) & set(archive.namelist())
            for path in [*inputs, *_job_results(copy)]:
                with archive.open(path) as member:
                    store.files.put(_check_inside(path), member)
            with copy.engine.connect() as tables, store.db.changing() as target:
                _copy_tables(tables, target)
    except (zipfile.BadZipFile, KeyError) as error:
        raise InvalidInput(f"'{source}' is not a whole gridseer backup: {error}") from error
