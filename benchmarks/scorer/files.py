"""Files: send each small export of cases/ as it is, and compare the result with its known figures."""

import io
import json
from argparse import Namespace
from collections.abc import Iterator

import numpy as np
import pandas as pd
from service import Service


def faults(table: pd.DataFrame, case: dict) -> Iterator[str]:
    series = len(table[["meter_id", "channel"]].drop_duplicates())
    if series != case["series"]:
        yield f"{series} series"
    measured = table.loc[table["status"] == "measured", "value"]
    if "measured" in case and not np.allclose([len(measured), measured.sum()], case["measured"], rtol=1e-5):
        yield f"{len(measured)} measured add up to {measured.sum():.6g}"
    for name, column in (("total", "value"), ("consumption", "consumption")):
        if name in case and not case[name][0] <= table[column].sum() <= case[name][1]:
            yield f"{name} {table[column].sum():.6g}"
    if (unfilled := (table["status"] == "missing").sum()) > case.get("unfilled", np.inf):
        yield f"{unfilled} missing"
    for stamp, value in case.get("at", {}).items():
        if not np.isclose(table.loc[table["timestamp"].str.startswith(stamp), "value"], value).any():
            yield f"no {value} at {stamp}"


def score(service: Service, args: Namespace) -> tuple[pd.DataFrame, dict[str, float]]:
    folder, rows = args.data / "cases", []
    for case in json.loads((folder / "cases.json").read_text("utf-8")):
        if args.only not in case["file"]:
            continue
        upload = {"file": (case["file"], (folder / case["file"]).read_bytes())}
        answer = service.http.post("/v1/impute/file", data=case["fields"], files=upload)
        if answer.is_error:
            found = [f"refused: {answer.json()['code']}"]
        else:
            found = list(faults(pd.read_csv(io.BytesIO(answer.content), dtype={"meter_id": str}), case))
            found += [code for code in case.get("absent", []) if code in answer.headers.get("Gridseer-Findings", "")]
        rows.append({"file": case["file"], "result": "; ".join(found) or "right"})
    result = pd.DataFrame(rows)
    return result, {"right": (result["result"] == "right").sum(), "wrong": (result["result"] != "right").sum()}
