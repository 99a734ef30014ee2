"""The exception queue: the spans that hold a bill until a reading arrives or a person decides."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sqlalchemy import select
from typing_extensions import TypedDict

from gridseer.db.paging import Page, Paging, page_of
from gridseer.db.schema import fleet_decisions
from gridseer.fleets.layers.layout import parts_for
from gridseer.fleets.layers.reading import series_ranks
from gridseer.fleets.views.publication import OfMeterDays, Publication
from gridseer.gaps.result import hold_codes

# Steps follow each other if they are less than this many steps apart, which allows for a clock change.
NEIGHBOUR_STEPS = 1.75


class ExceptionsQuery(OfMeterDays, Paging):
    pass


class HeldSpan(TypedDict):
    """Steps of one series that hold its bill for the same reasons. `start` and `end` suit a decision as they are.

    `energy` is what is published for them, and `energy_at_stake` how far a decision could move that. `decision` is
    one about these steps that waits for the next run, and is null when `run` is given.
    """

    meter_id: str
    channel: str
    unit: str
    start: str
    end: str
    steps: int
    holds: list[str]
    energy: float
    energy_at_stake: float
    decision: int | None


def exceptions(publication: Publication, query: ExceptionsQuery) -> Page[HeldSpan]:
    series, days = publication.series(query.meter_id), publication.days
    first_day, end_day = publication.dates(query)
    meters = [query.meter_id] if query.meter_id else None
    selection = publication.selection(meters, start=days.start(first_day), end=days.end(end_day))
    parts = [selection.slots] if meters else parts_for(len(series), publication.options.steps_a_day)
    spans = pd.concat(
        _spans(publication.layers.latest("held", replace(selection, slots=slots)), days.step.seconds) for slots in parts
    )
    spans = spans.sort_values(["at_stake", "meter_id", "channel", "first"], ascending=[False, True, True, True])
    pending = select(fleet_decisions).filter_by(fleet=publication.fleet, run=None, revoked_at=None)
    waiting = [] if query.run else publication.store.db.all(pending.order_by(fleet_decisions.c.number.desc()))
    items = []
    for span in spans.iloc[query.offset : query.offset + query.limit].to_dict("records"):
        decisions = (
            one["number"]
            for one in waiting
            if (one["meter_id"], one["channel"]) == (span["meter_id"], span["channel"])
            and one["start"] <= span["last"]
            and one["end"] > span["first"]
        )
        items.append(
            HeldSpan(
                meter_id=span["meter_id"],
                channel=span["channel"],
                unit=publication.energy_unit(span["unit"]),
                start=days.clock.iso(span["first"]),
                end=days.clock.iso(days.step_after(span["last"])),
                steps=span["steps"],
                holds=hold_codes(span["holds"]),
                energy=round(span["energy"], 6),
                energy_at_stake=round(span["at_stake"], 6),
                decision=next(decisions, None),
            )
        )
    return page_of(items, query, len(spans))


def _spans(rows: pd.DataFrame, step_seconds: int) -> pd.DataFrame:
    rows = rows[rows["holds"] != 0]
    holds = rows["holds"].to_numpy()
    begins = (np.diff(series_ranks(rows), prepend=-1) != 0) | (holds != np.roll(holds, 1))
    begins |= np.diff(rows["instant"], prepend=0) >= NEIGHBOUR_STEPS * step_seconds
    spans = rows.groupby(np.cumsum(begins)).agg(
        **{name: (name, "first") for name in ("meter_id", "channel", "unit", "holds")},
        first=("instant", "first"),
        last=("instant", "last"),
        steps=("instant", "size"),
        energy=("energy", "sum"),
        at_stake=("at_stake", "sum"),
    )
    return spans.astype(dict.fromkeys(("meter_id", "channel", "unit"), object))
