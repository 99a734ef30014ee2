"""Parts of one request that idle children take on. What they leave, the request's own child does."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from gridseer.api.pool.messages import Errand

Result = TypeVar("Result")


@dataclass(frozen=True)
class Siblings:
    """The pool's other children. `ask` gives each errand's pickled result, or None where nobody did it."""

    count: int
    ask: Callable[[list[Errand]], Future[list[bytes | None]]]

    def results(self, calls: Sequence[Callable[[], Result]]) -> Iterator[Result]:
        """Make the calls in rounds, between which a request that waits gets its child back. They must pickle."""
        for first in range(0, len(calls), 1 + self.count):
            own, *offered = calls[first : first + 1 + self.count]
            asked = (
                self.ask([Errand(pickle.dumps(call, pickle.HIGHEST_PROTOCOL)) for call in offered]) if offered else None
            )
            try:
                result = own()
            finally:
                done = asked.result() if asked else []  # left unread, it would pass for the next request
            yield result
            for call, pickled in zip(offered, done, strict=True):
                yield pickle.loads(pickled) if pickled else call()


def run_errand(errand: Errand) -> bytes | None:
    """A call that fails is handed back, to fail again where its request can be answered."""
    with suppress(Exception):
        return pickle.dumps(pickle.loads(errand.call)())
    return None
