"""The fleet that a page is about, and the run that it shows."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Query

from gridseer.api.routing import ServicesDep
from gridseer.fleets.records.fleets import FleetInfo, get_fleet
from gridseer.fleets.views.publication import Publication
from gridseer.registry.names import Name
from gridseer.storage.store import Store


@dataclass(frozen=True)
class ShownFleet:
    """`run` is None while the page follows the latest run."""

    store: Store
    info: FleetInfo
    run: int | None

    @property
    def name(self) -> str:
        return self.info["name"]

    @property
    def path(self) -> str:
        return f"/fleets/{self.name}"

    def publication(self) -> Publication:
        return Publication(self.store, self.name, self.run)


def _shown(fleet: Name, services: ServicesDep, run: Annotated[int | None, Query(ge=1, lt=2**31)] = None) -> ShownFleet:
    return ShownFleet(services.store, get_fleet(services.db, fleet), run)


FleetDep = Annotated[ShownFleet, Depends(_shown)]
