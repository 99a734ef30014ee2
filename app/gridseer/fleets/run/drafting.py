"""Sort a window's series: most have only ordinary new readings, and the rest are examined one by one."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from gridseer.arrays import BoolArray
from gridseer.fleets.layers.columns import DeliveredMark, StepCause
from gridseer.fleets.layers.layout import NEVER
from gridseer.fleets.options import HISTORY_DAYS
from gridseer.fleets.run.engine import examine, passes_screen
from gridseer.fleets.run.service import in_service
from gridseer.fleets.run.steadiness import UNTOUCHED, Draft
from gridseer.fleets.run.steps import Steps, blank_steps
from gridseer.fleets.run.window import Window
from gridseer.gaps.result import CodeArray, Status
from gridseer.gaps.screen.bulk import ordinary
from gridseer.readings import Quality

# A gap or a fault may begin this long before the first step that something new concerns.
MARGIN_DAYS = 14
SERIES_SCREENED_AT_ONCE = 100  # their readings stay in the processor's cache


def _has_quiet_past(window: Window, series: pd.DataFrame) -> BoolArray:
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
    """Whether each series' new readings can be published as they came, and its past stays as it is."""
    part, first = window.part, window.first_new_step
    new_steps, new = len(window.axis) - first, np.s_[:, first:]
    if not first or not new_steps:
        return np.zeros(len(series), bool)
    plain = _has_quiet_past(window, series) & (series["open_from"] == NEVER).to_numpy()
    plain &= (series["first_step"] < part.new_from).to_numpy() & ~np.isnan(window.values[new]).any(axis=1)
    plain &= [not part.known(meter, "facts") for meter in series["meter_id"]]
    unremarkable = {"quality": Quality.MEASURED, "mark": DeliveredMark.NONE, "holds": 0, "multiplier": 1.0}
    if part.options.multiplier_applied:
        del unremarkable["multiplier"]
    for name, usual in unremarkable.items():
        plain &= (window.column(name, new, usual) == usual).all(axis=1)
    recent = slice(max(first - HISTORY_DAYS * part.options.steps_a_day, 0), len(window.axis))
    for start in range(0, len(series), SERIES_SCREENED_AT_ONCE):
        some = slice(start, start + SERIES_SCREENED_AT_ONCE)
        is_ordinary = ordinary(window.values[some, recent], new_steps, part.options.kind, window.axis.step.seconds)
        for at in start + np.flatnonzero(plain[some] & ~is_ordinary):
            plain[at] = passes_screen(window, int(at), recent)
    return plain


def drafts(window: Window, series: pd.DataFrame, chosen: BoolArray) -> Iterator[Draft]:
    states = (table[chosen].to_dict("records") for table in (series, window.series))
    for at, own, before in zip(np.flatnonzero(chosen).tolist(), *states, strict=True):
        if draft := _draft(window, at, own, before):
            yield draft


def _draft(window: Window, at: int, own: dict[Any, Any], before: dict[Any, Any]) -> Draft | None:
    size, steps_a_day = len(window.axis), window.part.options.steps_a_day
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
        if serving[first:].all():
            steps = examined
        else:
            steps[serving[first:]] = examined[serving[shown]]
    draft = Draft(
        at,
        first,
        steps,
        is_new[first:],
        touched[first:],
        bool(moved),
        was_open,
        _usual_power(steps) or own["usual_power"],
    )
    return draft if draft.looks_back else draft.new_steps_alone()


def _usual_power(steps: Steps) -> float:
    is_sound = (steps["status"] == Status.MEASURED) & (steps["holds"] == 0) & ~np.isnan(steps["energy"])
    hours = steps["hours"][is_sound].sum()
    return float(np.abs(steps["energy"][is_sound]).sum() / hours) if hours else 0.0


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
