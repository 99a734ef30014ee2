"""What the caller knows about a meter. A fact beats anything inferred from the readings."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Self

from pydantic import ConfigDict, Field, model_validator

from gridseer.errors import InvalidInput
from gridseer.gaps.options import MeterId
from gridseer.readings import Kind
from gridseer.timeline.periods import Moment
from gridseer.training import Options

MAX_ENTRIES = 1000  # of each kind, for one meter
MAX_MULTIPLIER = 1e9


class FactSpan(Options):
    """Without UTC offsets it is on the meter's own clock; a date alone means its midnight."""

    start: Moment = Field(description="When it began.")
    end: Moment | None = Field(default=None, description="When it ended. Leave it out if it goes on.")

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if self.end is not None and (
            (self.start.tzinfo is None) != (self.end.tzinfo is None) or self.end <= self.start
        ):
            raise ValueError("Give an `end` after `start`, both with a UTC offset or both without.")
        return self


class Multiplier(Options):
    start: Moment | None = Field(default=None, description="From when it applies. Before the first one, 1 does.")
    value: float = Field(
        ge=-MAX_MULTIPLIER,
        le=MAX_MULTIPLIER,
        description="What the values as sent must be multiplied by: 0.001 for a spell in Wh, −1 for reversed wiring.",
    )

    @model_validator(mode="after")
    def _keeps_the_readings(self) -> Self:
        if abs(self.value) < 1 / MAX_MULTIPLIER:
            raise ValueError("A multiplier of 0 would erase the readings. Give 1 to leave them as they are.")
        return self


class Exchange(Options):
    at: Moment = Field(description="When the meter was replaced.")
    closing: float = Field(ge=0, le=1e15, description="The old dial's last read.")
    opening: float = Field(ge=0, le=1e15, description="The new dial's first read.")


class MeterFacts(Options):
    """What you know about a meter."""

    model_config = ConfigDict(frozen=True)

    multipliers: list[Multiplier] = Field(
        default=[],
        max_length=MAX_ENTRIES,
        description="Each applies until the next. Intervals come back multiplied; of a register, `consumption` does.",
    )
    dial_digits: int | None = Field(default=None, ge=1, le=15, description="The dial's digits before the point.")
    max_power: float | None = Field(
        default=None, gt=0, description="The most that the supply can carry, after any multiplier: in kW for kWh."
    )
    exchanges: list[Exchange] = Field(
        default=[], max_length=MAX_ENTRIES, description="Changes of meter. Consumption counts on across each."
    )
    power_cuts: list[FactSpan] = Field(
        default=[], max_length=MAX_ENTRIES, description="Zeros in one are real, and its gaps get no energy."
    )
    vacancies: list[FactSpan] = Field(
        default=[], max_length=MAX_ENTRIES, description="Low readings in one are real, and set the level of its gaps."
    )
    accepted: list[FactSpan] = Field(
        default=[], max_length=MAX_ENTRIES, description="Readings that you have checked: never replaced or doubted."
    )

    def checked_for(self, kind: Kind) -> Self:
        if kind == "register" and any(multiplier.value < 0 for multiplier in self.multipliers):
            raise InvalidInput("A register's multiplier must be above 0. Correct it.", "bad_fact", ["facts"])
        return self


class ChannelFacts(MeterFacts):
    meter_id: MeterId = Field(description="The meter that they concern.")
    channel: str = Field(default="", max_length=200, description="One of its channels. Without it, all of them.")


NO_FACTS = MeterFacts()


class FactsByMeter:
    def __init__(self, entries: Iterable[ChannelFacts]) -> None:
        self._entries: defaultdict[str, list[ChannelFacts]] = defaultdict(list)
        for entry in entries:
            self._entries[entry.meter_id].append(entry)

    def of(self, meter_id: str, channel: str) -> MeterFacts:
        """Join the facts about a meter with those about its channel, whose single values win."""
        entries = [entry for entry in self._entries.get(meter_id, ()) if entry.channel in ("", channel)]
        facts = NO_FACTS
        for entry in sorted(entries, key=lambda entry: entry.channel):
            stated = {name: value for name, value in entry if name in MeterFacts.model_fields and value}
            lists = {name: getattr(facts, name) + value for name, value in stated.items() if isinstance(value, list)}
            facts = facts.model_copy(update=stated | lists)
        return facts
