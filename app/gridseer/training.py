"""What every trainable job takes and gives, so that jobs and the registry need not know which one they hold."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NotRequired

from pydantic import BaseModel, ConfigDict, Field, model_validator
from typing_extensions import TypedDict

from gridseer.findings import Finding

Task = Literal["project-cost", "online-rate"]
Selector = Literal["rfe", "bits_forest", "none"]
Tuner = Literal["bayes", "de"]
Progress = Callable[[str, float], None]  # a stage's name, and the share of the whole job that is done
KeepTotals = Annotated[bool, Field(description="Keep the rows and districts that seem to add up others.")]

MAX_FIELDS = 200


class Options(BaseModel):
    """Settings from a caller. A misspelt field is refused, since ignoring it would change a number silently."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _has_few_fields(cls, sent: Any) -> Any:
        """Listing a million misspelt fields would take seconds and gigabytes."""
        if isinstance(sent, dict) and len(sent) > MAX_FIELDS:
            raise ValueError(
                f"it has {len(sent):,} fields, and the limit is {MAX_FIELDS}. See /docs for those it takes"
            )
        return sent


class TrainingOptions(Options):
    recipe: Literal["default", "classic"] = Field(
        "default", description="`default` is the most accurate; `classic` keeps the published steps."
    )
    selector: Selector | None = Field(None, description="How inputs are selected. Each job has its own default.")
    tuner: Tuner | None = Field(None, description="How the SVR is tuned. Each job has its own default.")
    features: list[str] | None = Field(None, max_length=2000, description="Use only these columns as inputs.")
    exclude: list[str] = Field([], max_length=2000, description="Never use these columns as inputs.")
    keep_totals: KeepTotals = False
    seed: int = Field(0, ge=0, lt=2**31, description="The same table, options and seed give the same model.")


class Estimate(TypedDict):
    """A figure with its bounds, in the target's own unit."""

    value: float
    lower: float
    upper: float


class Comparison(TypedDict):
    """A version and an earlier one, each scored on the same rows without having learned from them."""

    version: int  # the earlier one
    rows: int
    error: float
    earlier_error: float
    margin: float  # the standard error of their difference
    scale_ratio: float  # the targets over the earlier version's estimates, typically
    same_unit: bool


class VersionFacts(TypedDict):
    """What a caller depends on in a version; automatic promotion compares two of these."""

    inputs: list[str]  # the columns that a request must have
    features: list[str]  # the selected columns, most relevant first
    target: str
    target_median: float
    scale: str  # such as "fraction", "per cent", or a cost's unit and price year
    serves: list[str]  # what callers can ask for, such as each horizon or district; losing one harms them
    error: float  # held-out error in the job's own measure; lower is better
    error_margin: float  # its standard error
    metrics: dict[str, Any]
    findings: list[Finding]
    comparison: NotRequired[Comparison]


class Summary(VersionFacts):
    """A version's facts, and its verdict: a few plain sentences on how good it is, against what, and what to watch."""

    verdict: str


@dataclass(frozen=True)
class Trained:
    payload: dict[str, Any]  # NumPy arrays and builtins alone: all that serving needs
    summary: VersionFacts
    record: dict[str, Any]  # JSON: selection, search trace, scores, and the data behind each plot of the report
