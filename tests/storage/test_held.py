from io import BytesIO

import pytest

from gridseer.errors import InvalidInput
from gridseer.storage import held
from gridseer.storage.files import Files
from gridseer.storage.held import HeldFiles, sweep_held


@pytest.fixture
def files(tmp_path):
    return Files(str(tmp_path))


def test_a_file_and_its_parts_are_swept_once_they_expire(files, monkeypatch):
    own = HeldFiles(files, "planner")
    kept = own.hold(BytesIO(b"new"), "抄表.csv")
    monkeypatch.setattr(held, "HOLD_SECONDS", -1)
    expired = own.hold(BytesIO(b"old"), "old.csv")
    with pytest.raises(InvalidInput, match="Choose it again"):
        own.get(expired)

    sweep_held(files)
    assert all(kept in path for path in files.under(""))
    with own.get(kept).open() as source:
        assert (own.get(kept).name, source.read()) == ("抄表.csv", b"new")


def test_an_owner_can_fill_only_so_much_room(files):
    own = HeldFiles(files, "planner")
    for _ in range(held.MOST_HELD_FOR_ONE_OWNER + 5):
        last = own.hold(BytesIO(b"x"), "a.csv")
    assert sum(path.endswith("upload") for path in files.under("")) == held.MOST_HELD_FOR_ONE_OWNER
    assert own.get(last).name == "a.csv"


@pytest.mark.parametrize("token", ["", "..", "../../artifacts", "9999999999999-0123456789abcdef"])
def test_a_made_up_token_opens_and_removes_nothing(files, token):
    own = HeldFiles(files, "planner")
    real = own.hold(BytesIO(b"x"), "a.csv")
    with pytest.raises(InvalidInput):
        own.get(token)
    own.drop(token)
    assert own.get(real)
