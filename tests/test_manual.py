"""The manual's commands work as written, and its links lead somewhere."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.processes import environment

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
COMMANDS = re.compile(r"^```sh\n(.*?)^```", re.MULTILINE | re.DOTALL)


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture(scope="module")
def server(demo_server):
    with demo_server() as server:
        yield server


@each([page for page in PAGES if COMMANDS.search(page.read_text())])
def test_a_pages_commands_run_in_order(page, server, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    script = "".join(COMMANDS.findall(page.read_text())).replace("http://127.0.0.1:8000", server.url)
    script = script.replace("source .venv/bin/activate", "")  # its commands are on the path already
    variables = environment(server.data_dir, url=server.url)
    run = subprocess.run(["bash", "-euo", "pipefail", "-c", script], cwd=tmp_path, env=variables, capture_output=True)
    assert run.returncode == 0, (run.stdout[-2000:] + run.stderr[-2000:]).decode(errors="replace")


@each(PAGES)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
