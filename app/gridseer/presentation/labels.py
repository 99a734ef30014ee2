"""What people call the API's fields and their choices. A field that isn't here is called by its own name."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from gridseer.presentation.figures import SPACE, day_and_time, figure


class Label(NamedTuple):
    title: str
    help: str | None = None  # without one, the field's description in the API serves


LABELS = {
    "model": Label("Model name", "Letters, digits, dots and dashes. A name in use gets a new version."),
    "target": Label("Column to predict", ""),
    "date": Label("Column of days", ""),
    "group": Label("Column of districts", "Leave it if there are none, or if each has its own columns."),
    "fleet_size": Label("Column of meters expected"),
    "year_column": Label("Column of years"),
    "unit": Label("Unit", "Of the costs, such as million EUR."),
    "exclude": Label("Leave out", "Tick any column that isn't known when you need the estimate."),
    "features": Label("Use only", "With none ticked, the inputs are selected for you."),
    "escalation_rate": Label("Yearly rise in prices", "Such as 3 %. It puts costs of different years in one money."),
    "price_index": Label("Price index", "A line for each year, such as 2024: 103.5. Two columns can be pasted in."),
    "promote": Label("Put in production", "Automatic does so unless the version is worse, or needs other columns."),
    "recipe": Label("Recipe", "The published steps are those of the paper that the method comes from."),
    "horizon_days": Label("Days ahead"),
    "rfe_repeats": Label("Repeats of the selection"),
    "level": Label("Level of the bounds", "80 % gives bounds that hold eight outcomes in ten."),
    "threshold": Label("Collection target", "Such as 98 %."),
    "days": Label("Days ahead", ""),
    "as_of": Label("Today's date", "Its half-collected readings are left out."),
    "max_age_days": Label("Oldest history to accept", "How many days before today's date the file may end."),
    "visits": Label("Visits today", "How many the crews can make. An incident is one visit."),
    "since": Label("Learn from", "The first day to learn from. By default, the file's."),
    "decimal": Label("Decimal mark", "Needed where 1,234 could be read either way."),
    "decimals": Label("Decimal places", "Round the fills, keeping their totals."),
    "day_first": Label("Day first", "Yes if 03/04/2025 is 3 April, no if it is 4 March."),
    "kind": Label("Kind of readings", ""),
    "method": Label("Method", "Automatic blends whatever does best on the meter's own readings."),
    "holidays": Label("Holidays", "Your own holidays and shutdown days, one a line."),
    "country": Label("Country", "Whose public holidays apply, such as CN, GB or US-CA."),
    "timezone": Label("Time zone", "Needed where the meters' clock changes in summer."),
    "max_gap": Label("Longest gap to fill", "Such as 14 days or 6 hours."),
    "period_start": Label("Period from", "Such as 1 Dec 2026. Other readings serve as history."),
    "period_end": Label("Period until", "This day is not included."),
    "tariff": Label("Tariff bands", "To total apart, one a line, such as peak: mon-fri 16:00-20:00."),
    "replace_suspect": Label(
        "Replace suspect readings", "Automatic replaces what can't be true; Yes also the doubtful."
    ),
    "multiplier_applied": Label(
        "Multiplier applied", "Whether the readings already include the multiplier in the file."
    ),
    "reference_meters": Label("Meters to lean on", "Others of the file that move alike, or * for all."),
    "known_ahead": Label("Known ahead", "Causes that you know for the days to come, such as planned outages."),
    "history": Label("The latest days"),
    "ahead": Label("The days to come"),
    "rank_by": Label("Rank districts by", ""),
    "quantiles": Label("Quantiles", "Such as P50, P80, P90."),
    "group_by": Label("Totals by", "A column of the file, such as region or year."),
    "shared_risk": Label("Shared risk", "What may move all costs together, such as 10 %."),
    "per": Label("Cost per", "An input, such as the length."),
    "price_year": Label("Price year"),
    "keep_suspect_costs": Label("Keep all suspect costs"),
    "keep_suspect_rows": Label("Suspect rows to keep", "The rows whose costs look mistyped and are real, one a line."),
    "increasing": Label("More never costs less"),
    "decreasing": Label("More never costs more", ""),
    "inherit": Label("Keep the model's settings", "Those left empty here come from its version in production."),
    "in_training": Label("Trained on these", "Whether the model learned from these very projects."),
    "spellings": Label("Same category", "One a line, such as Mountainous: mountain."),
    "meters": Label("Meters expected"),
    "layout": Label("Layout", "What several columns of readings are."),
    "step": Label("Step of the result", "Such as 15 minutes or 1 day. By default, each meter's own."),
    "run": Label("Previous run"),
    "stamps": Label("Times mark the interval's", ""),
}
CHOICES = {
    ".": "Point",
    ",": "Comma",
    "auto": "Automatic",
    "true": "Yes",
    "false": "No",
    "default": "The most accurate",
    "classic": "The published steps",
    "rfe": "Recursive elimination",
    "bits_forest": "Random Bits Forest",
    "bayes": "Bayesian search",
    "de": "Differential evolution",
    "lowess": "Self-tuning LOWESS",
    "linear": "Straight line",
    "like_day": "Like days",
    "vee": "Industry rules (VEE)",
    "breach_probability": "Chance of a miss",
    "meter_days_lost": "Meter-days lost",
    "long": "Channels of one meter",
    "meter_columns": "A meter each",
    "day_rows": "The intervals of a day",
}
# Why a bill is held, where the finding's code would not say it.
HOLDS = {
    "gap_too_long": "Gap too long to fill",
    "too_few_readings": "Too few readings to fill from",
    "zero_run": "Long run of zeros",
    "standby_run": "Long run at standby",
    "stuck_value": "Stuck on one value",
    "scale_change": "Unit or multiplier changed",
    "sign_change": "Sign reversed",
    "level_shift": "Large shift in use",
    "ends_early": "Stopped reporting",
    "source_suspect": "Distrusted by the source",
    "period_not_settled": "The period has days with no run yet",
}
_SETTING = re.compile(r"” (is|to) (true or false|true|false)\b")
# One in quotes is the user's own text, and one with a UTC offset is left whole.
_ISO_MOMENT = re.compile(r"(?<![\w'“-])\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::00)?)?(?![\w'”+-]|:\d| \d\d:)")
_EXPONENT_FORM = re.compile(r"(?<![\w'.])\d(?:\.\d+)?e[-+]\d\d(?![\w'])")


def label_of(name: str) -> Label:
    return LABELS.get(name) or Label(spelt_out(name))


def spelt_out(code: str) -> str:
    return code.replace("_", " ").capitalize()


def hold_names(codes: list[str]) -> str:
    return "; ".join(HOLDS.get(code) or spelt_out(code) for code in codes)


def choice_name(choice: str) -> str:
    return CHOICES.get(choice) or (spelt_out(choice) if choice.replace("_", "").isalpha() else choice)


def in_plain_words(message: str, own_labels: Mapping[str, Label] | None = None) -> str:
    """Rewrite a message for a form's reader: what it sets as `code` gets its label, and figures their plain form."""
    pieces = message.split("`")
    pieces[1::2] = (f"“{_named(code, own_labels or {})}”" for code in pieces[1::2])
    text = _SETTING.sub(lambda found: found[0].replace("true", "Yes").replace("false", "No"), "".join(pieces))
    text = _EXPONENT_FORM.sub(lambda found: figure(float(found[0])), text)
    return _ISO_MOMENT.sub(_with_named_month, text).replace(" %", f"{SPACE}%")


def of_one_row(message: str) -> str:
    """The same, where there is only one row and so no need to name it."""
    text = message.replace("Row 1: ", "").replace(", row 1:", ":")
    return in_plain_words(text[:1].upper() + text[1:])


def _with_named_month(found: re.Match[str]) -> str:
    with suppress(ValueError):
        return day_and_time(found[0])
    return found[0]


def _named(code: str, own_labels: Mapping[str, Label]) -> str:
    if code in own_labels:
        return own_labels[code].title
    if code in CHOICES:
        return CHOICES[code]
    return label_of(code).title if code.isidentifier() and code.islower() else code
