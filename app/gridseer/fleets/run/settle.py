"""Settle one part of a fleet: publish its new days, and whatever new evidence changes in the old ones."""

from collections.abc import Iterable, Iterator

import numpy as np

from gridseer.arrays import BoolArray
from gridseer.fleets.layers.columns import BLANK_STATE
from gridseer.fleets.layers.layout import NEVER
from gridseer.fleets.layers.reading import SERIES_KEY, series_places
from gridseer.fleets.layers.writing import Writer
from gridseer.fleets.run.attendance import Attendances
from gridseer.fleets.run.drafting import are_plain, drafts
from gridseer.fleets.run.output import Names, Output, Tally
from gridseer.fleets.run.scope import RunPart
from gridseer.fleets.run.service import service_dates
from gridseer.fleets.run.steadiness import Draft, merge
from gridseer.fleets.run.steps import Steps, blank_steps, is_irregular, measured_steps, stored_steps
from gridseer.fleets.run.survey import survey
from gridseer.fleets.run.window import Window, windows
from gridseer.gaps.result import Flag
from gridseer.training import Progress

DRAFT_STEPS = 500_000  # the published steps of this many are read at once


def settle_part(part: RunPart, writer: Writer, progress: Progress) -> Tally:
    series, output = survey(part), Output(part, writer)
    output.tally["series"] = int((series["first_step"] < NEVER).sum())
    done = 0
    for window in windows(part, series):
        for count in _settle_window(window, output):
            done += count
            progress("settling", done / len(series))
    return output.finish()


def _settle_window(window: Window, output: Output) -> Iterator[int]:
    """Give the number of series that each piece of the work has settled."""
    series = service_dates(window).assign(unit=window.units)
    names: list[Names] = list(series[[*SERIES_KEY, "unit"]].itertuples(index=False, name=None))
    is_plain = are_plain(window, series)
    _publish_plain(window, names, is_plain, output)
    yield int(is_plain.sum())

    attendances = Attendances(window)
    open_from, usual_power = (series[name].to_numpy(copy=True) for name in ("open_from", "usual_power"))
    for batch in _batches(drafts(window, series, ~is_plain)):
        for draft, old in zip(batch, _published_steps(window, batch), strict=True):
            merged = merge(draft, old, window.part.days.closed)
            output.add_revised(names[draft.at], merged, old, draft.is_new, draft.usual_power)
            attendances.recount(names[draft.at][0], draft, merged, old)
            open_from[draft.at] = _open_from(draft, open_from[draft.at])
            if is_irregular(merged).any():  # the work list and the exception queue need it for no others
                usual_power[draft.at] = draft.usual_power
        output.tally["examined"] += len(batch)
        yield len(batch)

    series = series.assign(open_from=open_from, usual_power=usual_power)
    output.add_table("missed", attendances.rows())
    output.tally["recount_from"] = min(output.tally["recount_from"], attendances.first_day)
    is_restated = (series[list(BLANK_STATE)] != window.series[list(BLANK_STATE)]).any(axis=1)
    output.add_table("series", series[is_restated | series["is_rostered_anew"]].assign(instant=0))
    output.tally["series"] += int((series["first_step"] < NEVER).sum() - (window.series["first_step"] < NEVER).sum())


def _publish_plain(window: Window, names: list[Names], is_plain: BoolArray, output: Output) -> None:
    plain, first = np.flatnonzero(is_plain), window.first_new_step
    series_at_once = max(DRAFT_STEPS // max(len(window.axis) - first, 1), 1)
    for start in range(0, len(plain), series_at_once):
        some = plain[start : start + series_at_once]
        steps = measured_steps(window.axis, first, window.values[some], window.part.options.kind)
        steps["delivery"] = window.column("number", np.s_[some, first:], 0)
        output.add_new([names[at] for at in some], steps)


def _batches(all_drafts: Iterable[Draft]) -> Iterator[list[Draft]]:
    batch: list[Draft] = []
    steps = 0
    for draft in all_drafts:
        batch.append(draft)
        steps += len(draft.steps)
        if steps >= DRAFT_STEPS:
            yield batch
            batch, steps = [], 0
    if batch:
        yield batch


def _published_steps(window: Window, batch: list[Draft]) -> Iterator[Steps]:
    """Give what stands for each draft's steps."""
    looking = {draft.at: draft for draft in batch if draft.looks_back}
    part, instants = window.part, window.axis.instants
    start = int(instants[min((draft.first for draft in looking.values()), default=-1)])
    meters = set(window.series["meter_id"].iloc[list(looking)])
    rows = part.layers.latest("published", part.selection(start=start, end=part.new_from, meters=meters))
    stored, places = stored_steps(rows), series_places(rows, window.series)
    for draft in batch:
        old = blank_steps(draft.steps["instant"])
        if draft.at in looking:
            own = stored[places == draft.at]
            own = own[own["instant"] >= instants[draft.first]]
            old[np.searchsorted(old["instant"], own["instant"])] = own
        yield old


def _open_from(draft: Draft, before: int) -> int:
    """Return the start of a gap or fault that has not ended, or of one that more history may let us estimate."""
    steps = draft.steps
    is_trailing = np.logical_and.accumulate(is_irregular(steps)[::-1])[::-1]
    open_steps = steps["instant"][is_trailing | (steps["finding"] == Flag.TOO_FEW_READINGS)]
    return int(open_steps.min(initial=before if is_trailing.all() else NEVER))
