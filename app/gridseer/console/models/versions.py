"""Compare a model's versions, promote one, and read its report."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request, Response

from gridseer.api.routing import Admin, ServicesDep
from gridseer.console.addresses import Offset, go_to
from gridseer.console.rendering import page, page_router
from gridseer.db.paging import Paging
from gridseer.errors import NotFound
from gridseer.presentation.verdicts import verdict_on
from gridseer.registry import aliases, versions
from gridseer.registry.names import PRODUCTION, Name, VersionNumber
from gridseer.registry.promotion import harms
from gridseer.registry.versions import ModelInfo, VersionRecord
from gridseer.training import Task

LATEST_PROMOTIONS = Paging(limit=10)
VERSIONS_A_PAGE = 20

router = page_router()


@dataclass(frozen=True)
class Viewed:
    """The model that a page is about, and the version that it uses."""

    model: ModelInfo
    version: VersionRecord

    @property
    def choice(self) -> dict[str, str | int]:
        return {"model": self.model["name"], "version": self.version["version"]}

    def require(self, task: Task) -> None:
        if self.model["task"] != task:
            raise NotFound(f"There is no such page for '{self.model['name']}', which is a model of another kind.")


def _viewed(name: Name, services: ServicesDep, version: VersionNumber | None = None) -> Viewed:
    model = versions.get_model(services.db, name)
    number = version or model["aliases"].get(PRODUCTION, model["versions"][-1])
    return Viewed(model, versions.get_version(services.db, name, number))


ViewedDep = Annotated[Viewed, Depends(_viewed)]


@router.get("/models/{name}")
def compare_versions(request: Request, viewed: ViewedDep, services: ServicesDep, offset: Offset = 0) -> Response:
    name = viewed.model["name"]
    listed = versions.list_versions(services.db, name, Paging(limit=VERSIONS_A_PAGE, offset=offset))
    with services.db.engine.connect() as connection:
        current = aliases.summary_held(connection, name, PRODUCTION)
    return page(
        request,
        "models/versions.html",
        viewed=viewed,
        verdict=verdict_on(viewed.model["task"], viewed.version["record"]),
        versions=listed,
        harms={
            one["version"]: harms(one["summary"], current, viewed.model["aliases"].get(PRODUCTION)) if current else []
            for one in listed["items"]
        },
        promotions=aliases.list_promotions(services.db, name, LATEST_PROMOTIONS)["items"],
    )


@router.post("/models/{name}/promote")
def promote_version(
    request: Request, name: Name, version: VersionNumber, caller: Admin, services: ServicesDep
) -> Response:
    aliases.set_alias(services.store, name, PRODUCTION, version, caller.name)
    services.refresh()
    return go_to(request, f"/models/{name}")


@router.get("/models/{name}/report")
def read_report(request: Request, viewed: ViewedDep) -> Response:
    return page(request, "models/report.html", viewed=viewed)
