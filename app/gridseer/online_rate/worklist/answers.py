"""What the work list answers."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from gridseer.findings import Finding


class OfflineMeter(TypedDict):
    """A meter that lacked readings yesterday, of which it sent the share `completeness`.

    `rank` is its visit's, which the meters of an `incident` share. `expected_days_lost` is the mean number of further
    days, up to `days`, until it comes back by itself, and `return_probability` the chance that it does in that time.
    Where its usual `daily_energy` is known, `energy_unmeasured` is what this outage has left unmeasured so far, and
    `expected_energy_lost` what the further days would add.
    """

    meter_id: str
    group: str | None
    rank: int
    incident: bool
    offline_since: str
    days_offline: int
    completeness: float
    expected_days_lost: float
    return_probability: float
    daily_energy: NotRequired[float]
    energy_unmeasured: NotRequired[float]
    expected_energy_lost: NotRequired[float]
    energy_unit: NotRequired[str]
    reason: str


class Incident(TypedDict):
    """More meters of a group than chance explains, which failed on one day. `expected_days_lost` is their sum."""

    rank: int
    group: str
    offline_since: str
    meter_ids: list[str]
    expected_days_lost: float
    reason: str


class WorklistRanking(TypedDict):
    """The rule that orders the list, and the meter-days that each rule saved when past `mornings` were replayed.

    With too short a log there are no mornings, and the rule is `longest_first`.
    """

    rule: Literal["expected_days_lost", "longest_first"]
    mornings: int
    visits_a_day: NotRequired[int]
    days_saved: NotRequired[int]
    days_saved_longest_first: NotRequired[int]
    note: str


class Worklist(TypedDict):
    """The meters that were offline on the day before `as_of`, most worth a visit first.

    `meters_offline` counts them all, also where `visits` cuts the list.
    """

    as_of: str
    days: int
    meters_offline: int
    meters: list[OfflineMeter]
    incidents: list[Incident]
    ranking: WorklistRanking
    findings: list[Finding]
