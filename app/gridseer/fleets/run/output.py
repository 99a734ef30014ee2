"""Gather what one part of a run publishes, and write it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import TypedDict

from gridseer.arrays import FloatArray
from gridseer.error_codes import ABSURD
from gridseer.fleets.layers.columns import REMEMBERED
from gridseer.fleets.layers.layout import NEVER, Layer, StoredFile
from gridseer.fleets.layers.writing import Writer, layer_table
from gridseer.fleets.run.scope import RunPart
from gridseer.fleets.run.steps import Steps, differ
from gridseer.fleets.scorecard.estimates import SUMS, replaced_sums
from gridseer.gaps.result import STATUS_NAMES

MOST_ROWS_WAITING = 500_000
BILLED = ["value", "status", "energy"]  # a change in any of these is a reason to bill again

Names = tuple[str, str, str]  # a series' meter, channel and unit


class Tally(TypedDict):
    """What a part did. `recount_from` is the first day whose attendance may have changed."""

    files: list[StoredFile]
    series: int
    examined: int
    held: int
    statuses: dict[str, int]
    changed: int
    adjusted: Counter[int]  # for each day that an earlier run had reached, its steps that changed
    recount_from: int
    replaced: dict[str, float]  # for the scorecard


@dataclass
class _Waiting:
    names: list[Names] = field(default_factory=list)
    steps: list[Steps] = field(default_factory=list)
    extras: defaultdict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))
    rows: int = 0


class Output:
    def __init__(self, part: RunPart, writer: Writer) -> None:
        self._part, self._writer = part, writer
        self._waiting: defaultdict[Layer, _Waiting] = defaultdict(_Waiting)
        self._tables: defaultdict[Layer, list[pd.DataFrame]] = defaultdict(list)
        self.tally = Tally(
            files=writer.written,
            statuses=dict.fromkeys(STATUS_NAMES, 0),
            adjusted=Counter(),
            recount_from=NEVER,
            replaced=dict.fromkeys(SUMS, 0.0),
            series=0,
            examined=0,
            held=0,
            changed=0,
        )

    def add_new(self, names: Sequence[Names], steps: Steps) -> None:
        """Publish a row of new steps, of which none holds a bill, for each of several series."""
        for own, row in zip(names, steps, strict=True):
            self._add("published", own, row)

    def add_revised(self, names: Names, merged: Steps, old: Steps, is_new: Any, usual_power: float) -> None:
        if is_new.all() and merged["in_service"].all() and not merged["holds"].any():
            self._add("published", names, merged)
            return
        differs = differ(merged, old)
        self._add("published", names, merged[differs])
        is_changed = differs & old["in_service"] & (differ(merged, old, BILLED) | ~merged["in_service"])
        was = {f"was_{name}": old[name][is_changed] for name in REMEMBERED}
        self._add("changes", names, merged[is_changed], **was)
        self.tally["changed"] += int(is_changed.sum())
        if is_changed.any():
            for name, amount in replaced_sums(merged, old).items():
                self.tally["replaced"][name] += amount
        # A closed period also changes when it gains steps, as from a meter that is delivered for the first time.
        adjusted = merged["instant"][differs & ~is_new & differ(merged, old, BILLED)]
        days = self._part.days
        self.tally["adjusted"].update(days.days_of(adjusted - days.closed).tolist())
        held = merged[differs & ((merged["holds"] != 0) | (old["holds"] != 0))]
        self._add("held", names, held, at_stake=_at_stake(held, usual_power))
        self.tally["held"] += bool(held["holds"].any())

    def add_table(self, layer: Layer, rows: pd.DataFrame) -> None:
        if len(rows):
            self._tables[layer].append(rows)

    def finish(self) -> Tally:
        for layer in list(self._waiting):
            self._flush(layer)
        for layer, tables in self._tables.items():
            self._write(layer, pd.concat(tables))
        return self.tally

    def _add(self, layer: Layer, names: Names, steps: Steps, **extras: Any) -> None:
        if not len(steps):
            return
        waiting = self._waiting[layer]
        waiting.names.append(names)
        waiting.steps.append(steps)
        waiting.rows += len(steps)
        for name, column in extras.items():
            waiting.extras[name].append(column)
        if waiting.rows >= MOST_ROWS_WAITING:
            self._flush(layer)

    def _flush(self, layer: Layer) -> None:
        waiting = self._waiting.pop(layer)
        # Records are joined as bytes, since NumPy would compare each piece's fields.
        steps = np.concatenate([one.view(np.uint8) for one in waiting.steps]).view(waiting.steps[0].dtype)
        rows: dict[str, Any] = {name: steps[name] for name in steps.dtype.names or ()}
        rows |= {name: np.concatenate(pieces) for name, pieces in waiting.extras.items()}
        owners = np.repeat(np.arange(len(waiting.names)), [len(one) for one in waiting.steps])
        for name, texts in zip(("meter_id", "channel", "unit"), zip(*waiting.names, strict=True), strict=True):
            rows[name] = pd.Categorical(texts).take(owners)
        self._write(layer, rows)
        if layer == "published":
            counts = np.bincount(steps["status"][steps["in_service"]], minlength=len(STATUS_NAMES))
            for status, count in zip(STATUS_NAMES, counts.tolist(), strict=True):
                self.tally["statuses"][status] += count

    def _write(self, layer: Layer, rows: Any) -> None:
        self._writer.write(layer, self._part.plan.slots, layer_table(layer, self._part.plan.run, rows))


def _at_stake(steps: Steps, usual_power: float) -> FloatArray:
    """How much energy a decision could move: the distance from what is published to what is usual, or was sent."""
    energy = np.nan_to_num(steps["energy"]).clip(-ABSURD, ABSURD)
    is_as_sent = steps["value"] == steps["original"]
    distance = np.abs(energy - usual_power * steps["hours"])
    at_stake: FloatArray = np.where(is_as_sent, distance, np.maximum(distance, np.abs(energy)))
    return at_stake
