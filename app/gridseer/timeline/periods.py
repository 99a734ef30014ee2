"""Zones, days, moments and periods as a caller gives them."""

from datetime import date, datetime, time
from functools import cache
from typing import Annotated, Self
from zoneinfo import available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, WithJsonSchema, model_validator

from gridseer.timeline.units import in_supported_years
from gridseer.training import Options

_zone_names = cache(available_timezones)


def _known_zone(name: str) -> str:
    if name not in _zone_names():
        raise ValueError(f"{name!r} is not a time zone. Use an IANA name such as Europe/London or Asia/Shanghai.")
    return name


def _midnight_as_zero(text: object) -> object:
    return "00:00" if text in ("24:00", "24:00:00") else text


# The schema's own `time` format would demand a UTC offset.
WallTime = Annotated[
    time, BeforeValidator(_midnight_as_zero), WithJsonSchema({"type": "string", "format": "time-local"})
]
Zone = Annotated[str, StringConstraints(max_length=64), AfterValidator(_known_zone)]
CalendarDay = Annotated[date, AfterValidator(in_supported_years)]
Moment = Annotated[datetime, AfterValidator(in_supported_years)]


class Period(Options):
    """A stretch of time. Without UTC offsets it is on the meter's own clock; a date alone means its midnight."""

    start: Moment = Field(description="The first moment of the answer.")
    end: Moment = Field(description="Intervals that start before this are given; a register's reading at it is too.")

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if (self.start.tzinfo is None) != (self.end.tzinfo is None):
            raise ValueError("Give both `start` and `end` a UTC offset, or neither.")
        if self.end <= self.start:
            raise ValueError("`end` must be after `start`. For one whole day, `end` is the next day.")
        return self
