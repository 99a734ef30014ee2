"""Run heavy work in a process of its own, which can be ended at once and gives its memory back."""

import errno
import logging
import multiprocessing
import os
import pkgutil
import signal
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

from gridseer.errors import GridseerError, Unavailable
from gridseer.logs import configure_logging

CHECK_SECONDS = 0.25
ATTEMPTS = 3

logger = logging.getLogger(__name__)
# Forking the threaded worker could deadlock, and a fresh interpreter takes seconds to import scikit-learn.
_forkserver = multiprocessing.get_context("forkserver")

# Given the stage and the share done, it says whether the work is still wanted.
Watcher = Callable[[str, float], bool]


class Abandoned(Exception):
    """The work is no longer wanted."""


def preload(modules: list[str]) -> None:
    """Start the process that children are forked from, and return once it has imported these."""
    _forkserver.set_forkserver_preload(modules)
    first = _forkserver.Process(target=os.getpid)
    first.start()
    first.join()


def exit_with_parent() -> None:
    """End this process when the one that started it dies, even by `kill -9`."""

    def watch(parent: multiprocessing.process.BaseProcess) -> None:
        parent.join()
        os._exit(1)

    if parent := multiprocessing.parent_process():
        threading.Thread(target=watch, args=(parent,), daemon=True).start()


def as_refusal(error: Exception) -> GridseerError:
    """Return the error as its job's sender may see it, logging any that we didn't foresee."""
    if isinstance(error, GridseerError):
        return error
    logger.error("Unexpected failure", exc_info=error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Unavailable("The service's disk is full. Free some space, then send the request again.", "disk_full")
    if isinstance(error, OSError):
        return Unavailable("The service can't reach its files. Send the request again later.", "storage_unavailable")
    return GridseerError("The service failed unexpectedly; its log has the place.", "internal_error")


def _work(pipe: Connection, task: str, arguments: tuple[Any, ...]) -> None:
    exit_with_parent()
    # A signal to the whole group is for the worker, which hands the job on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.nice(10)  # predictions come first
    configure_logging("ERROR")
    try:
        result = pkgutil.resolve_name(task)(*arguments, lambda stage, done: pipe.send(("progress", (stage, done))))
        pipe.send(("result", result))
    except Exception as error:
        pipe.send(("error", as_refusal(error)))


def _await_result(pipe: Connection, watcher: Watcher, deadline: float) -> Any:
    progress, next_check = ("starting", 0.0), 0.0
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


def run_in_child(task: str, arguments: tuple[Any, ...], watcher: Watcher, limit_seconds: float) -> Any:
    """Return `task(*arguments, progress)`. The task is a "module:function" name, so this process stays small."""
    for _ in range(ATTEMPTS):
        receiver, sender = _forkserver.Pipe(duplex=False)
        child = _forkserver.Process(target=_work, args=(sender, task, arguments))
        with sender:
            child.start()
        try:
            return _await_result(receiver, watcher, time.monotonic() + limit_seconds)
        except (EOFError, OSError):
            logger.warning("A job's process died")
        finally:
            child.kill()
            child.join()
            receiver.close()
    raise GridseerError(f"The job's process died {ATTEMPTS} times, perhaps for lack of memory.", "crashed")
