import signal
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from tests.console.steps import EXAMPLES
from tests.support.calls import ok, small_projects, unique_name
from tests.support.processes import BIN, environment, wait_until


def test_a_workbook_becomes_a_report_and_estimates(call):
    name, projects = unique_name(), pd.DataFrame(small_projects()).rename(columns={"cost": "Total cost"})
    projects.to_excel("my-projects.xlsx", index=False)
    projects.drop(columns="Total cost").to_excel("new-projects.xlsx", index=False)
    training = ["train", "project-cost", "my-projects.xlsx", "--model", name, "--target", "Total cost"]

    trained = call(*training, "--report", "report.html", "--check")
    assert trained.code == 0, trained.stderr
    assert f"{name}, version 1" in trained.stdout
    assert name in Path("report.html").read_text()
    assert call("predict", name, "new-projects.xlsx", "-o", "estimates.xlsx").code == 0
    assert list(pd.read_excel("estimates.xlsx", engine="openpyxl")["estimate"]) == pytest.approx(
        list(projects["Total cost"]), rel=0.25
    )

    assert call(*training, "--promote", "never", "--check", "--exclude", "voltage_kv", "--set", "unit=M€").code == 4
    shown = call("models", "show", name, "--version", "2").stdout
    assert "M€" in shown
    assert "It reads: length_km." in shown
    assert call("models", "promote", name, 2).code == 0
    assert [name, "project-cost", "2", "production=2"] in map(str.split, call("models", "list").stdout.splitlines())


def test_a_refusal_says_which_option_mends_it_and_leaves_no_dataset(call, client):
    pd.DataFrame(small_projects()).rename(columns={"cost": "price"}).to_csv(file := f"{unique_name()}.csv")
    refused = call("train", "project-cost", file, "--model", "never")
    assert (refused.code, refused.stdout) == (1, "")
    assert "--target" in refused.stderr
    assert file not in [dataset["name"] for dataset in ok(client.get("/v1/datasets"))["items"]]


def test_ctrl_c_cancels_the_job(server, tmp_path):
    earlier = {job["id"] for job in ok(server.client.get("/v1/jobs"))["items"]}
    arguments = ["train", "online-rate", EXAMPLES / "fleet.csv", "--model", unique_name(), "--set", "rfe_repeats=1000"]
    process = subprocess.Popen(
        [BIN / "gridseer", *arguments],
        env=environment(tmp_path, url=server.url),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background test run inherits "ignore"
    )

    def running():
        jobs = ok(server.client.get("/v1/jobs"))["items"]
        return [job for job in jobs if job["id"] not in earlier and job["progress"]["fraction"] > 0]

    [job] = wait_until(running)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    assert ok(server.client.get(f"/v1/jobs/{job['id']}"))["status"] == "cancelled"
