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

    increasing: list[ColumnName] = Field(
        default=[],
        max_length=100,
        description="Columns of which more never costs less. Lengths, capacities, voltages and areas are taken to be "
        "such by their names, unless the table clearly says otherwise.",
    )
    decreasing: list[ColumnName] = Field(
        default=[], max_length=100, description="Columns of which more never costs more."
    )
    spellings: dict[ColumnName, ColumnName] = Field(
        default={},
        max_length=2000,
        description="Categories that are one thing spelled two ways: each spelling, with the one to use in its place. "
        "The model takes either.",
    )
    keep_suspect_costs: bool = Field(
        default=False, description="Learn from the costs that look mistyped too, rather than set them aside."
    )
    keep_suspect_rows: list[Annotated[int, Field(ge=1, lt=2**31)]] = Field(
        default=[], max_length=2000, description="Learn from the suspect costs of these rows, counted from 1."
    )
    inherit: bool = Field(
        default=True,
        description="Under a name in use, take each option that isn't sent from the production version, and keep to "
        "its inputs unless `features` is sent.",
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


class _Bounds(Options):
    level: float = Field(
        default=0.8, ge=0.01, le=0.999, description="The share of outcomes that the bounds should hold."
    )


class _AnswerOptions(_Bounds):
    explain: bool = Field(default=False, description="Add each estimate's drivers and the most similar past projects.")


class CostPredictOptions(_AnswerOptions):
    price_year: Year | None = Field(
        default=None, description="Answer in this year's money. By default each row's own year, or else the model's."
    )
    per: ColumnName | None = Field(default=None, description="Add the cost per unit of this column, such as a length.")
    sensitivity: bool = Field(
        default=False, description="Add how each estimate moves as one input goes through its usual range."
    )
    total: bool = Field(
        default=False,
        description="Add the total of all the rows with its contingency, and each row's share of the risk.",
    )
    quantiles: list[Annotated[float, Field(ge=0.001, le=0.999)]] | None = Field(
        default=None,
        max_length=99,
        description="Add the total, at these chances of not being exceeded: 0.8 is P80. By default 0.5 and 0.8.",
    )
    group_by: ColumnName | None = Field(
        default=None, description="Add the total, and one for each value of this column, such as a region or a year."
    )
    shared_risk: float = Field(
        default=0.0,
        ge=0,
        le=0.99,
        description="Add the total, with a risk that all the projects share, such as one contractor. It is a "
        "fraction: with 0.1, that risk has one chance in ten of adding over 10 % to them all.",
    )

    @property
    def wants_total(self) -> bool:
        return bool(self.total or self.quantiles or self.group_by or self.shared_risk)


class CostAssessOptions(_AnswerOptions):
    price_year: Year | None = Field(
        default=None,
        description="The year whose money the costs are in. By default each row's own year, or else the model's.",
    )
    in_training: bool | None = Field(
        default=None,
        description="Whether the rows are projects that the model learned from, to be judged by the estimates made "
        "without them. By default, only a row with a past project's name and inputs is.",
    )


class CostCompareOptions(_Bounds):
    price_year: Year | None = Field(
        default=None,
        description="Compare in this year's money. By default the year that all rows have, or the model's.",
    )
    baseline: int | None = Field(
        default=None,
        ge=1,
        description="The row, from 1, that differences are taken from. By default the lowest estimate.",
    )
    shared_error: float = Field(
        default=0.0,
        ge=0,
        le=0.99,
        description="The least share of their errors' variance that the options have in common, as with one site or "
        "contractor. The model's own error, which like options share, is always allowed for.",
    )
