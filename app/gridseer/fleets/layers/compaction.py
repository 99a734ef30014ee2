"""Choose the small files to merge. Merged rows keep their numbers, so every run reads as before."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from gridseer.fleets.layers.layout import MONTHLY_LAYERS, StoredFile

FILES_WORTH_MERGING = 8
MOST_MERGED_ROWS = 1_500_000  # they are sorted in memory


def files_to_merge(files: Sequence[StoredFile], fewest: int = FILES_WORTH_MERGING) -> list[list[StoredFile]]:
    """Return groups of at least `fewest` files that share their layer, slots and month."""
    alike: defaultdict[Any, list[StoredFile]] = defaultdict(list)
    for file in sorted(files, key=lambda file: file["rows"]):
        month = _month(file["first_instant"]) if file["layer"] in MONTHLY_LAYERS else ""
        alike[file["layer"], file["first_slot"], file["end_slot"], month].append(file)
    groups: list[list[StoredFile]] = []
    for smallest_first in alike.values():
        groups.append([])
        rows = 0
        for file in smallest_first:
            rows += file["rows"]
            if rows > MOST_MERGED_ROWS:
                groups.append([])
                rows = file["rows"]
            groups[-1].append(file)
    return [group for group in groups if len(group) >= fewest]


def _month(instant: int) -> str:
    return f"{datetime.fromtimestamp(instant, UTC):%Y-%m}"
