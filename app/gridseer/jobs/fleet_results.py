"""What the jobs of a stored fleet end with."""

from typing_extensions import TypedDict

from gridseer.findings import Finding


class DeliverySummary(TypedDict):
    """`findings` holds the first 100, and `finding_counts` counts all of them by code."""

    meters: int
    channels: list[str]
    readings: int
    finding_counts: dict[str, int]
    findings: list[Finding]


class DeliveryResult(DeliverySummary):
    """The delivery's number. If the file is a `duplicate`, nothing was added, and this is the earlier delivery."""

    delivery: int
    duplicate: bool


class RunSummary(TypedDict):
    """`statuses` counts the steps that the run published, and `changed` those that were published otherwise before.

    `examined` series went through the full validation, and `held` ones got a new step that holds their bill.
    """

    series: int
    examined: int
    held: int
    statuses: dict[str, int]
    changed: int
    online_rate: float | None
    findings: list[Finding]


class RunResult(RunSummary):
    run: int
    as_of: str


class RewriteResult(TypedDict):
    """How many files a compaction or an erasure replaced, and by how many."""

    files_replaced: int
    files_written: int
