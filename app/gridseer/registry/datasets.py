"""Uploaded tables, kept as they were understood."""

import uuid
from datetime import datetime
from typing import cast

from sqlalchemy import RowMapping, select
from typing_extensions import TypedDict

from gridseer.columns.table import ColumnSummary, Table
from gridseer.db.database import Database
from gridseer.db.paging import FIRST_PAGE, Page, Paging, read_page
from gridseer.db.schema import datasets
from gridseer.errors import NotFound
from gridseer.findings import Finding
from gridseer.storage.parquet import dump_table, open_table
from gridseer.storage.store import Store

MAX_NAME_LENGTH = 200


class Dataset(TypedDict):
    """A stored table. `name` is that of the uploaded file, and `findings` say how it was read."""

    id: str
    name: str
    created_at: datetime
    rows: int
    columns: list[ColumnSummary]
    findings: list[Finding]


def _as_dataset(row: RowMapping) -> Dataset:
    return cast(Dataset, {"id": row["id"], "created_at": row["created_at"], **row["description"]})


def _row(db: Database, dataset_id: str) -> RowMapping:
    row = db.first(select(datasets).where(datasets.c.id == dataset_id))
    if row is None:
        raise NotFound(
            f"There is no dataset '{dataset_id}'. It may have been deleted: upload the table again.", "unknown_dataset"
        )
    return row


def add_dataset(store: Store, table: Table, name: str, dataset_id: str | None = None) -> Dataset:
    dataset_id = dataset_id or uuid.uuid4().hex
    path = f"datasets/{dataset_id}.parquet"
    sha256 = store.files.put_bytes(path, dump_table(table))
    description = {
        "name": name[:MAX_NAME_LENGTH],
        "rows": len(table.frame),
        "columns": table.describe(),
        "findings": table.findings,
    }
    store.db.write(datasets.insert().values(id=dataset_id, path=path, sha256=sha256, description=description))
    return get_dataset(store.db, dataset_id)


def get_dataset(db: Database, dataset_id: str) -> Dataset:
    return _as_dataset(_row(db, dataset_id))


def list_datasets(db: Database, paging: Paging = FIRST_PAGE) -> Page[Dataset]:
    return read_page(db, select(datasets).order_by(datasets.c.created_at.desc(), datasets.c.id), paging, _as_dataset)


def read_dataset(store: Store, dataset_id: str) -> Table:
    row = _row(store.db, dataset_id)
    return open_table(store.files.read_checked(row["path"], row["sha256"], f"dataset '{dataset_id}'"))


def delete_dataset(store: Store, dataset_id: str) -> None:
    row = _row(store.db, dataset_id)
    store.db.write(datasets.delete().where(datasets.c.id == dataset_id))
    store.files.remove(row["path"])
