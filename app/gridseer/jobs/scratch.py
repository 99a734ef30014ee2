"""Local folders for a step's working files. They hold customers' readings, so none may outlast a killed worker."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PREFIX = "gridseer-step-"


@contextmanager
def _locked(folder: str | Path, flags: int = 0) -> Iterator[None]:
    """The system frees the lock when its process dies."""
    handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | flags)
        yield
    finally:
        os.close(handle)


@contextmanager
def scratch_folder() -> Iterator[str]:
    with tempfile.TemporaryDirectory(prefix=PREFIX) as folder, _locked(folder):
        yield folder


def remove_deserted_scratch() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{PREFIX}*"):
        with suppress(OSError), _locked(folder, fcntl.LOCK_NB):
            # An empty one may be a moment old, and not yet locked.
            if folder.stat().st_uid == os.geteuid() and any(folder.iterdir()):
                shutil.rmtree(folder)
