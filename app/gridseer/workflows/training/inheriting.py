"""What a cost training takes over from the model of the same name."""

from typing import Any

from gridseer.columns.cells import column_key
from gridseer.columns.table import Table
from gridseer.db.database import Database
from gridseer.errors import NotFound
from gridseer.project_cost.options import CostOptions
from gridseer.registry import versions
from gridseer.registry.names import PRODUCTION
from gridseer.registry.versions import VersionRecord

COLUMN_FIELDS = ("target", "year_column")
COLUMN_LIST_FIELDS = ("features", "exclude", "increasing", "decreasing")
# These speak of one training, and say nothing of the next.
NEVER_INHERITED = ("keep_suspect_costs", "keep_suspect_rows", "keep_totals", "inherit")


def version_in_use(db: Database, name: str) -> VersionRecord | None:
    """Return the version that holds production, or else the latest."""
    try:
        model = versions.get_model(db, name)
        return versions.get_version(db, name, model["aliases"].get(PRODUCTION, model["versions"][-1]))
    except NotFound:
        return None


def inherited_options(earlier: VersionRecord, given: CostOptions, table: Table) -> dict[str, Any]:
    """Return the earlier options that the caller didn't send, less any column that is gone or has a new role."""
    present = set(map(column_key, table.frame.columns))
    options = {
        name: value
        for name, value in earlier["provenance"]["options"].items()
        if name not in {*given.model_fields_set, *NEVER_INHERITED} and value != getattr(given, name, value)
    }
    for name in options.keys() & COLUMN_FIELDS:
        if column_key(options[name]) not in present:
            del options[name]
    usable = present - set(map(column_key, [options.get("target", given.target), *given.exclude]))
    wanted = set(map(column_key, [*given.increasing, *given.decreasing]))
    for name in options.keys() & COLUMN_LIST_FIELDS:
        allowed = usable - wanted
        if name == "exclude":
            allowed -= set(map(column_key, given.features or []))
        elif name == "features":
            allowed = usable
        elif given.features:
            allowed &= set(map(column_key, given.features))
        options[name] = [column for column in options[name] if column_key(column) in allowed]
    return {name: value for name, value in options.items() if value != []}
