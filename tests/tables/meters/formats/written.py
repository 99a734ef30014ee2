"""Generated meters, written in each market standard."""

from datetime import UTC, datetime, timedelta, timezone
from itertools import groupby
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from tests.tables.files import lines

MARKET = timezone(timedelta(hours=10))
AUCKLAND, BERLIN, NEW_YORK = map(ZoneInfo, ("Pacific/Auckland", "Europe/Berlin", "America/New_York"))
SECOND = timedelta(seconds=1)


class Interval(NamedTuple):
    start: datetime  # in UTC
    minutes: int
    kwh: float | None
    estimated: bool = False

    @property
    def end(self):
        return self.start + timedelta(minutes=self.minutes)


def generated(first_day, zone, day_steps, lost=(), estimated=(), seed=0):
    """A day for each step in minutes. `lost` and `estimated` count readings from the start."""
    rng, intervals = np.random.default_rng(seed), []
    for number, minutes in enumerate(day_steps):
        start, end = (
            (datetime.fromisoformat(first_day) + timedelta(days=days)).replace(tzinfo=zone).astimezone(UTC)
            for days in (number, number + 1)
        )
        while start < end:
            kwh = None if len(intervals) in lost else round(rng.uniform(0.6, 1.4) * minutes / 60, 3)
            intervals.append(Interval(start, minutes, kwh, len(intervals) in estimated))
            start = intervals[-1].end
    return intervals


def known(intervals):
    return [one for one in intervals if one.kwh is not None]


def nem12_days(intervals, suffix="E1", serial="M1", configuration="E1", updated="20260101000000", unit="kWh"):
    rows = []
    for day, grouped in groupby(intervals, lambda one: one.start.astimezone(MARKET).date()):
        own = list(grouped)
        rows.append(f"200,NMI0000001,{configuration},1,{suffix},N1,{serial},{unit},{own[0].minutes:02},")
        rows.append(f"300,{day:%Y%m%d},{','.join(str(one.kwh or 0) for one in own)},V,,,{updated},")
        flags = ["N" if one.kwh is None else "S14" if one.estimated else "A" for one in own]
        for flag, run in groupby(enumerate(flags, 1), lambda pair: pair[1]):
            numbers = [number for number, _ in run]
            rows.append(f"400,{numbers[0]},{numbers[-1]},{flag},,")
    return rows


def nem12_of(*streams):
    return lines("100,NEM12,202601010000,FROM,TO", *streams, "900")


def nem12(intervals):
    return nem12_of(nem12_days(intervals))


def cmep(intervals):
    rows = []
    for (_, minutes), grouped in groupby(intervals, lambda one: (one.start.date(), one.minutes)):
        own = list(grouped)
        sets = [
            f"{one.end:%Y%m%d%H%M}" * (one is own[0])
            + (",N,0" if one.kwh is None else f",{'E' if one.estimated else ''},{one.kwh}")
            for one in own
        ]
        length = f"0000{minutes // 60:02}{minutes % 60:02}"
        rows.append(f"MEPMD01,19970819,S,,,,202601010000,M1,OK,E,KWH,1,{length},{len(own)},{','.join(sets)},H1A2B")
    return lines(rows)


def eiep3(intervals):
    rows = []
    for day, own in groupby(intervals, lambda one: one.start.astimezone(AUCKLAND).date()):
        rows += [
            f"DET,0000000001AB123,S1,{'E' if one.estimated else 'F'},{day:%d/%m/%Y},{period},{one.kwh},,,X,"
            for period, one in enumerate(own, 1)
            if one.kwh is not None
        ]
    return lines(f"HDR,ICPHH,11.0,FROM,FROM,TO,01/01/2026,10:00:00,1,{len(rows)},202512,E,I", rows)


def eiep13a_details(intervals, register="UN,24", serial="M1", clock=""):
    zone = timezone(timedelta(hours=12)) if clock else AUCKLAND
    return [
        f"DET,,0000000001AB123,000,{clock},{serial},X,{register},"
        f"{(one.start + SECOND).astimezone(zone):%d/%m/%Y %H:%M:%S},{one.end.astimezone(zone):%d/%m/%Y %H:%M:%S},"
        f"{'ES' if one.estimated else 'RD'},{one.kwh},"
        for one in known(intervals)
    ]


def eiep13a_of(rows):
    return lines(f"HDR,ICPCONS,1.1,FROM,FROM,CUST,01/01/2026,1,{len(rows)},01/01/2025,31/12/2025", rows)


def eiep13a(intervals):
    return eiep13a_of(eiep13a_details(intervals))


def mscons_of(*messages):
    texts = (f"UNH+1+MSCONS:D:04B:UN:2.4b'{body}UNT+9+1'" for body in messages)
    return f"UNA:+,? 'UNB+UNOC:3+1:500+2:500+260101:0900+R++TL'{''.join(texts)}UNZ+1+R'"


def mscons_body(intervals, written="202601010900", function=9):
    def stamp(moment):
        return f"{moment.astimezone(BERLIN):%Y%m%d%H%M?%z}"[:-2]

    readings = (
        f"QTY+{20 if one.kwh is None else 67 if one.estimated else 220}:{str(one.kwh or 0).replace('.', ',')}'"
        f"DTM+163:{stamp(one.start)}:303'DTM+164:{stamp(one.end)}:303'\n"
        for one in intervals
    )
    start = f"BGM+7+R+{function}'DTM+137:{written}:203'UNS+D'LOC+172+DE01'LIN+1'PIA+5+1-1?:1.29.0:SRW'"
    return start + "".join(readings)


def mscons(intervals):
    return mscons_of(mscons_body(intervals))


def atom_entry(content, **links):
    tags = "".join(f'<link rel="{rel}" href="{href}"/>' for rel, hrefs in links.items() for href in hrefs.split())
    return f"<entry>{tags}<content>{content}</content></entry>\n"


def espi(name, **fields):
    return f"<espi:{name}>{''.join(f'<espi:{key}>{text}</espi:{key}>' for key, text in fields.items())}</espi:{name}>"


def interval_block(intervals):
    readings = (
        "<espi:IntervalReading>"
        + espi("ReadingQuality", quality=8 if one.estimated else 17)
        + espi("timePeriod", duration=one.minutes * 60, start=int(one.start.timestamp()))
        + f"<espi:value>{round(one.kwh * 10**6)}</espi:value></espi:IntervalReading>\n"
        for one in known(intervals)
    )
    return f"<espi:IntervalBlock>{''.join(readings)}</espi:IntervalBlock>"


def feed(*entries):
    return f'<?xml version="1.0"?>\n<feed xmlns:espi="http://naesb.org/espi">{"".join(entries)}</feed>'


def green_button(intervals):
    local = espi("LocalTimeParameters", dstEndRule="B40E2000", dstOffset=3600, dstStartRule="360E2000", tzOffset=-18000)
    return feed(
        atom_entry(espi("UsagePoint"), self="UsagePoint/7"),
        atom_entry(local),
        atom_entry(espi("MeterReading"), self="UsagePoint/7/MeterReading/1", related="ReadingType/1"),
        atom_entry(interval_block(intervals), up="UsagePoint/7/MeterReading/1/IntervalBlock"),
        atom_entry(espi("ReadingType", flowDirection=1, powerOfTenMultiplier=-3, uom=72), self="ReadingType/1"),
    )


def nem13_row(start, end, dial, advance, flags=("A", "A"), multiplier=1):
    return (
        f"250,NMI0000001,11,1,11,11,M1,E,{dial:08.1f},{start:%Y%m%d}103000,{flags[0]},,,"
        f"{dial + advance:08.1f},{end:%Y%m%d}103000,{flags[1]},,,{advance * multiplier},kWh,,20260101000000,"
    )


def nem13_of(rows):
    return lines("100,NEM13,202601010000,FROM,TO", rows, "900")
