#!/usr/bin/env python3
"""Score a running gridseer over HTTP, beside its peers, on the same data in the same run."""

import argparse
import importlib
import json
import os
import warnings
from pathlib import Path

JOBS = ["cost", "plans", "rate", "worklist", "gaps", "bills", "files", "nights", "speed"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=JOBS)
    parser.add_argument("--url", default="http://127.0.0.1:8000")
    parser.add_argument("--data", type=Path, required=True, help="holds costs/, fleets/, meters/, outages/ and cases/")
    parser.add_argument("--only", default="", help="score the files whose name contains this")
    parser.add_argument("--seed", type=int, default=0, help="picks splits, windows and masks")
    parser.add_argument("--splits", type=int, default=3, help="cost, plans: splits for each table and size")
    parser.add_argument("--mask", help="gaps: one mask alone, such as 10%% or 1d")
    parser.add_argument("--set", action="append", default=[], metavar="FIELD=VALUE", help="extra request field")
    args = parser.parse_args()

    # Peers get one thread, like one worker of the service. This must precede NumPy's import.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    job = importlib.import_module(args.job)
    from service import Service

    warnings.simplefilter("ignore")
    table, summary = job.score(Service(args.url, dict(item.split("=", 1) for item in args.set)), args)
    print(table.to_string(index=False, float_format="{:.3f}".format))
    print(json.dumps({name: round(float(value), 3) for name, value in summary.items()}))


if __name__ == "__main__":
    main()
