"""Score past work lists."""

from collections.abc import Iterable
from datetime import date
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from gridseer.findings import Finding
from gridseer.fleets.scorecard.answers import WorklistScore
from gridseer.fleets.scorecard.evidence import clearly_above
from gridseer.online_rate.tabulation.missed import MissedLog
from gridseer.timeline.units import day_number

VISITED_SHARE = 0.2
# Lists are off when they save this share less than longest-first, or their meters lose this share more than said.
SAVES_LESS_BY, LOSES_MORE_BY = 0.1, 0.5


def score_worklists(lists: Iterable[dict[str, Any]], log: MissedLog) -> tuple[WorklistScore | None, list[Finding]]:
    names = np.array(log.meter_ids, object)[log.stays.meters[log.stay_of_row]]
    missed = set(zip(names.tolist(), log.days.tolist(), strict=True))
    daily = pd.DataFrame([_outcome(one, missed) for one in lists if one["meters"]])
    if daily.empty:
        return None, []
    total, mean = daily.sum(), daily.mean()
    faults = []
    if clearly_above(daily["longest_first"] - daily["saved"], SAVES_LESS_BY * mean["longest_first"]):
        faults.append(
            f"saved {total['saved']:,.0f} days where longest-offline-first saved {total['longest_first']:,.0f}"
        )
    # Fewer lost days than expected are no fault, since that is what visits are for.
    if clearly_above(daily["actual"] - daily["expected"], LOSES_MORE_BY * mean["expected"]):
        faults.append(f"expected {total['expected']:,.0f} lost days, and there were {total['actual']:,.0f}")
    score = WorklistScore(
        days=len(daily),
        meters=int(total["meters"]),
        expected_days_lost=round(float(total["expected"]), 1),
        actual_days_lost=int(total["actual"]),
        days_saved=int(total["saved"]),
        days_saved_longest_first=int(total["longest_first"]),
        off=bool(faults),
    )
    message = f"The work lists {'; and '.join(faults)}. If meters have been removed, say so in the roster."
    return score, [Finding(code="worklists_off", message=message)] if faults else []


def _outcome(worklist: dict[str, Any], missed: set[tuple[str, int]]) -> dict[str, float]:
    meters, morning = worklist["meters"], day_number(date.fromisoformat(worklist["as_of"]))

    def days_lost(meter_id: str) -> int:
        return len(list(takewhile(lambda day: (meter_id, day) in missed, range(morning, morning + worklist["days"]))))

    lost = np.array([days_lost(meter["meter_id"]) for meter in meters])
    longest_first = np.argsort([-meter["days_offline"] for meter in meters], kind="stable")
    visits = max(round(VISITED_SHARE * len(meters)), 1)
    return {
        "meters": len(meters),
        "expected": sum(meter["expected_days_lost"] for meter in meters),
        "actual": lost.sum(),
        "saved": lost[:visits].sum(),
        "longest_first": lost[longest_first[:visits]].sum(),
    }
