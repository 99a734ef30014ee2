"""Read a roster from a file."""

from typing import BinaryIO

from pydantic import ValidationError

from gridseer.columns.cells import column_key, to_category
from gridseer.columns.options import ReadOptions
from gridseer.errors import InvalidInput, TooLarge
from gridseer.online_rate.tabulation.options import MAX_ROSTER_ENTRIES, RosterEntry
from gridseer.tables.read import read_table


def read_roster(source: BinaryIO, day_first: bool | None) -> list[RosterEntry]:
    table = read_table(source, ReadOptions(day_first=day_first, text_columns=["meter_id"]))
    if len(table.frame) > MAX_ROSTER_ENTRIES:
        raise TooLarge(
            f"`roster` has more than {MAX_ROSTER_ENTRIES:,} rows. Send a part of the fleet.", fields=["roster"]
        )
    fields = {name: key for name in table.frame.columns if (key := column_key(name)) in RosterEntry.model_fields}
    if unknown := [name for name in table.frame.columns if name not in fields]:
        raise InvalidInput(
            f"`roster` has the column {unknown[0]!r}. Delete it, or name it `group`, `installed` or `removed`.",
            "unknown_column",
            fields=["roster", "group", "installed", "removed"],
        )
    entries = []
    for number, row in enumerate(table.to_rows(), 1):
        try:
            entries.append(RosterEntry.model_validate({key: to_category(row[name]) for name, key in fields.items()}))
        except ValidationError as error:
            fault = error.errors()[0]
            place = "".join(f", column {name!r}" for name in fault["loc"])
            raise InvalidInput(
                f"`roster`, row {number}{place}: {fault['msg']}", "bad_cell", fields=["roster"]
            ) from None
    return entries
