"""The syntax of UN/EDIFACT (ISO 9735), read as a stream. The libraries for it hold a whole interchange in memory."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from gridseer.errors import TooLarge

_DEFAULT_ADVICE = "UNA:+.? '"
_MAX_SEGMENT_CHARACTERS = 10_000
# While a segment is split, each released character stands in Unicode's private area.
_PRIVATE_AREA = 0xE000


@dataclass(slots=True)
class Segment:
    number: int
    tag: str
    elements: list[list[str]]

    def text(self, element: int, component: int = 0) -> str:
        """Elements count from 1, as the tag is element 0. What is left out is empty."""
        components = self.elements[element] if element < len(self.elements) else ()
        return components[component] if component < len(components) else ""


def segments_of(blocks: Iterator[str]) -> Iterator[Segment]:
    start = next(blocks, "").lstrip()
    has_advice = start.startswith("UNA")
    component, element, _, release, _, terminator = list((start if has_advice else _DEFAULT_ADVICE)[3:9])
    special = [release, component, element, terminator] if release != " " else []
    restored = {_PRIVATE_AREA + at: character for at, character in enumerate(special)}
    line_ends = re.compile("[" + "\r\n".replace(terminator, "") + "]+")  # some writers wrap lines anywhere
    rest, number = "", 0
    for block in chain([start[len(_DEFAULT_ADVICE) :] if has_advice else start], blocks):
        text = rest + line_ends.sub("", block)
        for code, character in restored.items():
            text = text.replace(release + character, chr(code))
        *whole, rest = text.split(terminator)
        if max(map(len, [rest, *whole])) > _MAX_SEGMENT_CHARACTERS:
            raise TooLarge(
                f"A segment of the file is over {_MAX_SEGMENT_CHARACTERS:,} characters long.", "row_too_long"
            )
        for written in whole:
            number += 1
            elements = [part.split(component) for part in written.strip().split(element)]
            if not written.isascii():
                elements = [[value.translate(restored) for value in part] for part in elements]
            yield Segment(number, elements[0][0], elements)
