"""Which meter, unit and clock each IntervalBlock of a Green Button feed has."""

from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

from gridseer.tables.meters.formats.espi_feed import Resource


class BlockOwner(NamedTuple):
    meter: str
    reading_type: tuple[tuple[str, str], ...]  # its fields
    local_time: tuple[tuple[str, str], ...]


def blocks_by_owner(resources: list[Resource]) -> dict[BlockOwner, list[Resource]]:
    """Links say what belongs together. Where a file has none that fit, its order does."""
    links, owners, run = _Links(resources), defaultdict(list), 0
    for resource_type, alike in groupby(resources, key=lambda one: one.type):
        for resource in alike:
            links.latest[resource_type] = resource
            if resource.readings:
                owners[links.owner(resource, run)].append(resource)
        run += resource_type == "IntervalBlock"
    return owners


class _Links:
    def __init__(self, resources: list[Resource]) -> None:
        self.latest = {one.type: one for one in reversed(resources)}  # before any has been passed, the first
        self._by_address = {(one.type, one.link("self")): one for one in resources if one.link("self")}
        self._by_related = {(one.type, href): one for one in resources for href in one.links.get("related", [])}
        points = [one for one in resources if one.type == "UsagePoint"]
        self._places = {id(one): place for place, one in enumerate(points, 1)}
        self._reading_types = [one for one in resources if one.type == "ReadingType"]
        self._types_are_alike = all(one.fields == self._reading_types[0].fields for one in self._reading_types)
        self._run_count = sum(key == "IntervalBlock" for key, _ in groupby(one.type for one in resources))

    def owner(self, block: Resource, run: int) -> BlockOwner:
        """`run` counts the runs of blocks before this one's."""
        meter_reading = self._parent(block, "MeterReading")
        usage_point = self._parent(meter_reading if meter_reading and meter_reading.links else block, "UsagePoint")
        reading_type = self._related(meter_reading, "ReadingType") or self._reading_type_in_order(run)
        local_time = self._related(usage_point, "LocalTimeParameters") or self.latest.get("LocalTimeParameters")
        return BlockOwner(self._name(usage_point), _fields(reading_type), _fields(local_time))

    def _parent(self, child: Resource, wanted: str) -> Resource | None:
        """A parent's address, or one of its links, is the start of its child's address."""
        for href in (child.link("self"), child.link("up")):
            while href:
                if parent := self._by_address.get((wanted, href)) or self._by_related.get((wanted, href)):
                    return parent
                href = href.rpartition("/")[0]
        return self.latest.get(wanted)

    def _related(self, resource: Resource | None, wanted: str) -> Resource | None:
        hrefs = resource.links.get("related", []) if resource else []
        return next((self._by_address[wanted, href] for href in hrefs if (wanted, href) in self._by_address), None)

    def _reading_type_in_order(self, run: int) -> Resource | None:
        if self._types_are_alike:
            return next(iter(self._reading_types), None)
        if self._run_count != len(self._reading_types):
            raise ValueError("no link says which ReadingType each IntervalBlock has")
        return self._reading_types[run]

    def _name(self, usage_point: Resource | None) -> str:
        """The end of its address, or else its place among the file's usage points."""
        name = usage_point.link("self").rpartition("/")[2] if usage_point else ""
        if name not in ("", "UsagePoint"):
            return name
        return f"meter {self._places[id(usage_point)]}" if len(self._places) > 1 else "meter"


def _fields(resource: Resource | None) -> tuple[tuple[str, str], ...]:
    return tuple(resource.fields.items()) if resource else ()
