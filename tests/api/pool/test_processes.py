"""How real children share the pool's memory."""

import asyncio
import pickle
import time
from functools import partial

import psutil
import pytest

from gridseer.api.pool.messages import Errand
from gridseer.api.pool.processes import ChildPool
from gridseer.db.migrate import migrate
from gridseer.errors import TooLarge
from gridseer.settings import MEGABYTE, Settings
from gridseer.storage.store import open_store
from tests.support.jobs import has_ended

KEPT = []


def hold(megabytes, folder):
    """In a child: take the memory, say so, and go on until the test lets go."""
    held = b"x" * (megabytes * MEGABYTE)
    (folder / "holding").touch()
    while not (folder / "let go").exists():
        time.sleep(0.01)
    return len(held) // MEGABYTE


def keep(megabytes):
    KEPT.append(b"x" * (megabytes * MEGABYTE))


class Request:
    def __init__(self, pool, call):
        self.processes = []
        self.answer = asyncio.create_task(pool.run(partial(self.work, call)))

    async def work(self, call, child):
        self.processes.append(psutil.Process(child.process.pid))
        child.tell(Errand(pickle.dumps(call)))
        return pickle.loads(await child.listen())


async def until(condition):
    while not condition():
        await asyncio.sleep(0.01)


@pytest.fixture
def with_pool(tmp_path):
    settings = Settings(data_dir=tmp_path / "data", request_processes=2, max_request_memory_bytes=200 * MEGABYTE)
    migrate(open_store(settings).db)

    async def run(scenario):
        pool = ChildPool("gridseer.application:app", settings)
        try:
            async with asyncio.timeout(180):
                await pool.start_children()
                await scenario(pool)
        finally:
            pool.kill_all()

    return lambda scenario: asyncio.run(run(scenario))


def test_the_later_of_two_that_do_not_fit_together_starts_again_after_the_earlier(with_pool, tmp_path_factory):
    first, second = (tmp_path_factory.mktemp(name) for name in ("first", "second"))

    async def scenario(pool):
        earlier = Request(pool, partial(hold, 130, first))
        await until((first / "holding").exists)
        later = Request(pool, partial(hold, 120, second))
        await until(lambda: later.processes and has_ended(later.processes[0]))
        await asyncio.sleep(0.3)
        assert len(later.processes) == 1
        for folder in (first, second):
            (folder / "let go").touch()
        assert (await earlier.answer, await later.answer) == (130, 120)
        assert (len(earlier.processes), len(later.processes)) == (1, 2)

    with_pool(scenario)


def test_one_that_does_not_fit_alone_is_refused_and_not_tried_again(with_pool, tmp_path):
    async def scenario(pool):
        request = Request(pool, partial(hold, 260, tmp_path))
        with pytest.raises(TooLarge, match="more than 200 MB"):
            await request.answer
        assert len(request.processes) == 1

    with_pool(scenario)


def test_what_an_idle_child_has_kept_gives_way_to_a_request(with_pool, tmp_path):
    async def scenario(pool):
        working = Request(pool, partial(hold, 100, tmp_path))
        await until((tmp_path / "holding").exists)
        done = Request(pool, partial(keep, 50))
        await done.answer
        (tmp_path / "let go").touch()
        await working.answer
        assert not has_ended(done.processes[0])
        (tmp_path / "let go").unlink()
        larger = Request(pool, partial(hold, 170, tmp_path))
        await until(lambda: has_ended(done.processes[0]))
        (tmp_path / "let go").touch()
        assert (await larger.answer, larger.processes) == (170, working.processes)

    with_pool(scenario)
