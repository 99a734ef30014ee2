"""The FastAPI application, wired together."""

import asyncio
import signal
import threading
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from types import FrameType

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from starlette.types import ASGIApp

from gridseer import __version__
from gridseer.api.middleware.guard import Guard
from gridseer.api.middleware.observer import Observer
from gridseer.api.middleware.pacing import Pacing
from gridseer.api.middleware.prefix import Prefix
from gridseer.api.middleware.shortcut import Shortcut
from gridseer.api.pool.forwarding import Forwarder
from gridseer.api.pool.processes import ChildPool
from gridseer.api.problems import handle_problems
from gridseer.api.routes import (
    datasets,
    events,
    fleets,
    health,
    impute,
    impute_file,
    impute_jobs,
    jobs,
    metrics,
    models,
    online_rate,
    project_cost,
    reports,
    tabulate,
    worklist,
)
from gridseer.api.spec import DESCRIPTION, complete_spec
from gridseer.api.waiting import ChangeWatch
from gridseer.workflows.services import Services

OWN_THREADS = 16
ROUTERS = (
    project_cost,
    online_rate,
    tabulate,
    worklist,
    impute,
    impute_file,
    impute_jobs,
    fleets,
    datasets,
    jobs,
    events,
    models,
    reports,
    health,
    metrics,
)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    services: Services = app.state.services
    # These threads are apart from the routes', which a database that hangs can use up.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(OWN_THREADS))
    stop_server = signal.getsignal(signal.SIGTERM)

    def stop(number: int, frame: FrameType | None) -> None:
        # The server waits for open requests before it ends this lifespan, so long waits must hear of it sooner.
        services.stopping.set()
        if callable(stop_server):
            stop_server(number, frame)

    signal.signal(signal.SIGTERM, stop)
    threading.Thread(target=services.keep_fresh, daemon=True).start()
    starting = asyncio.create_task(app.state.pool.start_children())
    yield
    starting.cancel()
    services.stopping.set()


def create_api() -> FastAPI:
    """Return the routes and their spec, which need no store."""
    app = FastAPIOffline(
        title="gridseer",
        version=__version__,
        description=DESCRIPTION,
        redoc_url=None,
        lifespan=_lifespan,
        generate_unique_id_function=lambda route: route.name,
        separate_input_output_schemas=False,
        swagger_ui_parameters={"defaultModelsExpandDepth": 0, "displayRequestDuration": True, "validatorUrl": None},
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.state.forwarder = None
    for module in ROUTERS:
        app.include_router(module.router)
    handle_problems(app)
    complete_spec(app)
    return app


def put_in_service(app: FastAPI, services: Services, pool: ChildPool) -> ASGIApp:
    services.refresh()
    app.state.services = services
    app.state.pool, app.state.forwarder = pool, Forwarder(pool, services)
    app.state.change_watch = ChangeWatch(services)
    served = Observer(Guard(Shortcut(Pacing(app), services), services))
    prefix = services.store.settings.path_prefix
    return Prefix(served, prefix) if prefix else served
