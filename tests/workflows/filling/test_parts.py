import gzip
import io

import numpy as np
import pandas as pd
import pytest

from gridseer.tables import delimited, parquet
from gridseer.workflows.filling import parts as filling_parts
from gridseer.workflows.filling.files import FileFillOptions, fill_file
from gridseer.workflows.filling.parts import fill_part, join_parts, split_fleet
from gridseer.workflows.filling.summary import add_summaries, findings_summary


def fleet():
    """Six interleaved meters. Only the last day shows the order of the dates, and only M5 the decimal mark."""
    rng = np.random.default_rng(0)
    times = pd.date_range("2025-01-08", periods=6 * 24, freq="h").strftime("%d/%m/%Y %H:%M")
    table = pd.MultiIndex.from_product([times, [f"M{n}" for n in range(6)]], names=["time", "meter"]).to_frame(
        index=False
    )
    table["value"] = [f"{value:.3f}".replace(".", ",") for value in rng.uniform(1, 3, len(table))]
    table["status"] = rng.choice(["ok", "estimated"], len(table), p=[0.9, 0.1])
    table.loc[len(table) - 1, "value"] = "1,5"
    return table.drop(rng.choice(len(table) - 1, 40, replace=False))


FILES = {
    "csv": lambda table: table.to_csv(sep=";", index=False).encode(),
    "gzip, sorted": lambda table: gzip.compress(table.sort_values("meter", kind="stable").to_csv(index=False).encode()),
    "parquet": lambda table: table.to_parquet(index=False),
    "meter columns": lambda table: table.pivot_table("value", "time", "meter", "first").to_csv(sep=";").encode(),
}


@pytest.mark.parametrize("form", FILES)
def test_parts_join_to_the_result_of_the_whole_file(form, tmp_path, monkeypatch):
    content = FILES[form](fleet())
    options = FileFillOptions(
        kind="interval", timezone="Europe/Paris", meters=["M0", "silent"], reference_meters=["M5"]
    )
    whole = fill_file(io.BytesIO(content), options)
    assert max(np.nanmax(series.original, initial=0) for series in whole.series) <= 3

    monkeypatch.setattr(filling_parts, "PART_STEPS", 600)
    for reader in (delimited, parquet):
        monkeypatch.setattr(reader, "BATCH_CELLS", 800)
    (tmp_path / "upload").write_bytes(content)
    shares = []
    parts, findings = split_fleet(
        tmp_path / "upload", tmp_path / "parts", options, lambda _, share: shares.append(share)
    )
    summaries = [fill_part(part, part.with_suffix(".csv"), options, lambda *_: None) for part in parts]
    joined = io.BytesIO()
    join_parts((io.BytesIO(part.with_suffix(".csv").read_bytes()) for part in parts), joined, options)

    assert len(parts) == 3
    assert joined.getvalue() == whole.to_bytes()
    assert add_summaries([findings_summary(findings), *summaries]) == whole.summary
    assert shares == sorted(shares) and shares[-1] == 1
