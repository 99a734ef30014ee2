"""Routes for stored fleets."""

from fastapi import APIRouter

from gridseer.api.routes.fleets import billing, nights, published, setup

router = APIRouter()
for module in (setup, nights, published, billing):
    router.include_router(module.router)
