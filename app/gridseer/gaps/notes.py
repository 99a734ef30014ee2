"""Put what a fill noticed into words."""

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.findings import Finding
from gridseer.gaps.result import FINDING_NAMES, CodeArray, Flag, flag_set
from gridseer.gaps.screen.suspects import Screening
from gridseer.timeline.axis import Axis
from gridseer.timeline.runs import Runs

MAX_FINDINGS_PER_CODE = 50

_UNTRUE = " It can't be true, so it is replaced unless `replace_suspect` is false."
_EITHER_SIDE = (
    " They are replaced unless `replace_suspect` is false. Either side may be the wrong one, so the bill is held until "
    "the meter's `facts` give its multipliers or accept the readings."
)
_DOUBT = (
    " That could be real, so it stays and holds the bill. If it is real, say so in the meter's `facts`; if not, set "
    "`replace_suspect`."
)
_NO_ANCHOR = " It anchors no fill and adds no consumption."
MESSAGES = {
    Flag.ERROR_CODE: "The value {value} is an error code ({steps})." + _UNTRUE,
    Flag.NEGATIVE_VALUE: "The value {value} is negative, on a meter that otherwise only consumes." + _UNTRUE,
    Flag.STUCK_VALUE: "The meter is stuck at {value} for {steps}, above its standby level." + _UNTRUE,
    Flag.OVER_MAXIMUM: "The value {value} is more than the meter's `max_power` allows ({steps})." + _UNTRUE,
    Flag.SCALE_CHANGE: "For {steps}, the readings are {factor} the meter's others, as after a change of unit or "
    "multiplier." + _EITHER_SIDE,
    Flag.SIGN_CHANGE: "For {steps}, the readings run the other way, as with reversed wiring." + _EITHER_SIDE,
    Flag.POSSIBLE_CATCH_UP: "The meter gave nothing for {steps}, and then all their energy in one reading. That energy "
    "counts once, spread over them unless `replace_suspect` is false. If it is far from the usual, the bill is held.",
    Flag.SPIKE: "The value {value} stands far above all of this meter's other readings." + _DOUBT,
    Flag.ZERO_RUN: "The meter reads zero for {steps}, at times when it usually doesn't." + _DOUBT,
    Flag.STANDBY_RUN: "The meter stays at its standby level for {steps}." + _DOUBT,
    Flag.LEVEL_SHIFT: "For {steps}, the load is {factor} the usual." + _DOUBT,
    Flag.REGISTER_STANDSTILL: "The register stands still at {value} for {steps}, which it otherwise doesn't." + _DOUBT,
    Flag.SOURCE_SUSPECT: "The source distrusts its reading for {steps}." + _DOUBT,
    Flag.DOUBTFUL_LEVEL: "A gap of {steps} was filled at the level of the doubtful readings beside it, so it holds the "
    "bill too. Say in the meter's `facts` that they are real, or set `replace_suspect`.",
    Flag.POWER_CUT: "A gap of {steps} lies in a power cut, and gets no energy.",
    Flag.VACANCY: "A gap of {steps} lies in a vacancy, and was filled at the level of the empty premises.",
    Flag.REPEATED_HOUR_MISSING: "The clock went back, but the repeated hour was sent only once. Its second pass "
    "({steps}) stays empty, since the first may hold the energy of both. Send both passes, or UTC offsets.",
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
    "reset. Consumption across it is left empty until the meter's `facts` give the exchange.",
    Flag.GAP_AT_EXCHANGE: "A gap of {steps} spans a change of meter and stays empty. Give the old dial's last and "
    "the new dial's first read in the meter's `facts`.",
    Flag.REGISTER_SPIKE: "The reading {value} is out of line with those around it ({steps})." + _NO_ANCHOR,
    Flag.REGISTER_ZERO: "The register read zero for {steps}, as loggers do when a read fails." + _NO_ANCHOR,
    Flag.REGISTER_BACKWARD_STEP: "The register stepped back from {before} to {value}, for {steps}." + _NO_ANCHOR,
    Flag.REGISTER_JUMP: "The register rose from {before} to {value} and went on from there, which no load explains: "
    "probably a meter exchange. Consumption across it is unknown and left empty.",
    Flag.REGISTER_SURGE: "The register rose from {before} to {value}, far faster than usual, and later readings bear "
    "that out. It counts as consumption; the bill is held until the meter's "
    "`facts` accept it.",
    Flag.IMPLAUSIBLE_LAST_READING: "The last reading, {value} after {before}, is implausible and stays provisional "
    "until a later one bears it out." + _NO_ANCHOR,
}
_REQUEST_FIELDS = ("replace_suspect", "facts", "max_gap", "period", "timezone")
FIELDS = {flag: [name for name in _REQUEST_FIELDS if f"`{name}`" in message] for flag, message in MESSAGES.items()}
# A gap doesn't interrupt a run of these.
_ACROSS_GAPS = flag_set(
    Flag.ZERO_RUN,
    Flag.STUCK_VALUE,
    Flag.STANDBY_RUN,
    Flag.SCALE_CHANGE,
    Flag.SIGN_CHANGE,
    Flag.LEVEL_SHIFT,
    Flag.REGISTER_STANDSTILL,
)


def flag_findings(
    flags: CodeArray, values: FloatArray, axis: Axis, shown: slice, screening: Screening | None = None
) -> list[Finding]:
    """Return a finding for each run of flagged steps that reaches into `shown`, or that holds the whole series."""
    if not flags.any():
        return []
    findings, known, lasting = [], np.flatnonzero(~np.isnan(values)), screening.lasting if screening else []
    for flag in sorted({Flag(code) for code in np.unique(flags[shown]) if code in MESSAGES} | set(lasting)):
        marked = np.flatnonzero(flags == flag)
        runs = _episodes(marked, flag, known)
        reaches = (marked[runs.ends - 1] >= shown.start) & (marked[runs.starts] < shown.stop)
        runs = runs.where(reaches | (flag in lasting))
        for first, count in zip(runs.starts[:MAX_FINDINGS_PER_CODE], runs.lengths, strict=False):
            at = marked[first]
            before = values[known[max(np.searchsorted(known, at) - 1, 0)]] if known.size else np.nan
            message = MESSAGES[flag].format(
                value=f"{values[at]:.10g}",
                before=f"{before:.10g}",
                steps="1 step" if count == 1 else f"{count:,} steps",
                factor=_factor(marked[first : first + count], screening) if "{factor}" in MESSAGES[flag] else "",
            )
            findings.append(Finding(code=FINDING_NAMES[flag], message=message, at=axis.iso(at)))
            if FIELDS[flag]:
                findings[-1]["fields"] = FIELDS[flag]
        if (more := len(runs.starts) - MAX_FINDINGS_PER_CODE) > 0:
            findings.append(Finding(code=FINDING_NAMES[flag], message=f"There are {more:,} more of this kind."))
    return findings


def _factor(steps: IntArray, screening: Screening | None) -> str:
    own, usual = (np.abs(screening.measured[steps]), np.abs(screening.load)) if screening else (np.zeros(0),) * 2
    own, usual = own[own > 0], usual[usual > 0]
    if not own.size or not usual.size:
        return "far from"
    factor = float(np.median(own)) / float(np.median(usual))
    size = f"{float(f'{max(factor, 1 / max(factor, 1e-300)):.2g}'):,.12g}"
    return f"about {size} times" if factor >= 1 else f"about 1/{size} of"


def _episodes(marked: IntArray, flag: Flag, known: IntArray) -> Runs:
    """Split flagged steps into the runs that get one finding each. The runs index `marked`."""
    places = np.searchsorted(known, marked) if _ACROSS_GAPS[flag] else marked
    firsts = np.flatnonzero(np.diff(places, prepend=-2) > 1)
    return Runs(firsts, np.diff(firsts, append=len(marked)))
