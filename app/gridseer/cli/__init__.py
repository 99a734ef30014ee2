"""The `gridseer` command."""

import os

# Work is spread over processes, and on small matrices more threads only wait for each other.
for _library in ("OMP", "OPENBLAS", "MKL"):
    os.environ.setdefault(f"{_library}_NUM_THREADS", "1")
