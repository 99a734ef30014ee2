"""What the fleet routes share."""

from typing import Annotated, Any

from fastapi import Path

from gridseer.access.keys import Caller, Scope
from gridseer.api.routing import example, in_path, needs
from gridseer.registry.names import Name

TAG = "Fleets"
FLEET = "/v1/fleets/{fleet}"


def numbered(demo_number: int) -> Any:
    return Path(ge=1, lt=2**31, description="Its number in the fleet.", openapi_examples=example(demo_number))


FleetName = Annotated[Name, in_path("The fleet's name.", "demo")]
Number = Annotated[int, numbered(1)]
Deliverer = Annotated[Caller, needs(Scope.DELIVER)]
Reader = Annotated[Caller, needs(Scope.READ)]
Decider = Annotated[Caller, needs(Scope.DECIDE)]
