"""The fields of an options model as a person types them, in a form or on the command line."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import BaseModel

from gridseer.errors import InvalidInput
from gridseer.presentation.figures import as_typed
from gridseer.presentation.spellings import typed_duration, typed_moment, typed_number, typed_time
from gridseer.presentation.tariffs import tariff_lines, typed_tariff

EVERY_OTHER = "*"
TARIFF = "tariff"
SHARES = ("escalation_rate", "level", "threshold", "target")
USUAL_UNITS = {"max_gap": "days"}
_KEY_AND_VALUE = re.compile(r"(.*)[:\t=](.*)")

Schema = Mapping[str, Any]  # JSON Schema


@dataclass(frozen=True)
class Field:
    name: str
    description: str
    types: frozenset[str]  # JSON Schema's
    choices: tuple[str, ...]
    default: Any
    scalar: Schema  # of the value, or of each item of a list or object

    @property
    def takes_many(self) -> bool:
        return bool(self.types & {"array", "object"})

    @property
    def is_nested(self) -> bool:
        """Such a field can be typed only as JSON."""
        return self.name != TARIFF and ("$ref" in self.scalar or self.scalar.get("type") in ("array", "object"))


@cache
def fields_of(*models: type[BaseModel]) -> dict[str, Field]:
    found = {}
    for model in models:
        for name, schema in model.model_json_schema()["properties"].items():
            branches = schema.get("anyOf", [schema])
            types = frozenset(branch.get("type", "null") for branch in branches) - {"null"}
            choices = tuple(choice for branch in branches for choice in branch.get("enum", ()))
            description, default = schema.get("description", ""), schema.get("default")
            found[name] = Field(name, description, types, choices, default, _scalar(branches[0]))
    return found


def _scalar(schema: Schema) -> Schema:
    items = [schema.get("items"), schema.get("additionalProperties"), *schema.get("patternProperties", {}).values()]
    return next((item for item in items if isinstance(item, dict)), schema)


def typed_in(fields: dict[str, Field], pairs: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """Give texts the shape and spelling of their fields, and leave the rest to validation.

    A list takes an item a line, an object `key:value` a line, and either may be given several times.
    """
    texts: defaultdict[str, list[str]] = defaultdict(list)
    for name, text in pairs:
        if name in fields:
            by_line = fields[name].takes_many and not fields[name].is_nested
            texts[name] += filter(str.strip, text.splitlines() if by_line else [text])
    day_first = {"true": True, "false": False}.get("".join(texts["day_first"][-1:]).lower())
    values = {}
    for name, given in texts.items():
        if not given:
            continue
        try:
            values[name] = _shaped(fields[name], given, day_first)
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"`{name}`: {error}.", "invalid_request", [name]) from None
    return values


def _shaped(field: Field, texts: list[str], day_first: bool | None) -> Any:
    if field.name == TARIFF:
        text = "\n".join(texts).strip()
        as_json = text if text.startswith("{") else json.dumps(typed_tariff(text))
        return as_json if "string" in field.types else json.loads(as_json)
    if field.is_nested:
        return json.loads(texts[-1])
    if "array" in field.types:
        if field.name == "quantiles":  # P50, P80
            texts = re.split(r"[;,] |;|,(?=[pP])| (?=[pP\d])", " ".join(texts))
        return [_spelled(field, text, day_first) for text in texts if text.strip()]
    entries = [_KEY_AND_VALUE.fullmatch(text) for text in texts]
    if "object" not in field.types or ("number" in field.types and not any(entries)):
        return _spelled(field, texts[-1].strip(), day_first)
    if "number" not in field.types and not all(entries):
        raise ValueError("write each entry with a colon, such as 2024: 103.5")
    pairs = (entry.groups() if entry else (EVERY_OTHER, text) for entry, text in zip(entries, texts, strict=True))
    return {key.strip(): _spelled(field, value.strip(), day_first) for key, value in pairs}


def _spelled(field: Field, text: str, day_first: bool | None) -> str:
    if field.scalar.get("type") in ("number", "integer") and "string" not in field.types:
        return typed_number(text, field.scalar.get("maximum", field.scalar.get("exclusiveMaximum")))
    if field.scalar.get("format") in ("date", "date-time"):
        return typed_moment(text.strip(), day_first)
    if field.scalar.get("format") == "time-local":
        return typed_time(text.strip())
    if field.scalar.get("format") == "duration":
        return typed_duration(text.strip(), USUAL_UNITS.get(field.name, ""))
    return text


def as_texts(name: str, value: Any) -> list[str]:
    """Return what a person would type to give a field this JSON value."""
    if name == TARIFF:
        return [tariff_lines(value)]
    if isinstance(value, dict):
        general = [as_texts(name, value[EVERY_OTHER])[0]] if EVERY_OTHER in value else []
        return general + [f"{key}: {as_texts(name, item)[0]}" for key, item in value.items() if key != EVERY_OTHER]
    if name in SHARES and isinstance(value, float):
        return [f"{100 * value if value <= 1 else value:.10g} %"]
    return [as_typed(item) for item in (value if isinstance(value, list) else [value])]


def only(model: type[BaseModel], values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in model.model_fields}
