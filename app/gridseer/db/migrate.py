"""Bring a database up to this release's tables."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from dbos import DBOS
from sqlalchemy import text
from sqlalchemy.exc import OperationalError

from gridseer.db.database import Database
from gridseer.errors import Unavailable


def migrate(db: Database) -> None:
    patient = Database(db.url, patient=True)
    try:
        migrate_own_tables(patient)
    except OperationalError as error:
        raise Unavailable(f"Can't open the database: {error.orig}") from error
    finally:
        patient.engine.dispose()
    DBOS.migrate(db.url)


def migrate_own_tables(db: Database) -> None:
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
    with db.engine.begin() as connection:
        # Machines that start together take turns.
        lock = "BEGIN IMMEDIATE" if db.is_sqlite else "SELECT pg_advisory_xact_lock(hashtext('gridseer'))"
        connection.execute(text(lock))
        config.attributes["connection"] = connection
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise Unavailable(f"A newer gridseer wrote this database ({error}). Upgrade this one.") from error
