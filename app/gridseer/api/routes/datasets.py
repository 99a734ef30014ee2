"""Routes for uploaded tables."""

from typing import Annotated

from fastapi import File, Query, Response
from typing_extensions import TypedDict

from gridseer.access.keys import Scope
from gridseer.api.answering import TableUpload
from gridseer.api.routing import Admin, PagingDep, ServicesDep, heavy, in_path, json_answer, make_router
from gridseer.columns.table import Cell, Table
from gridseer.db.paging import Page
from gridseer.registry import datasets
from gridseer.registry.datasets import Dataset
from gridseer.registry.names import Name
from gridseer.tables.read import read_table

DatasetId = Annotated[Name, in_path("The dataset's id.", "demo-projects")]

router = make_router("Datasets", Scope.TRAIN)


class DatasetRows(TypedDict):
    rows: list[dict[str, Cell]]


@router.post("/v1/datasets", status_code=201)
def upload_dataset(upload: Annotated[TableUpload, File()], services: ServicesDep, response: Response) -> Dataset:
    """Store a table to train on. The answer says how each column was understood."""
    dataset = datasets.add_dataset(services.store, read_table(upload.file.file, upload), upload.file.filename or "")
    response.headers["Location"] = f"/v1/datasets/{dataset['id']}"
    return dataset


@router.get("/v1/datasets")
def list_datasets(paging: PagingDep, services: ServicesDep) -> Page[Dataset]:
    """List datasets, newest first."""
    return datasets.list_datasets(services.db, paging)


@router.get("/v1/datasets/{id}")
def get_dataset(id: DatasetId, services: ServicesDep) -> Dataset:
    """Get a dataset's columns and findings."""
    return datasets.get_dataset(services.db, id)


@router.get("/v1/datasets/{id}/rows", response_model=DatasetRows)
@heavy
def get_dataset_rows(
    id: DatasetId,
    services: ServicesDep,
    offset: Annotated[int, Query(ge=0, lt=2**31, description="How many rows to skip.")] = 0,
    limit: Annotated[int | None, Query(ge=1, lt=2**31, description="The most rows to return; all by default.")] = None,
) -> Response:
    """Get a dataset's rows as they were understood."""
    frame = datasets.read_dataset(services.store, id).frame
    return json_answer(DatasetRows(rows=Table(frame.iloc[offset:].iloc[:limit]).to_rows()))


@router.delete("/v1/datasets/{id}", status_code=204)
def delete_dataset(
    id: Annotated[Name, in_path("The dataset's id.", "demo-spare")], _caller: Admin, services: ServicesDep
) -> None:
    """Delete a dataset. Versions trained on it stay."""
    datasets.delete_dataset(services.store, id)
