"""What the service noticed in the data, or did to it."""

from typing import NotRequired

from typing_extensions import TypedDict

# The metrics count answers that carry this code.
OUTSIDE_TRAINING_RANGE = "outside_training_range"
# A version with this code is never announced as a success.
CANNOT_PREDICT = "cannot_predict"


class Finding(TypedDict):
    """Something noticed in the data or done to it. `row` counts from 1; `at` is an ISO 8601 date or time.

    `fields` are the request fields that would change the outcome.
    """

    code: str
    message: str
    column: NotRequired[str]
    row: NotRequired[int]
    at: NotRequired[str]
    fields: NotRequired[list[str]]
    expected: NotRequired[float]  # of a suspect cost, what it should be near
    factor: NotRequired[float]  # and what it seems to have been multiplied by
