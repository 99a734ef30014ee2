"""What the OpenAPI spec says beyond single routes."""

from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter

from gridseer.api.problems import PROBLEM_JSON, Problem

DESCRIPTION = """
Forecast a meter fleet's online rate, estimate project costs, and fill gaps in meter readings.

- The examples use generated data, and the models that `gridseer serve --demo` (or `make run`) trains on it.
- An estimate has a `value`, and bounds that hold 80 % of outcomes unless you ask for another `level`.
- `findings` say what was noticed in your data or done to it.
- The [console](/) does the same jobs from files, without JSON.
"""
PROBLEMS = {"4XX": "Refused; `detail` says why.", "503": "The service can't do it now; `detail` says why."}


def _describe_problems(spec: dict[str, Any]) -> None:
    """Replace FastAPI's own error body with the problem details that every route gives."""
    schemas = spec["components"]["schemas"]
    for name in ("HTTPValidationError", "ValidationError"):
        schemas.pop(name, None)
    schemas["Problem"] = TypeAdapter(Problem).json_schema()
    content = {PROBLEM_JSON: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for operation in _operations(spec):
        operation["responses"].pop("422", None)
        for status, meaning in PROBLEMS.items():
            operation["responses"][status] = {"description": meaning, "content": content}


def _tidy_forms(spec: dict[str, Any]) -> None:
    """Put required fields first and blank the others, which Swagger UI would fill with the word "string"."""
    for operation in _operations(spec):
        if form := operation.get("requestBody", {}).get("content", {}).get("multipart/form-data"):
            schema = spec["components"]["schemas"][form["schema"]["$ref"].rpartition("/")[2]]
            fields = schema["properties"]
            schema["properties"] = {name: fields[name] for name in schema.get("required", ())} | fields
            for name, field in fields.items():
                if name not in schema.get("required", ()) and "default" not in field:
                    is_list = any(branch.get("type") == "array" for branch in field.get("anyOf", [field]))
                    field["examples"] = [[] if is_list else ""]


def _fill_in_parameters(spec: dict[str, Any]) -> None:
    """Swagger UI fills in a parameter's own example, and not its schema's."""
    for operation in _operations(spec):
        for parameter in operation.get("parameters", ()):
            if parameter["required"] and (examples := parameter["schema"].get("examples")):
                parameter["example"] = examples[0]


def _operations(spec: dict[str, Any]) -> list[dict[str, Any]]:
    return [operation for path in spec["paths"].values() for operation in path.values()]


def complete_spec(app: FastAPI) -> None:
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        spec = generate()
        _describe_problems(spec)
        _tidy_forms(spec)
        _fill_in_parameters(spec)
        for name, schema in spec["components"]["schemas"].items():
            schema["title"] = name  # generators name their classes by it, and every kind of Page has the same
        return spec

    app.openapi = openapi  # type: ignore[method-assign]
