"""Which published steps a run may change: those that something new concerns, and no others."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from gridseer.arrays import BoolArray
from gridseer.fleets.layers.columns import StepCause
from gridseer.fleets.run.steps import Steps, has_reading, is_irregular
from gridseer.gaps.result import CodeArray, Flag, Status
from gridseer.timeline.runs import Runs

UNTOUCHED = StepCause.FIRST_PUBLISHED


@dataclass(frozen=True)
class Draft:
    """One series as the engine sees it now, over the steps that could change."""

    at: int  # its row in the window
    first: int  # the window's step at which the arrays start
    steps: Steps
    is_new: BoolArray  # no earlier run reached the step
    touched: CodeArray  # of StepCause, or UNTOUCHED
    service_moved: bool
    was_open: bool
    usual_power: float

    @property
    def looks_back(self) -> bool:
        """Whether any published step could change, so that those must be read."""
        return not self.is_new.all() and bool(
            self.touched.any() or self.service_moved or self.was_open or self.spill.any()
        )

    def new_steps_alone(self) -> Self:
        new = slice(int((~self.is_new).sum()), None)
        cut = {"steps": self.steps[new], "is_new": self.is_new[new], "touched": self.touched[new]}
        return replace(self, first=self.first + new.start, **cut)  # type: ignore[arg-type]

    @property
    def spill(self) -> BoolArray:
        """The published steps that belong to a gap or a fault which reaches into the new ones."""
        return _runs_reaching(is_irregular(self.steps), self.is_new) & ~self.is_new


def merge(draft: Draft, old: Steps, is_register: bool) -> Steps:
    """Return the series as it is to stand: the draft's steps where they are wanted, and else the published ones."""
    if draft.is_new.all():
        return draft.steps
    new = draft.steps.copy()
    taken = draft.is_new | (new["in_service"] != old["in_service"]) | _concerned(draft, old)
    # A gap that has grown too long to estimate keeps the estimates of the days when it was short.
    taken &= ~(
        (old["status"] == Status.ESTIMATED) & (new["finding"] == Flag.GAP_TOO_LONG) & (draft.touched == UNTOUCHED)
    )
    if is_register:
        taken |= np.r_[False, (taken & ~draft.is_new)[:-1]]  # the next step's consumption counts from this reading
        _continue_dial(new, old, taken)
    is_first, is_service = ~old["in_service"] & draft.is_new, new["in_service"] != old["in_service"]
    causes: list[Any] = [StepCause.FIRST_PUBLISHED, draft.touched, StepCause.SERVICE_CHANGED]
    new["cause"] = np.select([is_first, draft.touched != UNTOUCHED, is_service], causes, StepCause.READINGS_NEARBY)
    merged = np.where(taken, new, old)
    # A doubt that only later days raise holds the bill, but is no reason to bill again.
    doubted = draft.spill & ~taken & has_reading(old) & (old["holds"] == 0) & (new["holds"] != 0)
    for name in ("finding", "holds", "cause"):
        merged[name][doubted] = new[name][doubted]
    return merged


def _concerned(draft: Draft, old: Steps) -> BoolArray:
    new, is_touched = draft.steps, draft.touched != UNTOUCHED
    beside = is_touched | np.r_[is_touched[1:], False] | np.r_[False, is_touched[:-1]]
    concerned: BoolArray = is_touched | _runs_reaching(is_irregular(new) | is_irregular(old), beside)
    concerned |= (old["status"] == Status.MISSING) & ~np.isnan(new["value"])
    if (has_reading(new) & draft.is_new).any():
        open_gap = ~np.logical_or.accumulate(has_reading(old)[::-1])[::-1]
        concerned |= open_gap | (old["provisional"] & ~new["provisional"])
    is_newly_replaced = has_reading(new) & (new["status"] == Status.ESTIMATED) & (old["status"] != Status.ESTIMATED)
    spill = draft.spill
    return concerned | spill if (spill & is_newly_replaced).any() else concerned


def _runs_reaching(mask: BoolArray, seeds: BoolArray) -> BoolArray:
    runs, seeds_before = Runs.of(mask), np.r_[0, np.cumsum(seeds)]
    return runs.where(seeds_before[runs.ends] > seeds_before[runs.starts]).mask(len(mask))


def _continue_dial(new: Steps, old: Steps, taken: BoolArray) -> None:
    """Let an open gap's new readings count on from its published ones, which another fit made."""
    kept = np.flatnonzero(~taken)
    if not kept.size or has_reading(new[kept[-1] :]).any():
        return
    shift = np.nan_to_num(old["value"][kept[-1]] - new["value"][kept[-1]])
    for name in ("value", "lower", "upper"):
        new[name][kept[-1] + 1 :] += shift
