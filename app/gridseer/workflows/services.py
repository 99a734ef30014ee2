"""What a serving process holds: the store, the job queue, and the models and keys in memory."""

import logging
import threading
from functools import cached_property

from gridseer.access.keys import Keyring
from gridseer.jobs.queue import JobQueue
from gridseer.registry.cache import Locations, ModelCache
from gridseer.storage.store import Store

REFRESH_SECONDS = 0.5

logger = logging.getLogger(__name__)


class Services:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.db = store.db
        self.revision: int | None = None
        self.models = ModelCache(store)
        self.stopping = threading.Event()
        self._refreshing = threading.Lock()

    # These two are made when first used, so that a child of the pool starts while the database is away.
    @cached_property
    def queue(self) -> JobQueue:
        return JobQueue(self.store)

    @cached_property
    def keys(self) -> Keyring:
        return Keyring(self.store)

    def agree_with(self, revision: int | None, models: Locations) -> None:
        """In a child of the pool: see the store as the HTTP process does, without a query."""
        self.models.adopt(models, store_changed=revision != self.revision)
        if revision != self.revision:
            vars(self).pop("keys", None)
            self.revision = revision

    def refresh(self) -> None:
        """Catch up with aliases and keys that any process has changed."""
        with self._refreshing:
            if (revision := self.db.revision()) != self.revision:
                self.keys.refresh()
                self.models.refresh()
                self.revision = revision

    def keep_fresh(self) -> None:
        """Refresh until told to stop. While the database is away, what is in memory goes on serving."""
        failing = False
        while not self.stopping.wait(REFRESH_SECONDS):
            try:
                self.refresh()
                failing = False
            except Exception:
                if not failing:
                    logger.exception("Can't refresh aliases and keys; serving those in memory")
                failing = True
