"""The fields that say what a meter file's columns and marks mean."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from gridseer.columns.options import ColumnName, ReadOptions
from gridseer.errors import InvalidInput
from gridseer.timeline.steps import Step


def _known_step(text: str) -> str:
    try:
        Step.parse(text)
    except InvalidInput:
        raise ValueError("Write a step from a minute to a year in ISO 8601, like PT15M, PT1H, P1D or P1M.") from None
    return text


StepText = Annotated[str, Field(max_length=32), AfterValidator(_known_step)]
Marks = Annotated[list[Annotated[str, Field(max_length=200)]], Field(max_length=200)]


class MeterFileOptions(ReadOptions):
    """Each is told from the content when left out. A refusal names the one that it needs."""

    layout: Literal["long", "meter_columns", "day_rows"] | None = Field(
        default=None,
        description="What several columns of readings are: channels of one meter (`long`), a meter each "
        "(`meter_columns`), or the intervals of a day, in order (`day_rows`).",
    )
    timestamp_column: ColumnName | None = Field(
        default=None, description="The column of dates, or of dates with times."
    )
    time_column: ColumnName | None = Field(
        default=None, description="The column of times of day, where it is separate."
    )
    meter_column: ColumnName | None = Field(default=None, description="The column that names the meter.")
    channel_column: ColumnName | None = Field(
        default=None, description="The column that names the channel, such as import."
    )
    status_column: ColumnName | None = Field(default=None, description="The column of the source's quality marks.")
    group_column: ColumnName | None = Field(default=None, description="The column that names each meter's district.")
    value_columns: list[ColumnName] = Field(default=[], max_length=2000, description="The columns of readings to take.")
    stamps: Literal["start", "end"] | None = Field(
        default=None, description="Whether the file's times start or end their interval. The result's always start it."
    )
    step: StepText | None = Field(
        default=None,
        description="The step of the result, such as PT15M, PT1H, P1D or P1M. Shorter readings are summed into it, "
        "and longer ones spread. The default is the shortest that each meter keeps to.",
    )
    measured_marks: Marks = Field(default=[], description="Marks of readings that are as good as any.")
    zero_marks: Marks = Field(default=[], description="Marks that mean no consumption: a blank beside one is zero.")
    missing_marks: Marks = Field(
        default=[], description="Marks, or values such as -999, that mean a reading is missing."
    )
    estimated_marks: Marks = Field(default=[], description="Marks of readings that the source estimated.")
    suspect_marks: Marks = Field(default=[], description="Marks of readings that the source distrusts.")


DEFAULT_METER_OPTIONS = MeterFileOptions()
