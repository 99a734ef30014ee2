"""Say in a dispatcher's words why a meter ranks where it does, and how the ranking has done."""

from gridseer.online_rate.durations import counted_days
from gridseer.online_rate.tabulation.missed import MissedLog
from gridseer.online_rate.worklist.answers import WorklistRanking
from gridseer.online_rate.worklist.outages import RECENT_DAYS, OfflineDays
from gridseer.online_rate.worklist.trial import Replay

LIKELY_BACK, UNLIKELY_BACK = 0.75, 0.35
FREQUENT_OUTAGES = 3


def meter_reason(log: MissedLog, offline: OfflineDays, row: int, return_probability: float, companions: int) -> str:
    age, silent = int(offline.days_offline[row]), int(offline.days_silent[row])
    length = counted_days(age) if age <= log.last_day - log.first_day else f"at least {counted_days(age)}"
    if silent == age:
        facts = [f"Silent for {length}"]
    elif silent:
        facts = [f"Offline for {length}, and silent for the last {counted_days(silent)}"]
    else:
        facts = [f"Offline for {length}, but sent {int(100 * offline.completeness[row])} % of yesterday's readings"]
    if companions:
        facts.append(f"failed with {companions:,} more of its district")
    if offline.recent_outages[row] >= FREQUENT_OUTAGES:
        facts.append(f"{offline.recent_outages[row]} outages in {RECENT_DAYS} days")
    if return_probability >= LIKELY_BACK:
        facts.append("likely to come back by itself")
    elif return_probability <= UNLIKELY_BACK:
        facts.append("unlikely to come back soon by itself")
    return "; ".join(facts) + "."


def ranking_of(replay: Replay | None) -> WorklistRanking:
    if replay is None:
        note = "The log has too few past outages to try a ranking on, so the longest offline come first."
        return WorklistRanking(rule="longest_first", mornings=0, note=note)
    is_better = replay.days_saved > replay.days_saved_longest_first
    outcome = (
        "So the list goes by expected loss." if is_better else "That is no gain, so the longest offline come first."
    )
    return WorklistRanking(
        rule="expected_days_lost" if is_better else "longest_first",
        mornings=replay.mornings,
        visits_a_day=replay.visits_a_day,
        days_saved=replay.days_saved,
        days_saved_longest_first=replay.days_saved_longest_first,
        note=f"On {replay.mornings} past mornings, visiting {replay.visits_a_day:,} a day by expected loss would have "
        f"saved {replay.days_saved:,} meter-days, against {replay.days_saved_longest_first:,} for the longest offline "
        f"first. {outcome}",
    )
