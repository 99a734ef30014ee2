"""Create a fleet, or change its options."""

from fastapi import Request, Response
from starlette.datastructures import FormData

from gridseer.access.keys import Scope
from gridseer.api.routing import ServicesDep
from gridseer.console.addresses import Entries, go_to
from gridseer.console.downloads import ENERGY_DECIMALS
from gridseer.console.fleets.shown import FleetDep
from gridseer.console.forms import Form
from gridseer.console.rendering import page, page_router
from gridseer.db.schema import fleets
from gridseer.errors import Conflict
from gridseer.fleets.options import FleetOptions
from gridseer.fleets.records.fleets import put_fleet
from gridseer.presentation.fields import as_texts
from gridseer.presentation.labels import Label
from gridseer.registry.names import Name
from gridseer.training import Options

STEPS = {"PT5M": "5 minutes", "PT10M": "10 minutes", "PT15M": "15 minutes", "PT30M": "30 minutes"}
STEPS |= {"PT1H": "An hour", "P1D": "A day"}
LABELS = {
    "name": Label("Name", "Letters, digits, dots and dashes."),
    "step": Label("A reading every", "This, the kind and the time zone are fixed by the first delivery."),
    "target": Label("Collection target", "Such as 98 %."),
    "run_at": Label("Run each day at", "Such as 02:30, on the fleet's clock. Leave it empty to run by hand."),
    "retention_days": Label("Days to keep readings", "Older readings are erased. Leave it empty to keep all."),
}

router = page_router(Scope.ADMIN)


class FleetNaming(Options):
    name: Name


def _form(entries: FormData, *models: type[Options]) -> Form:
    form = Form(entries, *models, FleetOptions, labels=LABELS)
    own = {form.text("step"): form.text("step")} if form.text("step") else {}
    form.offer({"step": own | STEPS})
    return form


@router.api_route("/new-fleet", methods=["GET", "POST"])
def create_fleet(request: Request, entries: Entries, services: ServicesDep) -> Response:
    form = _form(entries, FleetNaming)
    form.suggest({"decimals": str(ENERGY_DECIMALS)})
    if request.method == "POST":
        with form.keeping_refusal():
            name = form.options(FleetNaming).name
            if services.db.first(fleets.select().filter_by(name=name)):
                raise Conflict(f"There is a fleet named '{name}' already. Choose another name.", fields=["name"])
            put_fleet(services.db, name, form.options(FleetOptions))
            return go_to(request, f"/fleets/{name}/deliveries")
    return page(request, "fleets/new.html", form)


@router.api_route("/fleets/{fleet}/settings", methods=["GET", "POST"])
def change_fleet(request: Request, fleet: FleetDep, entries: Entries, services: ServicesDep) -> Response:
    """A form that has been typed in always has the kind, and then says everything."""
    options = fleet.info["options"]
    stored = options.model_dump(mode="json")
    present = [
        (name, text)
        for name, value in stored.items()
        if value != FleetOptions.model_fields[name].default
        for text in as_texts(name, value)
    ]
    form = _form(entries if "kind" in entries else FormData(list(present)))
    if request.method == "POST":
        with form.keeping_refusal():
            new = form.options(FleetOptions)
            if new.tariff and options.tariff:  # the form doesn't ask for this
                new.tariff.holidays_apart = options.tariff.holidays_apart
            put_fleet(services.db, fleet.name, new)
            return go_to(request, fleet.path)
    return page(request, "fleets/settings.html", form, fleet=fleet)
