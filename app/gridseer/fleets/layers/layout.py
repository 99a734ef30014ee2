"""Which file a row goes to: by layer, by a hash of its meter, and by month."""

import zlib
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from typing import Literal

from typing_extensions import TypedDict

from gridseer.timeline.units import DAY_SECONDS, day_number

Layer = Literal[
    "received",  # each delivery's readings
    "dials",  # register reads that anchor intervals
    "published",  # each step that a run added or changed
    "changes",  # the steps whose value or status a run changed, with what they were before
    "held",  # the steps that began or ceased to hold a bill
    "series",  # where each series starts, and from where it is still open
    "missed",  # each meter's incomplete days
]
MONTHLY_LAYERS: tuple[Layer, ...] = ("received", "dials", "published", "changes")

SLOTS = 2**16
# A worker holds two such parts in memory with their history, and each takes far longer than queueing it.
PART_STEPS_A_DAY = 50_000
FEWEST_STEPS_A_METER = 24  # what a meter costs, however seldom it is read
NEVER = 2**62

Slots = tuple[int, int]
ALL_SLOTS: Slots = (0, SLOTS)


class StoredFile(TypedDict):
    """A file, and the range of its rows' slots, instants and numbers. Only `end_slot` lies outside its range."""

    layer: Layer
    path: str
    sha256: str
    rows: int
    first_slot: int
    end_slot: int
    first_instant: int
    last_instant: int
    first_number: int
    last_number: int


@dataclass(frozen=True)
class Selection:
    slots: Slots = ALL_SLOTS
    start: int = -NEVER
    end: int = NEVER
    first_number: int = 0
    last_number: int = NEVER
    meters: Collection[str] | None = None

    def reaches(self, file: StoredFile) -> bool:
        return (
            file["first_slot"] < self.slots[1]
            and file["end_slot"] > self.slots[0]
            and file["first_instant"] < self.end
            and file["last_instant"] >= self.start
            and file["first_number"] <= self.last_number
            and file["last_number"] >= self.first_number
        )


def slot_of(meter_id: str) -> int:
    return zlib.crc32(meter_id.encode()) % SLOTS


def slots_of(meter_ids: Collection[str]) -> Slots:
    slots = [slot_of(meter_id) for meter_id in meter_ids]
    return min(slots, default=0), max(slots, default=-1) + 1


def parts_for(meters: int, steps_a_day: int) -> list[Slots]:
    """Halve the slots until each part is small enough, so that a growing fleet's parts lie within its earlier ones."""
    count = 1
    while meters * max(steps_a_day, FEWEST_STEPS_A_METER) > count * PART_STEPS_A_DAY and count < SLOTS:
        count *= 2
    return [(SLOTS * part // count, SLOTS * (part + 1) // count) for part in range(count)]


def plain_midnight(day: date) -> int:
    return day_number(day) * DAY_SECONDS


def fleet_folder(folder_id: str) -> str:
    return f"fleets/{folder_id}"


def written_by(folder_id: str, job_id: str) -> str:
    """Return the folder of one job's files, so that what it wrote and never published can be found."""
    return f"{fleet_folder(folder_id)}/{job_id}"
