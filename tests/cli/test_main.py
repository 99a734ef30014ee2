import socket
import subprocess
import sys
from pathlib import Path

import gridseer
from tests.support.processes import Server


def test_help_loads_no_heavy_library():
    code = "import sys, gridseer.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "sklearn", "fastapi", "sqlalchemy"} & set(loaded)


def test_without_a_server_it_says_how_to_start_one(run):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        outcome = run("models", "list", "--url", f"http://127.0.0.1:{deaf.getsockname()[1]}")
    assert outcome.code == 3
    assert "gridseer serve" in outcome.stderr


def test_the_key_comes_from_the_environment(run, monkeypatch, tmp_path):
    with Server(tmp_path / "data", "--no-worker", api_key="the-key") as locked:
        refused = run("models", "list", "--url", locked.url)
        assert refused.code == 5
        assert "GRIDSEER_API_KEY" in refused.stderr
        monkeypatch.setenv("GRIDSEER_API_KEY", "the-key")
        assert run("models", "list", "--url", locked.url).code == 0


def test_a_versions_files_are_saved_and_an_unknown_model_saves_none(call):
    assert call("models", "artifact", "demo-rate", "-o", "rate.joblib").code == 0
    assert gridseer.load("rate.joblib").horizon_days == 7
    assert call("models", "report", "demo-cost", "--version", 2, "-o", "report.html").code == 0
    assert "demo-cost" in Path("report.html").read_text()
    assert call("models", "report", "none", "-o", "none.html").code == 1
    assert not Path("none.html").exists()
