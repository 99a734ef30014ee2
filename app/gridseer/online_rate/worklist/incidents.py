"""Find the meters of a group that failed together, beyond what chance explains."""

import numpy as np
import pandas as pd
from scipy.special import gammainc

from gridseer.arrays import IntArray
from gridseer.online_rate.tabulation.answers import UNASSIGNED
from gridseer.online_rate.tabulation.missed import MissedLog
from gridseer.online_rate.worklist.outages import OfflineDays

FEWEST_METERS = 2
MOST_CHANCE = 0.001
# A meter that sent more of the day than this dropped a reading or two, which no crew can mend.
MOST_COMPLETENESS = 0.9
MOST_DAYS_SHARE = 0.5


def find_incidents(log: MissedLog, offline: OfflineDays) -> list[IntArray]:
    """Return the rows of the last day that make up each incident."""
    named = np.array([name != UNASSIGNED for name in log.group_names])
    # A meter that was already offline when the log begins may have failed on any day before.
    began_in_log = offline.days - offline.days_offline >= log.first_day
    failed = pd.DataFrame({"group": offline.groups, "age": offline.days_offline, "day": offline.days})
    failed = failed[named[offline.groups] & began_in_log & (offline.completeness <= MOST_COMPLETENESS)]
    earlier = failed[failed["day"] < log.last_day].groupby(["group", "age"])["day"].agg(["nunique", "size"])
    today = failed[failed["day"] == log.last_day].groupby(["group", "age"])["day"]
    counts = today.size()
    days_with_any, meters = earlier.reindex(counts.index, fill_value=0).to_numpy().T
    days = log.last_day - log.first_day - counts.index.get_level_values("age").to_numpy() + 1
    # Earlier incidents would swell a mean, so the usual count is told from the share of days with any, if it can be.
    share = (days_with_any + 0.5) / (days + 1)
    usual = np.where(share <= MOST_DAYS_SHARE, -np.log1p(-share), meters / days)
    poisson_tail = gammainc(counts.to_numpy(), usual)
    unlikely = counts.index[(counts.to_numpy() >= FEWEST_METERS) & (poisson_tail < MOST_CHANCE)]
    return [today.get_group(key).index.to_numpy() for key in unlikely]
