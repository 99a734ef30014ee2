"""`gridseer serve`: HTTP workers, and one job process that is started again if it dies."""

import ipaddress
import logging
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import wait

import uvicorn
from starlette.types import ASGIApp

from gridseer.access.keys import Keyring, Scope, create_key
from gridseer.db.migrate import migrate
from gridseer.errors import InvalidInput, Unavailable
from gridseer.jobs.child import exit_with_parent
from gridseer.logs import configure_logging, fields
from gridseer.settings import Settings
from gridseer.storage.store import Store, open_store
from gridseer.worker import run_worker

STOP_SECONDS = 20
FIRST_KEY_FILE = "first-key.txt"

logger = logging.getLogger(__name__)


def http_app() -> ASGIApp:
    """Build the application of one HTTP worker."""
    # Imported here, so that a process that only supervises stays small.
    from gridseer.api.app import put_in_service
    from gridseer.api.pool.processes import ChildPool
    from gridseer.application import app
    from gridseer.workflows.services import Services

    settings = Settings()
    configure_logging(settings.log_level)
    exit_with_parent()
    sys.setswitchinterval(0.001)  # so that a busy thread yields to a prediction sooner
    return put_in_service(app, Services(open_store(settings)), ChildPool("gridseer.application:app", settings))


@contextmanager
def _job_process(settings: Settings) -> Iterator[None]:
    stop = threading.Event()

    def supervise() -> None:
        while not stop.is_set():
            process = multiprocessing.get_context("spawn").Process(target=run_worker, args=(settings,))
            process.start()
            while not wait([process.sentinel], 0.1) and not stop.is_set():
                pass
            process.terminate()
            process.join(STOP_SECONDS)
            process.kill()
            if not stop.wait(1):
                logger.error("The job process ended; starting another", extra=fields(exit_code=process.exitcode))

    supervisor = threading.Thread(target=supervise)
    supervisor.start()
    try:
        yield
    finally:
        stop.set()
        supervisor.join()


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _ensure_key(store: Store, host: str, make_key: bool) -> None:
    if _is_loopback(host) or Keyring(store).required:
        return
    if not make_key:
        raise InvalidInput(
            f"Serving on {host} needs an API key. Set GRIDSEER_API_KEY, or run `gridseer keys create NAME`."
        )
    # A file for its owner alone, since logs travel further than secrets should.
    path = store.settings.data_dir / FIRST_KEY_FILE
    path.touch(mode=0o600)
    path.write_text(create_key(store.db, "first", Scope.ADMIN) + "\n")
    logger.warning(f"Made an admin key. Read it from {path}, then delete that file.")


def _check_port(host: str, port: int) -> None:
    """Fail before any job starts, and in plain words."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise Unavailable(f"Can't listen on {host}:{port}: {error.strerror}. Choose another --port.") from error


def serve(host: str, port: int, workers: int, *, run_jobs: bool, demo: bool, make_key: bool) -> None:
    settings = Settings()
    configure_logging(settings.log_level)
    store = open_store(settings)
    migrate(store.db)
    _ensure_key(store, host, make_key)
    _check_port(host, port)
    # Uvicorn raises the signal again once it has stopped; leaving by an exception lets the job process stop too.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as stack:
        if workers > 1:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(tempfile.TemporaryDirectory())
        if run_jobs:
            stack.enter_context(_job_process(settings))
        if demo:
            from gridseer.workflows.demo import prepare_demo

            prepare_demo(store)
        logger.info(f"Console at http://{host}:{port}/ and Swagger UI at http://{host}:{port}/docs")
        uvicorn.run(
            "gridseer.server:http_app",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            log_config=None,
            access_log=False,
            server_header=False,
            ws="none",
            timeout_keep_alive=75,  # longer than a proxy's, which would otherwise reuse a closing connection
            timeout_graceful_shutdown=STOP_SECONDS,
        )
