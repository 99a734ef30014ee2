"""Jobs wait for a database or a file store that is away."""

import logging
import time
from collections.abc import Callable
from typing import Any, TypeVar

from gridseer.errors import Unavailable
from gridseer.storage.failures import DATABASE_FAILURES, FILE_FAILURES, FILES_AWAY, as_refusal
from gridseer.storage.store import Store

PAUSE_SECONDS = 1
# With the store in reach again, the failure may have been the end of an outage, or may never go away.
MOST_FAILURES_IN_REACH = 5

_FILE_ERRORS: tuple[type[Exception], ...] = (Unavailable, *FILE_FAILURES)  # a child reports them as the first

Result = TypeVar("Result")
logger = logging.getLogger(__name__)


def outlasting_outages(store: Store, work: Callable[..., Result], *arguments: Any) -> Result:
    """Repeat work that is safe to repeat until the database and the files are back."""
    failures_in_reach = 0
    while True:
        try:
            return work(*arguments)
        except DATABASE_FAILURES:
            logger.warning("Waiting for the database")
        except _FILE_ERRORS as error:
            if as_refusal(error).code != FILES_AWAY:
                raise
            logger.warning("Waiting for the files")
            if store.files.are_in_reach():
                failures_in_reach += 1
            if failures_in_reach == MOST_FAILURES_IN_REACH:
                raise
        time.sleep(PAUSE_SECONDS)
