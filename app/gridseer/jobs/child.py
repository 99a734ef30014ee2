"""Run heavy work in a process of its own, which can be ended at once and gives its memory back."""

import gc
import logging
import multiprocessing
import os
import pkgutil
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from gridseer.errors import GridseerError
from gridseer.jobs.scratch import scratch_folder
from gridseer.logs import configure_logging
from gridseer.storage.failures import as_refusal
from gridseer.storage.files import Files
from gridseer.storage.store import Store
from gridseer.training import Progress

CHECK_SECONDS = 0.25
ATTEMPTS = 3
STARTING = ("starting", 0.0)
NICENESS = 10  # requests come first

logger = logging.getLogger(__name__)
# Forking the threaded worker could deadlock, and a fresh interpreter takes seconds to import scikit-learn.
FORKSERVER = multiprocessing.get_context("forkserver")

# Given the stage and the share done, it says whether the work is still wanted.
Watcher = Callable[[str, float], bool]


class Abandoned(Exception):
    """The work is no longer wanted."""


@dataclass(frozen=True)
class TaskContext:
    """What a task gets besides its own arguments."""

    job_id: str
    files: Files
    scratch: Path  # a local folder, removed afterwards
    progress: Progress


def preload(modules: list[str]) -> None:
    """Start the process that children are forked from, and return once it has imported these."""
    # Each child runs the imports of the `gridseer` script again, which costs nothing once they are loaded.
    FORKSERVER.set_forkserver_preload(["gridseer.cli.main", *modules])
    first = FORKSERVER.Process(target=os.getpid)
    first.start()
    first.join()


def exit_with_parent(clear_up: Callable[[], None] = lambda: None) -> None:
    """End this process when the one that started it dies, even by `kill -9`."""

    def watch(parent: multiprocessing.process.BaseProcess) -> None:
        parent.join()
        clear_up()
        os._exit(1)

    if parent := multiprocessing.parent_process():
        threading.Thread(target=watch, args=(parent,), daemon=True).start()


def leave_signals_to_parent() -> None:
    """A signal to the whole group is for the parent, which lets this work finish or hands it on."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)


def _work(pipe: Connection, job_id: str, files_url: str, scratch: str, task: str, *arguments: Any) -> None:
    exit_with_parent(lambda: shutil.rmtree(scratch, ignore_errors=True))
    leave_signals_to_parent()
    os.nice(NICENESS)
    gc.freeze()  # a collection would copy every page that it shares with the fork server
    configure_logging("ERROR")
    tempfile.tempdir = scratch
    try:
        step = TaskContext(job_id, Files(files_url), Path(scratch), lambda *progress: pipe.send(("progress", progress)))
        pipe.send(("result", pkgutil.resolve_name(task)(step, *arguments)))
    except Exception as error:
        pipe.send(("error", as_refusal(error)))


def _await_result(pipe: Connection, watcher: Watcher, deadline: float) -> Any:
    progress, next_check = STARTING, time.monotonic() + CHECK_SECONDS
    while time.monotonic() < deadline:
        if time.monotonic() >= next_check:
            if not watcher(*progress):
                raise Abandoned
            next_check = time.monotonic() + CHECK_SECONDS
        if pipe.poll(CHECK_SECONDS):
            kind, content = pipe.recv()
            if kind == "result":
                return content
            if kind == "error":
                raise content
            progress = content
    raise GridseerError("The job ran past GRIDSEER_MAX_STEP_SECONDS. Send less data, or raise it.", "timed_out")


def run_in_child(store: Store, job_id: str, task: str, arguments: tuple[Any, ...], watcher: Watcher) -> Any:
    """Return `task(step, *arguments)`. The task is a "module:function" name, so that this process stays small."""
    for _ in range(ATTEMPTS):
        if not watcher(*STARTING):
            raise Abandoned
        receiver, sender = FORKSERVER.Pipe(duplex=False)
        with receiver, scratch_folder() as scratch:
            child = FORKSERVER.Process(target=_work, args=(sender, job_id, store.files.url, scratch, task, *arguments))
            with sender:
                child.start()
            try:
                return _await_result(receiver, watcher, time.monotonic() + store.settings.max_step_seconds)
            except (EOFError, OSError):
                logger.warning("A job's process died")
            finally:
                child.kill()
                child.join()
    raise GridseerError(f"The job's process died {ATTEMPTS} times, perhaps for lack of memory.", "crashed")
