"""Take the resources and readings out of a Green Button feed, as a stream, and with no entity ever expanded."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from gridseer.errors import InvalidInput, TooLarge
from gridseer.tables.meters.formats.fields import check_filler, not_valid, quantity

MAX_READINGS = 20_000_000  # they are held until the end, as their unit may come last
RESOURCES = ("UsagePoint", "MeterReading", "ReadingType", "LocalTimeParameters", "IntervalBlock")
READING_FIELDS = ("start", "duration", "value", "quality")

_MAX_DEPTH = 50
_MAX_ADDRESS_CHARACTERS = 1_000
_MAX_BYTES_WITHOUT_A_TAG = 2**20
_GOOD_QUALITIES = ("0", "14", "17", "18", "19")


@dataclass
class Resource:
    """What an Atom entry holds, with the entry's links."""

    type: str
    links: dict[str, list[str]]  # by `rel`
    fields: dict[str, str] = field(default_factory=dict)  # the text of each element within, by its name
    readings: "array[float]" = field(default_factory=lambda: array("d"))  # READING_FIELDS for each; NaN if left out

    def link(self, rel: str) -> str:
        return self.links.get(rel, [""])[0]


def resources_of(blocks: Iterator[str]) -> list[Resource]:
    feed, parser = _Feed(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = _refuse_doctype
    parser.StartElementHandler, parser.EndElementHandler = feed.start, feed.end
    parser.CharacterDataHandler = feed.texts.append
    without_a_tag = 0
    try:
        for number, block in enumerate(blocks):
            elements_before = feed.elements
            parser.Parse(block if number else block.lstrip())
            without_a_tag = without_a_tag + len(block) if feed.elements == elements_before else 0
            feed.check_size(without_a_tag)
        parser.Parse("", True)
    except expat.ExpatError as error:
        reason = f"its XML is damaged or cut short ({expat.ErrorString(error.code)})"
        raise not_valid("Green Button", f"Line {error.lineno}", reason) from None
    except ValueError as error:
        raise not_valid("Green Button", f"Line {parser.CurrentLineNumber}", error) from None
    return feed.resources


def _refuse_doctype(*_: object) -> None:
    raise InvalidInput("`file` has a DOCTYPE, which Green Button never has. Export it again.", "bad_green_button")


class _Feed:
    """Elements are known by their names alone, since utilities use the namespace loosely."""

    def __init__(self) -> None:
        self.resources: list[Resource] = []
        self.texts: list[str] = []
        self.elements = 0
        self._depth = self._reading_count = 0
        self._links: dict[str, list[str]] = {}
        self._resource: Resource | None = None
        self._reading: dict[str, str] | None = None

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        name = tag.rpartition(":")[2]
        self.elements += 1
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise TooLarge(f"The file's XML is nested more than {_MAX_DEPTH} deep.", "too_deep")
        self.texts.clear()
        if name == "IntervalReading":
            self._reading = {}
        elif name in RESOURCES:
            self._resource = Resource(name, self._links)
            self.resources.append(self._resource)
        elif name == "entry":
            self._links = {}
        elif name == "link":
            href = attributes.get("href", "")[:_MAX_ADDRESS_CHARACTERS].rstrip("/")
            self._links.setdefault(attributes.get("rel", ""), []).append(href)

    def end(self, tag: str) -> None:
        name, text = tag.rpartition(":")[2], "".join(self.texts).strip()
        self._depth -= 1
        self.texts.clear()
        if name == "IntervalReading" and self._reading is not None and self._resource:
            self._resource.readings.extend(quantity(self._reading.get(key, "nan")) for key in READING_FIELDS)
            self._reading, self._reading_count = None, self._reading_count + 1
        elif self._reading is not None:
            if self._reading.get(name, "0") in _GOOD_QUALITIES:  # of several qualities, a doubtful one is kept
                self._reading[name] = text
        elif name in RESOURCES:
            self._resource = None
        elif self._resource and text:
            self._resource.fields.setdefault(name, text)

    def check_size(self, bytes_without_a_tag: int) -> None:
        if self._reading_count > MAX_READINGS:
            raise TooLarge(f"The file has more than {MAX_READINGS:,} readings. Split it.", "too_many_readings")
        if bytes_without_a_tag > _MAX_BYTES_WITHOUT_A_TAG:
            raise TooLarge("The file's XML has a text of more than a megabyte. Export it again.", "cell_too_long")
        check_filler(self.elements, self._reading_count, "elements")
