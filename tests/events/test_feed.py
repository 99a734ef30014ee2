from concurrent.futures import ThreadPoolExecutor

import pytest

from gridseer.access.keys import LOCAL_USER, Caller, Scope
from gridseer.db.migrate import migrate_own_tables
from gridseer.errors import InvalidInput
from gridseer.events.feed import erase_fleet_events, read_feed, record_event
from gridseer.settings import Settings
from gridseer.storage.store import open_store


@pytest.fixture
def db(tmp_path):
    db = open_store(Settings(data_dir=tmp_path)).db
    migrate_own_tables(db)
    return db


def record(db, *arguments, **fields):
    with db.changing() as connection:
        return record_event(connection, *arguments, **fields)


def test_a_cursor_misses_and_repeats_nothing_while_others_write(db):
    seen, cursor = [], 0
    with ThreadPoolExecutor(4) as pool:
        writes = [pool.submit(record, db, "run.ended", {"run": run}, "north") for run in range(40)]
        while len(seen) < 40:
            feed = read_feed(db, LOCAL_USER, cursor, 7)
            seen, cursor = seen + feed["items"], feed["cursor"]
    assert [event["id"] for event in seen] == sorted(write.result() for write in writes) == list(range(1, 41))
    assert sorted(event["data"]["run"] for event in seen) == list(range(40))


def test_an_event_goes_with_its_transaction(db):
    with pytest.raises(ZeroDivisionError), db.changing() as connection:
        record_event(connection, "run.ended", {}, "north")
        raise ZeroDivisionError
    assert read_feed(db, LOCAL_USER, 0, 10) == {"items": [], "cursor": 0}


@pytest.mark.parametrize(
    ("name", "scope", "ids"),
    [
        ("a", "predict", []),
        ("sender", "deliver", [3]),
        ("a", "train", [2]),
        ("a", "read", [1]),
        ("a", "admin", [1, 2, 3]),
    ],
)
def test_a_key_sees_only_its_own_kind_of_event(db, name, scope, ids):
    record(db, "run.ended", {}, "north")
    record(db, "job.ended", {}, scope=Scope.TRAIN, caused_by="trainer")
    record(db, "job.ended", {}, scope=Scope.ADMIN, caused_by="sender")
    feed = read_feed(db, Caller(name, scope), 0, 10)
    assert ([event["id"] for event in feed["items"]], feed["cursor"]) == (ids, 3)


def test_erasing_a_fleet_leaves_cursors_working(db):
    record(db, "run.ended", {}, "south")
    cursor = record(db, "run.ended", {}, "north")
    with db.changing() as connection:
        erase_fleet_events(connection, "north")
    left = read_feed(db, LOCAL_USER, 0, 10)["items"]
    assert [(event["type"], event["fleet"]) for event in left] == [("run.ended", "south"), ("fleet.erased", "north")]
    assert read_feed(db, LOCAL_USER, cursor, 10)["items"] == left[1:]


def test_a_cursor_from_another_server_is_refused(db):
    with pytest.raises(InvalidInput, match="newest event is 0"):
        read_feed(db, LOCAL_USER, 5, 10)
