"""Read a roster, or a log of missed days, from a file."""

from typing import IO, TypeVar

from pydantic import ValidationError

from gridseer.columns.cells import column_key, to_category
from gridseer.columns.options import ReadOptions
from gridseer.errors import GridseerError, InvalidInput, TooLarge
from gridseer.online_rate.daily.cells import read_days
from gridseer.online_rate.tabulation.options import MAX_MISSED_ROWS, MAX_ROSTER_ENTRIES, MissedDay, RosterEntry
from gridseer.tables.formats import open_grid
from gridseer.tables.read import read_table

Entry = TypeVar("Entry", RosterEntry, MissedDay)

OTHER_NAMES = {"district": "group"}
DAY_FIELDS = ("date", "installed", "removed")
HEADER_WITHIN_ROWS = 20


def read_roster(source: IO[bytes], day_first: bool | None) -> list[RosterEntry]:
    return _read_entries(source, ReadOptions(day_first=day_first), RosterEntry, "roster", MAX_ROSTER_ENTRIES)


def read_missed(source: IO[bytes], options: ReadOptions) -> list[MissedDay]:
    return _read_entries(source, options, MissedDay, "file", MAX_MISSED_ROWS)


def is_missed_log(source: IO[bytes], options: ReadOptions) -> bool:
    """Whether a file has a log's header. Read as a meter export, its `completeness` would pass for readings."""
    if source.read(len(b"\xef\xbb\xbf<")).lstrip(b"\xef\xbb\xbf").startswith(b"<"):
        return False
    with open_grid(source, options) as grid:
        first_rows: list[list[object]] = next(
            (batch.head(HEADER_WITHIN_ROWS).to_numpy().tolist() for batch in grid.batches), []
        )
    headers = ({_field_name(str(cell)) for cell in row} - {""} for row in first_rows)
    return any(names == {"meter_id", "date"} or names >= {"date", "completeness"} for names in headers)


def _field_name(column: str) -> str:
    return OTHER_NAMES.get(column_key(column), column_key(column))


def _read_entries(source: IO[bytes], options: ReadOptions, model: type[Entry], field: str, limit: int) -> list[Entry]:
    try:
        table = read_table(source, options.model_copy(update={"text_columns": ["meter_id"]}))
    except GridseerError as error:
        if error.fields == ["text_columns"]:
            raise InvalidInput(f"`{field}` has no column meter_id. Add it.", "unknown_column", [field]) from None
        raise (error if field == "file" else error.about(f"`{field}`")) from None
    if len(table.frame) > limit:
        raise TooLarge(f"`{field}` has more than {limit:,} rows. Send a part of the fleet.", fields=[field])
    fields = {name: _field_name(name) for name in table.frame.columns}
    for name, key in fields.items():
        if key not in model.model_fields or list(fields.values()).count(key) > 1:
            raise InvalidInput(
                f"`{field}` has the column {name!r}. Its columns may be {', '.join(model.model_fields)}, once each.",
                "unknown_column",
                fields=[field],
            )
    for name, key in fields.items():
        if key in DAY_FIELDS and table.frame[name].dtype.kind == "f" and table.frame[name].notna().any():
            table.frame[name] = read_days(table, name).astype("datetime64[s]")  # a spreadsheet's day numbers
    entries = []
    for number, row in enumerate(table.to_rows(), 1):
        cells = {key: to_category(row[name]) for name, key in fields.items()}
        try:
            entries.append(model.model_validate({key: cell for key, cell in cells.items() if cell is not None}))
        except ValidationError as error:
            fault = error.errors()[0]
            place = "".join(f", column {name!r}" for name in fault["loc"])
            raise InvalidInput(f"`{field}`, row {number}{place}: {fault['msg']}", "bad_cell", fields=[field]) from None
    return entries
