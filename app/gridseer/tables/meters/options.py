"""The fields that say what a meter file's columns and marks mean."""

from typing import Annotated, Literal

from pydantic import Field

from gridseer.columns.options import ColumnName, ReadOptions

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
    value_columns: list[ColumnName] = Field(default=[], max_length=2000, description="The columns of readings to take.")
    stamps: Literal["start", "end"] | None = Field(
        default=None, description="Whether the file's times start or end their interval. The result's always start it."
    )
    zero_marks: Marks = Field(default=[], description="Marks that mean no consumption: a blank beside one is zero.")
    missing_marks: Marks = Field(
        default=[], description="Marks, or values such as -999, that mean a reading is missing."
    )
    estimated_marks: Marks = Field(default=[], description="Marks of readings that the source estimated.")
    suspect_marks: Marks = Field(default=[], description="Marks of readings that the source distrusts.")


DEFAULT_METER_OPTIONS = MeterFileOptions()
