"""What was known of each offline meter on each day of a log, and how its outage went on."""

from dataclasses import dataclass

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.online_rate.tabulation.missed import MissedLog

RECENT_DAYS = 60
NEVER_DAYS = 400  # stands for the time since the last outage of a meter that has had none


@dataclass(frozen=True)
class OfflineDays:
    """One entry for each row of the log. All but `further_days` and `came_back` is known by the end of that day."""

    meters: IntArray
    groups: IntArray
    days: IntArray
    outages: IntArray  # numbers each meter's unbroken run of offline days
    days_offline: IntArray
    days_silent: IntArray
    completeness: FloatArray
    completeness_before: FloatArray
    earlier_outages: IntArray
    recent_outages: IntArray  # that began in the last RECENT_DAYS, this one included
    earlier_log_length: FloatArray  # the mean, shrunk towards outages of one day
    days_since_outage: IntArray
    together: IntArray  # the meters of its group that failed on the same day and are still offline, itself included
    share_still_offline: FloatArray  # of those that failed together
    further_days: IntArray  # as far as the log goes
    came_back: BoolArray  # False where the log or the meter's service ended first

    def inputs(self, rows: IntArray) -> FloatArray:
        counts = (
            self.days_offline,
            self.days_silent,
            self.earlier_outages,
            self.recent_outages,
            self.days_since_outage,
            self.together,
        )
        others = (self.completeness, self.completeness_before, self.earlier_log_length, self.share_still_offline)
        return np.column_stack([*(np.log1p(count[rows]) for count in counts), *(other[rows] for other in others)])


def offline_days(log: MissedLog) -> OfflineDays:
    """The log must have a row."""
    meters, groups = log.stays.meters[log.stay_of_row], log.stays.groups[log.stay_of_row]
    days, span, rows = log.days - log.first_day, log.last_day - log.first_day + RECENT_DAYS + 2, np.arange(len(meters))
    keys = meters * span + days
    begins = np.r_[True, np.diff(keys) != 1]
    outages, firsts = np.cumsum(begins) - 1, np.flatnonzero(begins)
    lengths = np.diff(firsts, append=len(rows))
    days_offline = rows - firsts[outages] + 1
    last_heard = np.maximum.accumulate(np.where(log.completeness > 0, rows, -1))

    own_first = np.searchsorted(meters[firsts], meters[firsts])
    earlier = np.arange(len(firsts)) - own_first
    log_lengths = np.cumsum(np.log(lengths)) - np.log(lengths)
    pauses = np.where(earlier > 0, days[firsts] - days[firsts - 1] - 1, NEVER_DAYS)

    cohorts = np.unique((groups * span + days)[firsts], return_inverse=True)[1][outages]
    _, cohort_days, sizes = np.unique(cohorts * span + days, return_inverse=True, return_counts=True)
    together = sizes[cohort_days]
    lasts = firsts + lengths - 1
    return OfflineDays(
        meters=meters,
        groups=groups,
        days=log.days,
        outages=outages,
        days_offline=days_offline,
        days_silent=np.minimum(rows - last_heard, days_offline),
        completeness=log.completeness,
        completeness_before=np.where(begins, 1.0, np.roll(log.completeness, 1)),
        earlier_outages=earlier[outages],
        recent_outages=outages + 1 - np.searchsorted(keys[firsts], keys - RECENT_DAYS, "right"),
        earlier_log_length=((log_lengths - log_lengths[own_first]) / (earlier + 1))[outages],
        days_since_outage=np.minimum(pauses, NEVER_DAYS)[outages],
        together=together,
        share_still_offline=together / together[firsts][outages],
        further_days=lengths[outages] - days_offline,
        came_back=(log.days[lasts] + 1 < log.stays.ends[log.stay_of_row[lasts]])[outages],
    )
