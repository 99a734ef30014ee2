"""Models in memory, so that a prediction costs no query."""

import threading
from dataclasses import dataclass

from sqlalchemy import RowMapping, select

from gridseer.db.schema import aliases, versions
from gridseer.errors import GridseerError
from gridseer.registry.artifacts import Model, open_artifact
from gridseer.registry.versions import locate, read_artifact
from gridseer.storage.store import Store

MAX_LOADED = 256

Reference = tuple[str, int | str]  # a name, and a version's number or alias


@dataclass(frozen=True)
class Loaded:
    name: str
    version: int
    model: Model


class ModelCache:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._loaded: dict[Reference, Loaded] = {}
        # Without it, a load that began before an alias moved could land after the refresh and stay for good.
        self._lock = threading.Lock()

    def peek(self, reference: Reference) -> Loaded | None:
        return self._loaded.get(reference)

    def get(self, reference: Reference) -> Loaded:
        if loaded := self.peek(reference):
            return loaded
        with self._lock:
            loaded = self._loaded[reference] = self._load(locate(self._store.db, *reference))
            if len(self._loaded) > MAX_LOADED:
                del self._loaded[next(iter(self._loaded))]
            return loaded

    def _load(self, located: RowMapping) -> Loaded:
        name, number = located["model"], located["version"]
        held = (loaded for loaded in self._loaded.values() if (loaded.name, loaded.version) == (name, number))
        return next(held, None) or Loaded(name, number, open_artifact(read_artifact(self._store, located)))

    def refresh(self) -> None:
        """Follow aliases that moved, and forget versions that were deleted."""
        with self._lock:
            numbers = self._current_numbers()
            for reference, loaded in list(self._loaded.items()):
                if numbers.get(reference) != loaded.version:
                    try:
                        self._loaded[reference] = self._load(locate(self._store.db, *reference))
                    except GridseerError:
                        # The next request gets the reason, rather than a version that it didn't ask for.
                        del self._loaded[reference]

    def _current_numbers(self) -> dict[Reference, int]:
        names = {name for name, _ in self._loaded}
        query = select(*versions.c["model", "version"], aliases.c.alias).outerjoin(aliases)
        rows = self._store.db.all(query.where(versions.c.model.in_(names)))
        return {(row["model"], row[key]): row["version"] for row in rows for key in ("version", "alias")}
