from io import StringIO

import pandas as pd

from tests.console.steps import EXAMPLES

WORKLIST = ["worklist", EXAMPLES / "missed.csv", "--roster", EXAMPLES / "roster.csv"]


def test_a_pipe_gets_a_row_for_each_meter_of_the_visits(run):
    table = pd.read_csv(StringIO(run(*WORKLIST, "--visits", "2").stdout))
    assert table["rank"].tolist() == [1] * 8 + [2]
    assert table["energy_unmeasured"][0] == round(3 * table["daily_energy"][0], 4)


def test_a_terminal_shows_an_incident_as_one_row_and_check_fails(run, on_a_terminal):
    outcome = run(*WORKLIST, "--check")
    assert outcome.code == 4
    assert "8 meters" in outcome.stdout
    assert "M000001" not in outcome.stdout
