"""Programs that some tests need. Without one a test skips, except in CI, where it must run."""

import os
import shutil

import pytest


def unavailable(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(*names, also_in=()):
    path = os.pathsep.join([*map(str, also_in), os.environ["PATH"]])
    found = next(filter(None, (shutil.which(name, path=path) for name in names)), None)
    return found or unavailable(f"{names[0]} is not installed")
