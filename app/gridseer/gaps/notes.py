"""Put what a fill noticed into words."""

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.findings import Finding
from gridseer.gaps.result import FINDING_NAMES, CodeArray, Flag
from gridseer.timeline.axis import Axis
from gridseer.timeline.runs import Runs

MAX_FINDINGS_PER_CODE = 50

_NOT_LEARNED = " Nothing was learned from it; `replace_suspect` replaces it with an estimate."
_NO_ANCHOR = " It anchors no fill and adds no consumption."
MESSAGES = {
    Flag.SPIKE: "The value {value} stands far above all of this meter's other readings." + _NOT_LEARNED,
    Flag.STUCK_VALUE: "The value {value} repeats for {steps}, which is unusual for this meter." + _NOT_LEARNED,
    Flag.ZERO_RUN: "The meter reads zero for {steps}, at times when it usually doesn't." + _NOT_LEARNED,
    Flag.NEGATIVE_VALUE: "The value {value} is negative, on a meter that otherwise only consumes." + _NOT_LEARNED,
    Flag.SOURCE_SUSPECT: "The source distrusts its reading for {steps}." + _NOT_LEARNED,
    Flag.REPEATED_HOUR_MISSING: "The clock went back, but the repeated hour was sent only once. Its second pass "
    "({steps}) stays empty, since the first may hold the energy of both. Send both passes, or UTC offsets.",
    Flag.STEP_CHANGE: "The meter kept a longer step for a while, and those readings already hold the energy of "
    "the {steps} between them, which stay empty. Send each stretch as its own series.",
    Flag.GAP_TOO_LONG: "A gap of {steps} is longer than `max_gap` and stays empty. Raise `max_gap` to fill it.",
    Flag.TOO_FEW_READINGS: "A gap of {steps} stays empty, as there are too few trusted readings to estimate it from. "
    "Send more history.",
    Flag.PROVISIONAL: "No trusted reading follows, so the values are provisional for {steps}. Ask again later.",
    Flag.BEFORE_FIRST_READING: "The values before the first reading are estimates, for {steps}. If the meter was not "
    "yet installed, start the series or `period` later.",
    Flag.POSSIBLE_CLOCK_CHANGE: "One hour is missing early on a Sunday, as when clocks go forward. It was filled; if "
    "that hour never existed, set `timezone`.",
    Flag.REGISTER_ROLLOVER: "The register rolled over from {before} to {value}. Consumption counts on across it.",
    Flag.METER_EXCHANGE: "The register dropped from {before} to {value} and went on from there: a meter exchange or "
    "reset. Consumption across it is unknown and left empty.",
    Flag.GAP_AT_EXCHANGE: "A gap of {steps} spans a change of meter and stays empty. Send the old meter's last and "
    "the new meter's first reading as separate series.",
    Flag.REGISTER_SPIKE: "The reading {value} is out of line with those around it ({steps})." + _NO_ANCHOR,
    Flag.REGISTER_ZERO: "The register read zero for {steps}, as loggers do when a read fails." + _NO_ANCHOR,
    Flag.REGISTER_BACKWARD_STEP: "The register stepped back from {before} to {value}, for {steps}." + _NO_ANCHOR,
    Flag.REGISTER_JUMP: "The register leapt from {before} to {value} and went on from there, which no load explains: "
    "probably a meter exchange. Consumption across it is unknown and left empty.",
    Flag.REGISTER_SURGE: "The register rose from {before} to {value}, far faster than usual, and later readings bear "
    "that out. It counts as consumption; check it before billing.",
    Flag.IMPLAUSIBLE_LAST_READING: "The last reading, {value} after {before}, is implausible and stays provisional "
    "until a later one bears it out." + _NO_ANCHOR,
}
# The request fields that each message tells the caller to set.
FIELDS = {
    Flag.SPIKE: ["replace_suspect"],
    Flag.STUCK_VALUE: ["replace_suspect"],
    Flag.ZERO_RUN: ["replace_suspect"],
    Flag.NEGATIVE_VALUE: ["replace_suspect"],
    Flag.SOURCE_SUSPECT: ["replace_suspect"],
    Flag.GAP_TOO_LONG: ["max_gap"],
    Flag.BEFORE_FIRST_READING: ["period"],
    Flag.POSSIBLE_CLOCK_CHANGE: ["timezone"],
}


def flag_findings(flags: CodeArray, values: FloatArray, axis: Axis, shown: slice) -> list[Finding]:
    """Return a finding for each run of flagged steps that reaches into `shown`."""
    findings, known = [], np.flatnonzero(~np.isnan(values))
    for flag in [Flag(code) for code in np.unique(flags[shown]) if code in MESSAGES]:
        marked = np.flatnonzero(flags == flag)
        runs = _episodes(marked, flag, known)
        runs = runs.where((marked[runs.ends - 1] >= shown.start) & (marked[runs.starts] < shown.stop))
        for at, count in zip(marked[runs.starts[:MAX_FINDINGS_PER_CODE]], runs.lengths, strict=False):
            before = values[known[max(np.searchsorted(known, at) - 1, 0)]] if known.size else np.nan
            steps = "1 step" if count == 1 else f"{count:,} steps"
            message = MESSAGES[flag].format(value=f"{values[at]:.10g}", before=f"{before:.10g}", steps=steps)
            findings.append(Finding(code=FINDING_NAMES[flag], message=message, at=axis.iso(at)))
            if flag in FIELDS:
                findings[-1]["fields"] = FIELDS[flag]
        if (more := len(runs.starts) - MAX_FINDINGS_PER_CODE) > 0:
            findings.append(Finding(code=FINDING_NAMES[flag], message=f"There are {more:,} more of this kind."))
    return findings


def _episodes(marked: IntArray, flag: Flag, known: IntArray) -> Runs:
    """Split flagged steps into the runs that get one finding each. The runs index `marked`."""
    if flag == Flag.STEP_CHANGE:
        return Runs.of(np.ones(len(marked), bool))
    # A gap doesn't interrupt a run of equal readings.
    places = np.searchsorted(known, marked) if flag in (Flag.ZERO_RUN, Flag.STUCK_VALUE) else marked
    firsts = np.flatnonzero(np.diff(places, prepend=-2) > 1)
    return Runs(firsts, np.diff(firsts, append=len(marked)))
