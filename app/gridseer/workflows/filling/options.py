"""The fields of a file fill, flat so that they can be a form or a command line."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator
from pydantic.json_schema import SkipJsonSchema

from gridseer.gaps.facts import ChannelFacts
from gridseer.gaps.options import FillOptions
from gridseer.gaps.tariff import Tariff
from gridseer.tables.meters.options import MeterFileOptions
from gridseer.timeline.periods import Moment, Period

MAX_TARIFF_CHARACTERS, MOST_TARIFF_BRACKETS = 20_000, 200


def _from_json_text(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    if len(given) > MAX_TARIFF_CHARACTERS or given.count("[") + given.count("{") > MOST_TARIFF_BRACKETS:
        raise ValueError("That is too long for a tariff. Give its bands alone.")
    try:
        return json.loads(given)
    except json.JSONDecodeError as error:
        raise ValueError(f"It is not JSON: {error}.") from error


TariffText = Annotated[Tariff, BeforeValidator(_from_json_text), WithJsonSchema({"type": "string"})]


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
    tariff: TariffText | None = Field(
        default=None,
        description='Bands to total, as JSON: `{"bands": [{"name": "night", "start": "23:00", "end": "07:00"}]}`.',
    )
    known_facts: SkipJsonSchema[list[ChannelFacts]] = Field(default=[])  # from a second file

    def with_facts(self, facts: list[ChannelFacts]) -> Self:
        return self.model_copy(update={"known_facts": facts})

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
