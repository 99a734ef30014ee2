"""Units of readings, and which `kind` of reading a column's name and unit allow."""

import re
from collections.abc import Sequence

from gridseer.columns.cells import shown, tidy
from gridseer.errors import InvalidInput
from gridseer.readings import Kind
from gridseer.tables.meters.detect import words

_UNIT = re.compile(r"(?<![a-z0-9])([kmg]?)(wh|varh|vah|w|var|va)(?![a-z0-9])|(?<![a-z])(m3|therms?|ccf)(?![a-z0-9])")
_SPELT_OUT = {
    r"kilo-?watt[- ]?hours?|kw[ ·*.]h\b|千瓦·?时|(?<=[(\[])度": " kwh ",
    r"mega-?watt[- ]?hours?|mw[ ·*.]h\b|兆瓦时": " mwh ",
    r"watt[- ]?hours?": " wh ",
    r"kilo-?watts?|千瓦": " kw ",
    r"mega-?watts?|兆瓦": " mw ",
    r"watts?\b": " w ",
}
_PREFIXES = {"": "", "k": "k", "m": "M", "g": "G"}
_BASES = {"wh": "Wh", "varh": "varh", "vah": "VAh", "w": "W", "var": "var", "va": "VA"}
_POWER_WORDS = words.Words("power demand leistung vermogen puissance potenza potencia max min avg mean 功率")


def unit_in(text: str) -> str:
    """The unit that a name or a title states, in its usual spelling; empty if it states none."""
    text = re.sub(r"(?<=[a-z])(?=[KM]W)", " ", tidy(text[:300])).lower()
    for spelt, symbol in _SPELT_OUT.items():
        text = re.sub(spelt, symbol, text)
    for found in reversed(list(_UNIT.finditer(text))):
        if found[3]:
            return found[3]
        # "Block W" and "VA hospital" are names, unless brackets or a word for power make them units.
        bare = not found[1] and not found[2].endswith("h") and text.strip() != found[0]
        if not bare or text[: found.start()].rstrip().endswith(("(", "[")) or _POWER_WORDS.within(text):
            ten_thousands = "万" if text[: found.start()].rstrip().endswith("万") else ""
            return ten_thousands + _PREFIXES[found[1]] + _BASES[found[2]]
    return ""


def is_power(unit: str) -> bool:
    return unit.endswith(("W", "var", "VA"))


def base_unit(unit: str) -> str:
    return unit.lstrip("万kMG")


def unit_allows(unit: str, kind: Kind | None) -> bool:
    return not unit or kind is None or is_power(unit) == (kind == "power")


def without_other_quantities(channels: Sequence[tuple[str, str]], wanted: list[bool]) -> list[bool]:
    """Of the wanted channels, those that are not money, volts or the like. Rows can name any quantity."""
    is_known = {unit: bool(unit_in(unit) or base_unit(unit) in _BASES.values()) for _, unit in channels}
    has_known = any(fits and is_known[unit] for (_, unit), fits in zip(channels, wanted, strict=True))

    def is_other(name: str, unit: str) -> bool:
        if is_known[unit]:
            return False
        return bool(unit and has_known) or words.NEVER_ENERGY.within(name) or words.PRICE.within(name)

    kept = [fits and not is_other(*channel) for channel, fits in zip(channels, wanted, strict=True)]
    return kept if any(kept) else wanted


def without_power(channels: Sequence[tuple[str, str]], wanted: list[bool]) -> list[bool]:
    """Of the wanted channels, those that can be energy. Where no unit is given, a name may still say power."""
    kept = [
        fits and bool(unit or not words.POWER.within(name) or words.USAGE.within(name))
        for (name, unit), fits in zip(channels, wanted, strict=True)
    ]
    if any(wanted) and not any(kept):
        raise InvalidInput(
            f"`kind` is `interval`, but {shown(channels[wanted.index(True)][0])} names power. Set `kind` to `power`, "
            "or name the column in `value_columns` if it holds energy.",
            "kind_contradicts_header",
            fields=["kind", "value_columns"],
        )
    return kept


def dials_among(names: Sequence[str]) -> list[bool]:
    """Which names say "cumulative dial". "Reading" alone can be either; beside a column of usage it is the dial."""
    beside_usage = any(words.USAGE.within(name) and not words.READING.within(name) for name in names)
    return [words.REGISTER.within(name) or (beside_usage and words.READING.within(name)) for name in names]


def of_kind(channels: Sequence[tuple[str, str]], kind: Kind | None, dials: Sequence[bool] | None = None) -> list[bool]:
    """Which of these names and units can be readings of this kind. If none can, the kind is refused."""
    allowed = [unit_allows(unit, kind) for _, unit in channels]
    if channels and not any(allowed):
        name, unit = channels[0]
        remedy = "`power`" if is_power(unit) else "`interval`, or `register` for a cumulative dial"
        raise InvalidInput(
            f"`kind` is `{kind}`, but {shown(name) if name else 'the file'} is in {unit}. Set `kind` to {remedy}.",
            "kind_contradicts_unit",
            fields=["kind"],
        )
    if kind is None or dials is None:
        return allowed
    fitting = [fits and dial == (kind == "register") for fits, dial in zip(allowed, dials, strict=True)]
    if any(fitting) or not channels:
        return fitting
    if kind == "register":
        return allowed
    raise InvalidInput(
        f"`kind` is `{kind}`, but {shown(channels[allowed.index(True)][0])} names a cumulative dial. Set `kind` to "
        "`register`, or name the column in `value_columns` if it isn't one.",
        "kind_contradicts_header",
        fields=["kind", "value_columns"],
    )
