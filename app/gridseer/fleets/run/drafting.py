"""Sort a window's series: most have only ordinary new readings, and the rest are examined one by one."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from gridseer.arrays import BoolArray
from gridseer.fleets.layers.columns import SourceMark, StepCause
from gridseer.fleets.layers.layout import NEVER
from gridseer.fleets.options import HISTORY_DAYS
from gridseer.fleets.run.engine import examine
from gridseer.fleets.run.service import in_service
from gridseer.fleets.run.steadiness import UNTOUCHED, Draft
from gridseer.fleets.run.steps import blank_steps
from gridseer.fleets.run.window import Window
from gridseer.gaps.result import CodeArray
from gridseer.gaps.screen.bulk import ordinary
from gridseer.readings import Quality

# A gap or a fault may begin this long before the first step that something new concerns.
MARGIN_DAYS = 14


def has_quiet_past(window: Window, series: pd.DataFrame) -> BoolArray:
    """Whether nothing new concerns each series' published steps."""
    part = window.part
    quiet: BoolArray = (
        (series[["dial_from", "revised_from"]].min(axis=1) == NEVER)
        & (series["first_step"] == window.series["first_step"])
        & (series["ended_at"] == window.series["ended_at"])
        & ~series["is_rostered_anew"]
    ).to_numpy(copy=True)
    quiet[list(window.late)] = False
    keys = zip(series["meter_id"], series["channel"], strict=True)
    return quiet & [all(one["stands"] == one["stood"] for one in part.decisions.get(key, [])) for key in keys]


def are_plain(window: Window, series: pd.DataFrame) -> BoolArray:
    """Whether each series' new readings can be published as they came, with no closer look."""
    part, first = window.part, window.first_new_step
    new_steps, new = len(window.axis) - first, np.s_[:, first:]
    if not first or not new_steps:
        return np.zeros(len(series), bool)
    plain = (series["open_from"] == NEVER).to_numpy() & (series["first_step"] < part.new_from).to_numpy()
    plain &= [not part.known(meter, "facts") for meter in series["meter_id"]]
    unremarkable = {"quality": Quality.MEASURED, "mark": SourceMark.NONE, "holds": 0, "multiplier": 1.0}
    if part.options.multiplier_applied:
        del unremarkable["multiplier"]
    for name, usual in unremarkable.items():
        plain &= (window.column(name, new, usual) == usual).all(axis=1)
    recent = window.values[:, max(first - HISTORY_DAYS * part.options.steps_a_day, 0) :]
    is_ordinary: BoolArray = ordinary(recent, new_steps, part.options.kind, window.axis.step.seconds)
    return plain & is_ordinary


def drafts(window: Window, series: pd.DataFrame, chosen: BoolArray) -> Iterator[Draft]:
    for at in np.flatnonzero(chosen).tolist():
        if draft := _draft(window, at, series.iloc[at].to_dict()):
            yield draft


def _draft(window: Window, at: int, own: dict[Any, Any]) -> Draft | None:
    size, steps_a_day, before = len(window.axis), window.part.options.steps_a_day, window.series.iloc[at]
    serving = in_service(window, at, own["meter_id"], own["first_step"], own["ended_at"])
    touched, is_new = _touched(window, at, own), np.arange(size) >= window.first_new_step
    moved = [min(own[name], before[name]) for name in ("first_step", "ended_at") if own[name] != before[name]]
    if own["is_rostered_anew"]:
        moved.append(min(own["first_step"], before["first_step"]))
    concerned = np.flatnonzero((touched != UNTOUCHED) | (is_new & serving))
    reach = min([*concerned[:1].tolist(), *map(window.step_at, moved)], default=size)
    if reach == size:
        return None
    was_open = own["open_from"] < NEVER
    if was_open:
        reach = min(reach, window.step_at(max(own["open_from"], own["reopened_from"])))
    first = max(reach - MARGIN_DAYS * steps_a_day, 0)
    steps = blank_steps(window.axis.instants[first:])
    served = np.flatnonzero(serving)
    if served.size and served[-1] >= first:
        used = slice(max(int(served[0]), reach - HISTORY_DAYS * steps_a_day), int(served[-1]) + 1)
        shown = slice(max(first, used.start), used.stop)
        examined = examine(window, at, own["meter_id"], own["channel"], used, shown.start)
        steps[serving[first:]] = examined[serving[shown]]
    return Draft(at, first, steps, is_new[first:], touched[first:], bool(moved), was_open)


def _touched(window: Window, at: int, own: dict[Any, Any]) -> CodeArray:
    """Say for each published step what has changed about it. Of several causes, the most direct is named."""
    touched = np.full(len(window.axis), UNTOUCHED, np.uint8)
    touched[window.step_at(own["dial_from"]) :] = StepCause.REGISTER_READ
    touched[window.step_at(own["revised_from"]) :] = StepCause.FACTS_CHANGED
    for one in window.part.decisions.get((own["meter_id"], own["channel"]), []):
        if one["stands"] != one["stood"]:
            cause = StepCause.DECISION if one["stands"] else StepCause.DECISION_UNDONE
            touched[window.step_at(one["start"]) : window.step_at(one["end"])] = cause
    if at in window.late:
        steps, was_withdrawn = window.late[at]
        touched[steps] = np.where(was_withdrawn, StepCause.DELIVERY_WITHDRAWN, StepCause.READING_ARRIVED)
    touched[window.first_new_step :] = UNTOUCHED
    return touched
