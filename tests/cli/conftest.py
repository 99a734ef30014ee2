import sys
from dataclasses import dataclass

import pytest

from gridseer.cli.main import main


@dataclass
class Outcome:
    code: int
    stdout: str
    stderr: str


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Run the command in this process, from an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GRIDSEER_API_KEY", raising=False)

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["gridseer", *map(str, arguments)])
        with pytest.raises(SystemExit) as exited:
            main()
        return Outcome(exited.value.code, *capsys.readouterr())

    return run_command


@pytest.fixture
def call(run, server, monkeypatch):
    """Run the command against the demo server."""
    monkeypatch.setenv("GRIDSEER_URL", server.url)
    return run


@pytest.fixture
def on_a_terminal(monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
