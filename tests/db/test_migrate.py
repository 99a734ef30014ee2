import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from gridseer.db.database import Database
from gridseer.db.migrate import migrate_own_tables
from gridseer.db.schema import metadata
from gridseer.errors import Unavailable


@pytest.fixture
def db(tmp_path):
    database = Database(f"sqlite:///{tmp_path}/test.sqlite")
    migrate_own_tables(database)
    return database


def test_migrations_build_the_tables_that_the_code_uses(db):
    with db.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_newer_releases_database_is_refused(db):
    db.write(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Unavailable, match="newer gridseer"):
        migrate_own_tables(db)
