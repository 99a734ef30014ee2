"""A table in a request: inline rows, or a stored dataset."""

from typing import Annotated, Any

from pydantic import Field, InstanceOf, WithJsonSchema

from gridseer.columns.options import DEFAULT_READ_OPTIONS, CellOptions
from gridseer.columns.table import Rows, Table
from gridseer.columns.typed import table_from_rows
from gridseer.errors import InvalidInput
from gridseer.registry.datasets import read_dataset
from gridseer.registry.names import Name
from gridseer.storage.store import Store
from gridseer.training import Options

MAX_ROWS = 100_000

# Cells are checked where their column's type is known, which gives a better message and saves copying each row.
_CELL_SCHEMA = {"anyOf": [{"type": kind} for kind in ("number", "string", "boolean", "null")]}
_Row = Annotated[InstanceOf[dict[str, Any]], WithJsonSchema({"type": "object", "additionalProperties": _CELL_SCHEMA})]
JsonRows = Annotated[list[_Row], Field(min_length=1, max_length=MAX_ROWS)]


class TableSource(Options):
    rows: JsonRows | None = Field(default=None, description="The table: one object a row, `null` for no value.")
    dataset: Name | None = Field(default=None, description="Instead of `rows`: the id of an uploaded dataset.")

    def as_table(self, store: Store, cells: CellOptions = DEFAULT_READ_OPTIONS) -> Table:
        self._check_one_given()
        return read_dataset(store, self.dataset) if self.dataset else table_from_rows(self.rows or [], cells)

    def as_rows(self, store: Store) -> Rows:
        self._check_one_given()
        return self.rows or self.as_table(store).to_rows()

    def _check_one_given(self) -> None:
        if (self.rows is None) == (self.dataset is None):
            raise InvalidInput("Send the table in field 'rows' or field 'dataset': one of them, not both.", "no_table")
