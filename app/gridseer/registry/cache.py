"""Models in memory, so that a prediction costs no query."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select

from gridseer.db.schema import aliases, versions
from gridseer.errors import GridseerError
from gridseer.registry.artifacts import Model, open_artifact
from gridseer.registry.versions import locate, read_artifact
from gridseer.storage.store import Store

MAX_LOADED = 256

Reference = tuple[str, int | str]  # a name, and a version's number or alias
Location = Mapping[str, Any]  # a version's model, number, path and checksum
Locations = dict[Reference, Location]


@dataclass(frozen=True)
class Loaded:
    name: str
    version: int
    model: Model
    location: Location


class ModelCache:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._loaded: dict[Reference, Loaded] = {}
        self._adopted: Locations = {}
        # Without it, a load that began before an alias moved could land after the refresh and stay for good.
        self._lock = threading.Lock()

    def peek(self, reference: Reference) -> Loaded | None:
        return self._loaded.get(reference)

    def get(self, reference: Reference) -> Loaded:
        if loaded := self.peek(reference):
            return loaded
        with self._lock:
            location = self._adopted.get(reference) or self._locate(reference)
            loaded = self._loaded[reference] = self._load(location)
            if len(self._loaded) > MAX_LOADED:
                del self._loaded[next(iter(self._loaded))]
            return loaded

    def locations(self) -> Locations:
        return {reference: loaded.location for reference, loaded in list(self._loaded.items())}

    def adopt(self, locations: Locations, *, store_changed: bool) -> None:
        """Take another process's word for where these are. After a change, any other may have moved."""
        self._adopted = locations
        for reference, loaded in list(self._loaded.items()):
            if locations.get(reference, None if store_changed else loaded.location) != loaded.location:
                del self._loaded[reference]

    def _locate(self, reference: Reference) -> Location:
        return dict(locate(self._store.db, *reference))

    def _load(self, location: Location) -> Loaded:
        name, number = location["model"], location["version"]
        held = (loaded for loaded in self._loaded.values() if (loaded.name, loaded.version) == (name, number))
        return next(held, None) or Loaded(name, number, open_artifact(read_artifact(self._store, location)), location)

    def refresh(self) -> None:
        """Follow aliases that moved, and forget versions that were deleted."""
        with self._lock:
            numbers = self._current_numbers()
            for reference, loaded in list(self._loaded.items()):
                if numbers.get(reference) != loaded.version:
                    try:
                        self._loaded[reference] = self._load(self._locate(reference))
                    except GridseerError:
                        # The next request gets the reason, rather than a version that it didn't ask for.
                        del self._loaded[reference]

    def _current_numbers(self) -> dict[Reference, int]:
        names = {name for name, _ in self._loaded}
        query = select(*versions.c["model", "version"], aliases.c.alias).outerjoin(aliases)
        rows = self._store.db.all(query.where(versions.c.model.in_(names)))
        return {(row["model"], row[key]): row["version"] for row in rows for key in ("version", "alias")}
