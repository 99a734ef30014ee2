"""A unit typed after a number, as in "220kV" or "48.9 km"."""

import re

# Single letters other than m and V are left out, since "2A" and "3T" are more often the names of types.
_UNITS = (
    "kV V km m mi mile miles ft mm mm2 m2 km2 ha m3 kW MW GW kWh MWh GWh kVA MVA kvar Mvar kA kg tonnes "
    "days weeks months years °C 千伏 公里 千米 米 兆瓦 千瓦 万元 亿元"
)
_BY_KEY = {unit.casefold(): unit for unit in _UNITS.split()}
_WITH_UNIT = re.compile(r"([-+]?[\d.,' ]*\d) ?([^\W\d_]\w{0,5}|°C)")


def split_unit(text: str) -> tuple[str, str]:
    """Tidy text without its unit, and the unit in its usual spelling, which is empty if there is none."""
    found = _WITH_UNIT.fullmatch(text)
    unit = _BY_KEY.get(found[2].casefold(), "") if found and found[2] != "M" else ""  # 5M is five million
    return (found[1], unit) if found and unit else (text, "")


def unit_of_column(name: str) -> str:
    """The unit that ends a name such as `length_km` or "Voltage (kV)"; empty if none does."""
    words = re.findall(r"[^\W_]+", name)
    return _BY_KEY.get(words[-1].casefold(), "") if len(words) > 1 else ""
