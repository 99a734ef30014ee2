"""The spellings of one date or time."""

import re
import unicodedata
from typing import Literal, NamedTuple

from gridseer.timeline.units import DAY_SECONDS, MINUTE_SECONDS

_MAX_STAMP_LENGTH = 80
_MAX_OFFSET_HOURS = 14
_NOON = 12
_MONTH_NAMES = (
    "january januar januari janvier janv enero ene gennaio gen janeiro",
    "february februar februari fevrier fevr fev febrero febbraio fevereiro",
    "march marz maerz mrz maart mrt mars marzo marco",
    "april avril avr abril abr aprile",
    "may mai mei mayo maggio mag maio maj",
    "june juni juin junio giugno giu junho",
    "july juli juillet juil julio luglio lug julho",
    "august augustus aout agosto ago",
    "september sept septembre septiembre settembre set setembro",
    "october oktober okt octobre octubre ottobre ott outubro out",
    "november novembre noviembre novembro",
    "december dezember dez decembre diciembre dic dicembre dezembro",
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in (names[:3], *names.split())}
# CST, IST and BST each name several zones, so they are read as a plain clock.
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "mez": 1, "mesz": 2, "eet": 2, "eest": 3}
_CLOCK = re.compile(
    r"(?:^|(?<=\d)t|[ ,_]+|(?<=日)|(?<=\d{4}):)(?P<half>上午|下午)? ?(?P<hour>\d\d?)"
    r"(?:[:h时](?P<minute>\d\d)分?(?::?(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?秒?)?|(?= ?[ap]\.?m))"
    r" ?(?P<noon>[ap]\.? ?m\.?)? ?(?P<zone>z|utc|gmt|uhr|h|[a-z]{1,3}[tz])?"
    r" ?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?(?:\[[\w/]+\])?$",
    re.ASCII,
)
_COMPACT_DAY = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)", re.ASCII)
_COMPACT = re.compile(_COMPACT_DAY.pattern + r"[t ]?(\d\d)(\d\d)(\d\d)?(z)?", re.ASCII)
_WHOLE_HOUR = re.compile(r"(\d{4}[-/年]\d\d?[-/月]\d\d?日?)[ t](\d\d?)[h时]?", re.ASCII)
_DOTTED_CLOCK = re.compile(r"(.{6,}?\d),?(?:t| (?:klo?\.? )?)(\d\d?\.\d\d(?:\.\d\d|\b).*)", re.ASCII)
_YEAR_FIRST = re.compile(r"([12]\d{3}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)[日.]?", re.ASCII)
_YEAR_MONTH = re.compile(r"((?:19|20)\d\d)(?:[-/](\d\d)|年(\d\d?)月)", re.ASCII)
_MONTH_YEAR = re.compile(r"(0[1-9]|1[0-2])/((?:19|20)\d\d)", re.ASCII)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?([12]\d{3}|\d\d)", re.ASCII)
_OUTLINE_NUMBER = re.compile(r"\d\d?\. ?\d\d?\. ?\d\d")  # such as 1.2.10
_WEEKDAY = re.compile(
    r"^(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|mo|di|mi|do|fr|sa|so|ma|wo|vr|za|zo)\.?,? "
    r"| ?(?:星期|周).$"
)
_DAY_NAMED_MONTH = re.compile(r"(\d\d?)(?:st|nd|rd|th|er)?[-/. ]*(?:de )?([a-z]+)[-/., ]*(?:de )?([12]\d{3}|\d\d)")
_NAMED_MONTH_DAY = re.compile(r"([a-z]+)[-/. ]*(?:(\d\d?)(?:st|nd|rd|th)?[-/., ]+)?([12]\d{3})")
_PERIOD_JOINT = re.compile(r" (?:to|bis|tot|a|à|al|[-/]) | ?[–~至] ?|(?<=:\d\d)[-/]|(?<= \d\d\.\d\d)-|(?<=[ap]m)-")
_DOTTED_END = re.compile(r"\d\d?\.\d\d")
_OFFSET = re.compile(r"(?:0\d|1[0-2]):?[03]0")


class TimeOfDay(NamedTuple):
    seconds: int  # since midnight; 24:00 is a whole day
    utc_offset_seconds: int | None = None


class Day(NamedTuple):
    """In the order "open", `month` and `day` are the first two numbers as written, and may have to swap."""

    year: int
    month: int
    day: int
    order: Literal["known", "open", "dotted"] = "known"


def split_stamp(text: str) -> tuple[str, TimeOfDay | None]:
    """Split tidy, lower-case text into its date and its time of day. Either may be absent."""
    if len(text) > _MAX_STAMP_LENGTH:
        return text, None
    if compact := _COMPACT.fullmatch(text):
        text = f"{text[:8]} {compact[4]}:{compact[5]}:{compact[6] or '00'}{compact[7] or ''}"
    if whole_hour := _WHOLE_HOUR.fullmatch(text):
        text = f"{whole_hour[1]} {whole_hour[2]}:00"
    if (dotted := _DOTTED_CLOCK.fullmatch(text)) and read_day(dotted[1]):
        text = f"{dotted[1]} {dotted[2].replace('.', ':', 2)}"
    found = _CLOCK.search(text)
    clock = _clock(found) if found else None
    return (text[: found.start()].rstrip(" -,"), clock) if found and clock else (text, None)


def read_day(text: str) -> Day | None:
    """Read tidy, lower-case text as a date, without checking it against the calendar."""
    if len(text) > _MAX_STAMP_LENGTH:
        return None
    text = _WEEKDAY.sub("", text)
    if found := _YEAR_FIRST.fullmatch(text) or _COMPACT_DAY.fullmatch(text):
        return Day(int(found[1]), int(found[2]), int(found[3]))
    if found := _YEAR_MONTH.fullmatch(text):
        return Day(int(found[1]), int(found[2] or found[3]), 1)
    if found := _MONTH_YEAR.fullmatch(text):
        return Day(int(found[2]), int(found[1]), 1)
    if found := _YEAR_LAST.fullmatch(text):
        if _OUTLINE_NUMBER.fullmatch(text) and len(text) < len("01.02.10"):
            return None
        return Day(int(found[4]), int(found[1]), int(found[3]), "dotted" if found[2] == "." else "open")
    text = unicodedata.normalize("NFD", text).encode("ascii", "ignore").decode()
    if (found := _DAY_NAMED_MONTH.fullmatch(text)) and found[2] in _MONTHS:
        return Day(int(found[3]), _MONTHS[found[2]], int(found[1]))
    if (found := _NAMED_MONTH_DAY.fullmatch(text)) and found[1] in _MONTHS:
        return Day(int(found[3]), _MONTHS[found[1]], int(found[2] or 1))
    return None


def _clock(found: re.Match[str]) -> TimeOfDay | None:
    hour, minute, second = (int(found[part] or 0) for part in ("hour", "minute", "second"))
    half = found["noon"] or found["half"]
    if half and hour <= _NOON:
        hour = hour % _NOON + (_NOON if half[0] in "p下" else 0)
    # Spreadsheets hold times as fractions of a day, and write 00:14:59.999 for a quarter past.
    seconds = hour * 3600 + minute * 60 + second + ((found["fraction"] or "0") >= "5")
    if max(minute, second) >= MINUTE_SECONDS or seconds > DAY_SECONDS or int(found["hours"] or 0) > _MAX_OFFSET_HOURS:
        return None
    if found["sign"]:
        return TimeOfDay(
            seconds, int(found["sign"] + "1") * (int(found["hours"]) * 3600 + int(found["minutes"] or 0) * 60)
        )
    return TimeOfDay(seconds, _ZONE_HOURS[found["zone"]] * 3600 if found["zone"] in _ZONE_HOURS else None)


def split_period(text: str) -> tuple[str, str]:
    """The start and end of tidy, lower-case text such as "00:00-00:15"; the end is empty if it is no period."""
    for joint in _PERIOD_JOINT.finditer(text[:160]):
        start, end = text[: joint.start()], text[joint.end() :]
        # In "2025-04-03 00:00-05:00" the tail is an offset from UTC.
        is_offset = joint[0] == "-" and split_stamp(start)[0] and _OFFSET.fullmatch(end)
        if _DOTTED_END.fullmatch(end) and _DOTTED_CLOCK.fullmatch(start):
            end = end.replace(".", ":")
        if not is_offset and is_stamp(start) and is_stamp(end):
            return start, end
    return text, ""


def is_stamp(text: str) -> bool:
    """Whether tidy, lower-case text is a date, a time of day or both."""
    day, clock = split_stamp(text)
    return read_day(day) is not None if day else clock is not None
