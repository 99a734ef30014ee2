"""The fields of a file fill, flat so that they can be a form or a command line."""

from typing import Literal, Self

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from gridseer.gaps.options import FillOptions
from gridseer.tables.meters.options import MeterFileOptions
from gridseer.timeline.periods import Moment, Period


class FileFillOptions(MeterFileOptions, FillOptions):
    """How to read a meter file and how to fill it."""

    period_start: Moment | None = Field(
        default=None, description="With `period_end`: answer for this period alone; other readings serve as history."
    )
    period_end: Moment | None = Field(default=None, description="The moment at which the period ends.")
    format: Literal["table", "nem12"] = Field(
        default="table",
        description="The result: a row for each step, or NEM12 in market time, with estimates flagged as substitutes.",
    )
    period: SkipJsonSchema[Period | None] = Field(default=None, exclude=True)  # made from the two fields above

    @model_validator(mode="after")
    def _check_format(self) -> Self:
        if self.format == "nem12" and self.kind == "register":
            raise ValueError("NEM12 holds intervals, so `format` can't be `nem12` where `kind` is `register`.")
        return self

    @model_validator(mode="after")
    def _join_period(self) -> Self:
        start, end = self.period_start, self.period_end
        if start is None and end is None:
            return self
        if start is None or end is None or (start.tzinfo is None) != (end.tzinfo is None) or end <= start:
            raise ValueError("Give `period_start` and a later `period_end`, both with a UTC offset or both without.")
        self.period = Period(start=start, end=end)
        return self
