"""List a part's series, with the state that the last run left and how far back something new reaches."""

from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from gridseer.arrays import IntArray
from gridseer.fleets.layers.columns import BLANK_STATE
from gridseer.fleets.layers.layout import NEVER, Layer, Selection
from gridseer.fleets.layers.reading import SERIES_KEY, STEP_KEY
from gridseer.fleets.options import HISTORY_DAYS
from gridseer.fleets.run.scope import RunPart, facts_of
from gridseer.gaps.facts import Exchange
from gridseer.timeline.units import DAY_SECONDS

HISTORY_SECONDS = HISTORY_DAYS * DAY_SECONDS
# A dial that is read once a quarter still anchors all the intervals between its reads.
DIAL_REACH_SECONDS = 100 * DAY_SECONDS

Key = tuple[str, str]


def survey(part: RunPart) -> pd.DataFrame:
    """Return a row for each series, in order of meter and channel.

    Beside its state are `arrived_from`, the earliest reading that this run is the first to see or to do without;
    `dial_from`, the dial read before such a one; `revised_from`, the earliest step that changed facts concern; and
    `window_from`, the first instant that the run needs, or `NEVER` if there is nothing to do.
    """
    stored = part.layers.latest("series", part.selection())
    states: dict[Key, dict[Any, Any]] = {
        (row["meter_id"], row["channel"]): row for row in stored[[*SERIES_KEY, *BLANK_STATE]].to_dict("records")
    }
    arrivals = _earliest_news(part, "received")
    heard = {meter for meter, _ in arrivals} | {key[0] for key, row in states.items() if row["first_reading"] < NEVER}
    # A meter on the roster that has sent nothing gets a series with no channel, so that its silence shows.
    silent = [(meter, "") for meter in part.plan.meters if meter not in heard and part.known(meter, "roster")]
    for meter, channel in [*arrivals, *silent]:
        states.setdefault((meter, channel), {"meter_id": meter, "channel": channel, **BLANK_STATE})
    keys = sorted(states)
    series = pd.DataFrame([states[key] for key in keys], columns=[*SERIES_KEY, *BLANK_STATE])
    dials = _dial_reads_before(part, _earliest_news(part, "dials"))
    series["arrived_from"] = np.array([arrivals.get(key, NEVER) for key in keys], np.int64)
    series["dial_from"] = np.array([dials.get(key, NEVER) for key in keys], np.int64)
    series["revised_from"] = np.array([_revised_from(part, key) for key in keys], np.int64)
    series["is_rostered_anew"] = np.array([part.has_changed(meter, "roster") for meter, _ in keys], bool)
    series["expected_from"] = _expected_from(part, series)
    series["reopened_from"] = _reopened_from(part, series)
    series["window_from"] = (series["reopened_from"] - HISTORY_SECONDS).clip(lower=part.start)
    return series


def _earliest_news(part: RunPart, layer: Layer) -> dict[Key, int]:
    """A read at the last midnight belongs to this run for a dial, and to the next for intervals."""
    is_dial = layer == "dials" and not part.days.closed
    new_from, end = part.new_from + is_dial, part.end + is_dial
    searches = [(part.selection(start=new_from, end=end), np.array(part.plan.deliveries, np.int64))]
    if len(changed := part.changed_deliveries):
        numbers = {"first_number": int(changed.min()), "last_number": int(changed.max())}
        searches.append((part.selection(start=part.start, end=new_from, **numbers), changed))
    earliest: dict[Key, int] = {}
    for selection, deliveries in searches:
        for key, instant in _earliest_of_each(part, layer, selection, deliveries):
            earliest[key] = min(instant, earliest.get(key, NEVER))
    return earliest


def _earliest_of_each(part: RunPart, layer: Layer, selection: Selection, numbers: IntArray) -> list[tuple[Key, int]]:
    found: list[tuple[Key, int]] = []
    for table in part.layers.scan(layer, selection, [*STEP_KEY, "number"]):
        counted = table.filter(np.isin(table["number"].to_numpy(), numbers))
        firsts = counted.group_by(SERIES_KEY, use_threads=False).aggregate([("instant", "min")])
        meters, channels = (pc.cast(firsts[name], "string").to_pylist() for name in SERIES_KEY)
        found += zip(zip(meters, channels, strict=True), firsts["instant_min"].to_pylist(), strict=True)
    return found


def _dial_reads_before(part: RunPart, news: dict[Key, int]) -> dict[Key, int]:
    """Return, for each series with a new dial read, the read before it: the steps between must now add up."""
    if not news:
        return {}
    start = min(news.values()) - DIAL_REACH_SECONDS
    selection = part.selection(start=start, end=max(news.values()), meters={meter for meter, _ in news})
    rows = part.layers.rows("dials", selection, [*STEP_KEY, "number"])
    reads = dict(news)
    for key, own in rows[rows["number"].isin(part.plan.deliveries)].groupby(SERIES_KEY, observed=True)["instant"]:
        named: Any = key
        if named in news and len(earlier := own[own < news[named]]):
            reads[named] = max(int(earlier.max()), news[named] - DIAL_REACH_SECONDS)
    return reads


def _revised_from(part: RunPart, key: Key) -> int:
    if not part.has_changed(key[0], "facts"):
        return NEVER
    new, old = (facts_of(part.known(key[0], "facts", before), *key) for before in (False, True))
    moments: list[datetime | None] = []
    for name, stated in new:
        earlier = getattr(old, name)
        if isinstance(stated, list):
            differing = [one for one in stated + earlier if (one in stated) != (one in earlier)]
            moments += [one.at if isinstance(one, Exchange) else one.start for one in differing]
        elif stated != earlier:
            moments.append(None)  # an undated fact concerns every step
    instants = (part.days.clock.instant(moment) if moment else part.start for moment in moments)
    return max(min(instants, default=NEVER), part.start)


def _expected_from(part: RunPart, series: pd.DataFrame) -> IntArray:
    """A meter on the roster is expected from its installation, though not before the fleet's first readings."""
    expected: IntArray = series["expected_from"].to_numpy(np.int64, copy=True)
    is_heard = (series["first_reading"] < NEVER) | (series["arrived_from"] < NEVER)
    earlier = series.groupby("meter_id")["expected_from"].transform("min").to_numpy()
    for at in np.flatnonzero(series["is_rostered_anew"] | (series["first_step"] == NEVER)).tolist():
        meter = series["meter_id"].iat[at]
        stays = part.known(meter, "roster")
        if stays and not part.has_changed(meter, "roster") and earlier[at] < NEVER:
            expected[at] = earlier[at] if stays[0]["installed"] or not is_heard.iat[at] else NEVER
        elif stays and stays[0]["installed"]:
            expected[at] = part.midnight(max(stays[0]["installed"], part.plan.first_delivered_date))
        else:
            expected[at] = min(earlier[at], part.new_from) if stays and not is_heard.iat[at] else NEVER
    return expected


def _reopened_from(part: RunPart, series: pd.DataFrame) -> IntArray:
    def column(name: str) -> IntArray:
        return series[name].to_numpy(np.int64)

    has_arrivals = series.groupby("meter_id")["arrived_from"].transform("min").to_numpy() < NEVER
    # A register's next reading gives the energy of a gap of any length. Other gaps get too long to estimate.
    has_total = has_arrivals & part.days.closed
    is_recent = column("open_from") >= part.new_from - HISTORY_SECONDS
    open_from = np.where(has_total | is_recent, column("open_from"), NEVER)
    is_unheard = column("first_reading") == NEVER
    service_moves = series["is_rostered_anew"].to_numpy() | (
        is_unheard & (has_arrivals | (column("first_step") == NEVER))
    )
    decided = [
        min((one["start"] for one in part.decisions.get(key, []) if one["stands"] != one["stood"]), default=NEVER)
        for key in zip(series["meter_id"], series["channel"], strict=True)
    ]
    reaches = [
        *(column(name) for name in ("arrived_from", "dial_from", "revised_from")),
        np.array(decided, np.int64),
        np.where(service_moves, np.minimum(column("first_step"), column("expected_from")), NEVER),
        np.where(column("arrived_from") < NEVER, column("ended_at"), NEVER),
        np.full(len(series), part.new_from if part.new_from < part.end else NEVER),
    ]
    reach = np.min(reaches, axis=0)
    reopened: IntArray = np.where(reach < part.end, np.minimum(reach, open_from).clip(part.start), NEVER)
    return reopened
