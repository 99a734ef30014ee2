"""The fields of an options model as a person types them, in a form or on the command line."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import BaseModel

from gridseer.errors import InvalidInput

EVERY_OTHER = "*"
_KEY_AND_VALUE = re.compile(r"(.*)[:\t](.*)")


@dataclass(frozen=True)
class Field:
    name: str
    description: str
    types: frozenset[str]  # JSON Schema's
    choices: tuple[str, ...]
    default: Any

    @property
    def takes_many(self) -> bool:
        return bool(self.types & {"array", "object"})


@cache
def fields_of(*models: type[BaseModel]) -> dict[str, Field]:
    found = {}
    for model in models:
        for name, schema in model.model_json_schema()["properties"].items():
            branches = schema.get("anyOf", [schema])
            types = frozenset(branch.get("type", "null") for branch in branches) - {"null"}
            choices = tuple(choice for branch in branches for choice in branch.get("enum", ()))
            found[name] = Field(name, schema.get("description", ""), types, choices, schema.get("default"))
    return found


def typed_in(fields: dict[str, Field], pairs: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """Give texts the shape of their fields, and leave the rest to validation.

    A list takes an item a line, an object `key:value` a line, and either may be given several times.
    """
    texts: defaultdict[str, list[str]] = defaultdict(list)
    for name, text in pairs:
        if name in fields:
            texts[name] += filter(str.strip, text.splitlines() if fields[name].takes_many else [text])
    return {name: _shaped(fields[name], given) for name, given in texts.items() if given}


def _shaped(field: Field, texts: list[str]) -> Any:
    if "array" in field.types:
        return texts
    entries = [_KEY_AND_VALUE.fullmatch(text) for text in texts]
    if "object" not in field.types or ("number" in field.types and not any(entries)):
        return texts[-1].strip()
    if "number" not in field.types and not all(entries):
        message = f"Write each entry of `{field.name}` as key:value, such as 2024:103.5."
        raise InvalidInput(message, "invalid_request", [field.name])
    pairs = (entry.groups() if entry else (EVERY_OTHER, text) for entry, text in zip(entries, texts, strict=True))
    return {key.strip(): value.strip() for key, value in pairs}


def only(model: type[BaseModel], values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in model.model_fields}
