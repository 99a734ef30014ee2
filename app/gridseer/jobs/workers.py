"""Which workers are alive. Beats use the database's clock, so that machines needn't agree on the time."""

import fcntl
import hashlib
import itertools
import os
import socket
from datetime import timedelta

from sqlalchemy import func, select, type_coerce

from gridseer.db.database import Database
from gridseer.db.schema import Moment, workers
from gridseer.storage.store import Store


def claim_worker_id(store: Store) -> str:
    """Return an id that no living worker has, and that this one gets again after a restart."""
    folder = store.settings.data_dir.resolve() / "locks"
    folder.mkdir(exist_ok=True)
    # A container gets a new host name each time, but an SQLite file only ever has one machine.
    place = f"{socket.gethostname()}-{hashlib.sha256(bytes(folder)).hexdigest()[:6]}"
    prefix = "local" if store.db.is_sqlite else place
    for slot in itertools.count(1):
        lock = os.open(folder / f"{prefix}-{slot}", os.O_CREAT | os.O_RDWR, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # held until this process ends
            break
        except BlockingIOError:
            os.close(lock)
    return f"{prefix}-{slot}"


def beat(db: Database, worker_id: str) -> None:
    if not db.write(workers.update().where(workers.c.id == worker_id).values(beat_at=func.now())):
        db.write(workers.insert().values(id=worker_id, beat_at=func.now()))


def forget_worker(db: Database, worker_id: str) -> None:
    db.write(workers.delete().where(workers.c.id == worker_id))


def living_workers(store: Store) -> set[str]:
    timeout = timedelta(seconds=store.settings.worker_timeout_seconds)
    rows = store.db.all(select(workers, type_coerce(func.now(), Moment).label("now")))
    return {row["id"] for row in rows if row["now"] - row["beat_at"] <= timeout}
