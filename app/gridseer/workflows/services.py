"""What a serving process holds: the store, the job queue, and the models and keys in memory."""

import logging
import threading

from gridseer.access.keys import Keyring
from gridseer.jobs.queue import JobQueue
from gridseer.registry.cache import ModelCache
from gridseer.storage.store import Store

REFRESH_SECONDS = 0.5

logger = logging.getLogger(__name__)


class Services:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.db = store.db
        self._revision = store.db.revision()
        self.queue = JobQueue(store)
        self.models = ModelCache(store)
        self.keys = Keyring(store)
        self.stopping = threading.Event()
        self._refreshing = threading.Lock()

    def refresh(self) -> None:
        """Catch up with aliases and keys that any process has changed."""
        with self._refreshing:
            if (revision := self.db.revision()) != self._revision:
                self.keys.refresh()
                self.models.refresh()
                self._revision = revision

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
