import pytest

from gridseer.access.keys import Caller, Scope
from tests.support.processes import gridseer


@pytest.mark.parametrize(
    ("scope", "rights"),
    [
        ("predict", "predict"),
        ("train", "predict train"),
        ("deliver", "predict deliver"),
        ("read decide", "predict read decide"),
        ("admin", "predict train deliver read decide admin"),
    ],
)
def test_a_key_has_the_rights_that_it_was_given_and_no_others(scope, rights):
    assert [one for one in Scope if Caller("somebody", scope).may(one)] == rights.split()


def test_a_mistyped_scope_makes_no_key(tmp_path):
    refused = gridseer(tmp_path, "keys", "create", "billing", "--scope", "read", "--scope", "decde")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "decde" in refused.stderr
