"""Turn pydantic's faults into one refusal that names the fields and the remedy."""

from collections.abc import Mapping, Sequence
from typing import Any

from gridseer.errors import InvalidInput
from gridseer.registry.names import PATTERN_RULES

MAX_FAULTS_SHOWN = 5
REMEDIES = {
    "missing": "it is required. Add it",
    "is_instance_of": "it must be a JSON object",
    "extra_forbidden": "there is no such field. Remove it, or see /docs for the spelling",
}

Fault = Mapping[str, Any]


def invalid_fields(faults: Sequence[Fault], skipped: int = 0) -> InvalidInput:
    """`skipped` is how many steps of each location come before the field, such as "body" or "query"."""
    faults = _telling(faults)
    sentences = [_describe(fault, fault["loc"][skipped:]) for fault in faults[:MAX_FAULTS_SHOWN]]
    more = f" There are {len(faults) - MAX_FAULTS_SHOWN} more faults." if len(faults) > MAX_FAULTS_SHOWN else ""
    named = [str(fault["loc"][skipped])[:100] for fault in faults[:MAX_FAULTS_SHOWN] if _names_a_field(fault, skipped)]
    return InvalidInput(" ".join(sentences) + more, "invalid_request", list(dict.fromkeys(named)))


def invalid_entries(faults: Sequence[Fault]) -> InvalidInput:
    """The same refusal for a form, whose reader knows nothing of bodies, types and items."""
    sentences: dict[str, str] = {}
    for fault in _telling(faults):
        name = str(fault["loc"][0]) if fault["loc"] else ""
        advice = _advice(fault)
        sentences.setdefault(name, f"`{name}`: {advice}." if name else f"{advice}.")
    return InvalidInput(" ".join(sentences.values()), "invalid_request", [name for name in sentences if name])


def _advice(fault: Fault) -> str:
    if fault["type"] == "missing":
        return "fill this in"
    if fault["type"].startswith("int_"):
        return "write a whole number"
    if fault["type"].startswith(("date_", "datetime_")):
        return "write a date, like 31 Dec 2026"
    plainer = {"Input should": "it must", "greater than or equal to": "at least", "less than or equal to": "at most"}
    advice = _remedy(fault)
    for words, plain in plainer.items():
        advice = advice.replace(words, plain)
    return advice


def _telling(faults: Sequence[Fault]) -> list[Fault]:
    """A field of several types gets a fault for each; that it isn't of the other types says nothing."""
    places = {_place(fault["loc"]) for fault in faults if not fault["type"].endswith("_type")}
    return [fault for fault in faults if not fault["type"].endswith("_type") or _place(fault["loc"]) not in places]


def _remedy(fault: Fault) -> str:
    message: str = REMEDIES.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    if fault["type"] == "string_pattern_mismatch":
        message = PATTERN_RULES.get(fault["ctx"]["pattern"], message)
    return message.rstrip(".")


def _place(location: Sequence[int | str]) -> str:
    """Return a place such as "rows, row 3", leaving out the names that pydantic gives a union's branches."""
    parts: list[str] = []
    for step in location:
        if isinstance(step, int):
            noun = "row" if parts in (["'rows'"], ["'history'"]) else "item"
            parts.append(f"{noun} {step + 1}")
        elif not any(mark in step for mark in ("[", "constrained-")) and step not in ("int", "float", "str", "bool"):
            parts.append(repr(step[:100]))
    return f"Field {', '.join(parts)}" if parts else "The body"


def _describe(fault: Fault, location: Sequence[int | str]) -> str:
    if fault["type"] == "json_invalid":
        return (
            f"The body is not valid JSON near character {location[0]}: {fault['ctx']['error']}. "
            "Correct it; a missing value is null, not NaN."
        )
    if not location and (fault["type"] == "missing" or isinstance(fault.get("input"), bytes)):
        return "The body must be a JSON object, sent with the header 'Content-Type: application/json'."
    return f"{_place(location)}: {_remedy(fault)}."


def _names_a_field(fault: Fault, skipped: int) -> bool:
    return len(fault["loc"]) > skipped and isinstance(fault["loc"][skipped], str)
