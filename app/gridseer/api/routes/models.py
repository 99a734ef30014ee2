"""Routes for models, their versions and their aliases."""

from typing import Annotated

from fastapi import Body, Response
from pydantic import Field

from gridseer.access.keys import Scope
from gridseer.api.routing import Admin, AnyCaller, PagingDep, ServicesDep, example, in_path, make_router, needs
from gridseer.db.paging import Page
from gridseer.registry import aliases, versions
from gridseer.registry.aliases import Promotion
from gridseer.registry.names import Alias, Name, VersionNumber
from gridseer.registry.versions import ModelInfo, VersionBrief, VersionRecord
from gridseer.training import Options
from gridseer.workflows.serving.privacy import as_seen_by

ModelName = Annotated[Name, in_path("The model's name.", "demo-cost")]
Version = Annotated[VersionNumber | Alias, in_path("A version's number, or an alias.", 1)]
AliasName = Annotated[Alias, in_path("The alias. Callers get `production` unless they name another.", "staging")]
BINARY = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}

router = make_router("Models")


class AliasTarget(Options):
    """Where an alias should point."""

    version: VersionNumber = Field(description="The version's number.")


@router.get("/v1/models")
def list_models(paging: PagingDep, services: ServicesDep) -> Page[ModelInfo]:
    """List models by name, with their versions and aliases."""
    return versions.list_models(services.db, paging)


@router.get("/v1/models/{name}")
def get_model(name: ModelName, services: ServicesDep) -> ModelInfo:
    """Get a model's versions and aliases."""
    return versions.get_model(services.db, name)


@router.get("/v1/models/{name}/versions")
def list_versions(name: ModelName, paging: PagingDep, services: ServicesDep) -> Page[VersionBrief]:
    """List a model's versions, newest first, each with its summary."""
    return versions.list_versions(services.db, name, paging)


@router.get("/v1/models/{name}/versions/{version}")
def get_version(name: ModelName, version: Version, caller: AnyCaller, services: ServicesDep) -> VersionRecord:
    """Get a version's inputs, selection, search trace, scores beside the baselines, and data fingerprint."""
    return as_seen_by(caller, versions.get_version(services.db, name, version))


@router.get(
    "/v1/models/{name}/versions/{version}/artifact",
    response_class=Response,
    responses={200: {"content": BINARY}},
    dependencies=[needs(Scope.TRAIN)],
)
def download_artifact(name: ModelName, version: Version, services: ServicesDep) -> Response:
    """Download the joblib file, which `gridseer.load(path)` predicts from. Its ETag is its SHA-256."""
    located = versions.locate(services.db, name, version)
    headers = {
        "Content-Disposition": f'attachment; filename="{name}-{located["version"]}.joblib"',
        "ETag": f'"{located["sha256"]}"',
    }
    return Response(versions.read_artifact(services.store, located), 200, headers, "application/octet-stream")


@router.delete("/v1/models/{name}/versions/{version}", status_code=204)
def delete_version(
    name: ModelName,
    version: Annotated[VersionNumber, in_path("The version's number.", 2)],
    _caller: Admin,
    services: ServicesDep,
) -> None:
    """Delete a version that no alias holds. Its number is never used again."""
    versions.delete_version(services.store, name, version)
    services.refresh()


@router.put("/v1/models/{name}/aliases/{alias}")
def set_alias(
    name: ModelName,
    alias: AliasName,
    target: Annotated[AliasTarget, Body(openapi_examples=example({"version": 1}))],
    caller: Admin,
    services: ServicesDep,
) -> ModelInfo:
    """Promote a version, or roll back to one. Every serving process follows within a second."""
    aliases.set_alias(services.store, name, alias, target.version, caller.name)
    services.refresh()
    return versions.get_model(services.db, name)


@router.delete("/v1/models/{name}/aliases/{alias}", status_code=204)
def delete_alias(name: ModelName, alias: AliasName, caller: Admin, services: ServicesDep) -> None:
    """Remove an alias. Without `production`, callers must name a version."""
    aliases.delete_alias(services.db, name, alias, caller.name)
    services.refresh()


@router.get("/v1/models/{name}/promotions")
def list_promotions(name: ModelName, paging: PagingDep, services: ServicesDep) -> Page[Promotion]:
    """List who moved which alias and when, newest first."""
    return aliases.list_promotions(services.db, name, paging)
