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


def describe_problems(app: FastAPI) -> None:
    """Replace FastAPI's own error body in the spec with the problem details that every route gives."""
    generate = app.openapi
    content = {PROBLEM_JSON: {"schema": {"$ref": "#/components/schemas/Problem"}}}

    def openapi() -> dict[str, Any]:
        spec = generate()
        schemas = spec["components"]["schemas"]
        for name in ("HTTPValidationError", "ValidationError"):
            schemas.pop(name, None)
        schemas["Problem"] = TypeAdapter(Problem).json_schema()
        for path in spec["paths"].values():
            for operation in path.values():
                operation["responses"].pop("422", None)
                operation["responses"]["4XX"] = {"description": "Refused; `detail` says why.", "content": content}
                operation["responses"]["503"] = {"description": "The service can't do it now.", "content": content}
        return spec

    app.openapi = openapi  # type: ignore[method-assign]
