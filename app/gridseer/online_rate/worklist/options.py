"""What a caller can set for a work list."""

from pydantic import Field

from gridseer.online_rate.options import MAX_HORIZON_DAYS
from gridseer.training import Options

MAX_VISITS = 1_000_000


class WorklistOptions(Options):
    days: int = Field(default=7, ge=1, le=MAX_HORIZON_DAYS, description="How many days ahead a loss is counted.")
    visits: int | None = Field(
        default=None,
        ge=1,
        le=MAX_VISITS,
        description="How many visits the crews can make today. The list is cut to those, and an incident is one visit.",
    )
