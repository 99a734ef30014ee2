"""What a caller can set when training a cost model, estimating with it or judging costs by it."""

from typing import Annotated

from pydantic import Field, StringConstraints, field_validator

from gridseer.training import Options, TrainingOptions

ColumnName = Annotated[str, StringConstraints(min_length=1, max_length=500)]
Year = Annotated[int, Field(ge=1, le=9999)]
YearText = Annotated[str, StringConstraints(pattern=r"^[1-9][0-9]{0,3}$")]
IndexValue = Annotated[float, Field(ge=1e-9, le=1e12)]

PER_CENT = 100


class CostOptions(TrainingOptions):
    target: ColumnName = Field(default="cost", description="The column that holds each project's cost.")
    unit: str | None = Field(
        default=None,
        min_length=1,
        max_length=60,
        description="The cost's unit, such as `million EUR`. Estimates repeat it.",
    )
    year_column: ColumnName | None = Field(
        default=None,
        description="The column with the year or date of each cost. By default one is looked for by its name.",
    )
    price_index: dict[YearText, IndexValue] | None = Field(
        default=None,
        min_length=1,
        max_length=500,
        description="A price index by year, to train in constant money. Years between those given are interpolated.",
    )
    escalation_rate: float | None = Field(
        default=None,
        ge=-0.5,
        le=0.99,
        description="The yearly rise in prices as a fraction (0.03 is 3 %), to train in constant money. "
        "With `price_index`, it covers the years beyond the index.",
    )
    price_year: Year | None = Field(
        default=None,
        description="The year in whose money the model answers unless asked for another; by default the latest "
        "project's. Without an index or a rate, it states that all costs are already in that year's money.",
    )
    eliminate: bool = Field(
        default=False,
        description="Run the bits forest's published elimination of weak clusters, as `classic` always does.",
    )

    @field_validator("escalation_rate", mode="before")
    @classmethod
    def _is_a_fraction(cls, rate: object) -> object:
        try:
            number = float(str(rate).removesuffix("%"))  # forms and the command line send text
        except ValueError:
            return rate
        if 1 <= number < PER_CENT:
            raise ValueError(f"The rate is a fraction. For {number:g} % a year, send {number / PER_CENT:g}.")
        return rate


class _AnswerOptions(Options):
    level: float = Field(
        default=0.8, ge=0.01, le=0.999, description="The share of outcomes that the bounds should hold."
    )
    explain: bool = Field(default=False, description="Add each estimate's drivers and the most similar past projects.")


class CostPredictOptions(_AnswerOptions):
    price_year: Year | None = Field(
        default=None, description="Answer in this year's money. By default, in the model's own."
    )
    total: bool = Field(default=False, description="Add the total of all the rows, with its own bounds.")


class CostAssessOptions(_AnswerOptions):
    price_year: Year | None = Field(
        default=None,
        description="The year whose money the costs are in. By default each row's own year, or else the model's.",
    )
