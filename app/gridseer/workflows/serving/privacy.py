"""Past projects are rows of a dataset, so only a key that may read datasets sees any of them."""

from collections.abc import Iterable

from gridseer.access.keys import Caller, Scope
from gridseer.findings import Finding
from gridseer.project_cost.answers import CostEstimate
from gridseer.registry.versions import VersionRecord


def withhold_similar(estimates: Iterable[CostEstimate], caller: Caller) -> list[Finding]:
    """Empty each estimate's `similar` unless the caller may see it, and say so."""
    if caller.may(Scope.TRAIN):
        return []
    for estimate in estimates:
        estimate["similar"] = []
    message = f"Similar past projects are left out. They need a key with the scope '{Scope.TRAIN}'."
    return [Finding(code="similar_withheld", message=message)]


def as_seen_by(caller: Caller, version: VersionRecord) -> VersionRecord:
    """Return the version, less the parts of a cost record that list single projects unless the caller may see them."""
    if caller.may(Scope.TRAIN) or version["task"] != "project-cost":
        return version
    record = version["record"]
    withheld = {
        "held_out": None,
        "residuals": None,
        "chosen_features": [],
        "box_plots": [],
        "support_vectors": record["support_vectors"] | {"vectors": []},
    }
    return {**version, "record": record | withheld}
