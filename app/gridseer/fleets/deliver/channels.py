"""Match a file's channels to the fleet's, so that a reworded header doesn't count a meter twice."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from gridseer.columns.cells import shown
from gridseer.errors import InvalidInput
from gridseer.readings import Readings
from gridseer.tables.meters.detect import words

# These say that a column holds readings, and not which of a meter's channels it is.
_ANY_CHANNEL = words.Words(
    "[kmg]?wh? k_wh value values reading* read usage consum* consom* *verbruik* *verbrauch* energy electricity load",
    "power demand volume quantity amount interval register meter dial cumulative index *stand hh per half_hour in",
    "wert waarde valeur valor 电量 用电量 示数 读数",
)


def with_fleet_channels(
    meters: Iterable[list[Readings]], known: Sequence[str], chosen: str | None
) -> Iterator[list[Readings]]:
    """`known` are the channels that the fleet has, and `chosen` is the one that the sender names."""
    for channels in meters:
        first, *others = channels
        if others and chosen is not None:
            raise InvalidInput(
                f"`channel` names one channel, and meter {shown(first.meter_id)} has {len(channels)} in this file. "
                "Leave it out, or pick one column in `value_columns`.",
                "several_channels",
                ["channel", "value_columns"],
            )
        name = first.channel if others else _lone_channel(first.channel, known) if chosen is None else chosen
        yield channels if name == first.channel else [replace(first, channel=name)]


def _lone_channel(name: str, known: Sequence[str]) -> str:
    if name in known or _ANY_CHANNEL.removed_from(name):
        return name
    if len(known) == 1:
        return known[0]
    if not known or "" in known:
        return ""
    raise InvalidInput(
        f"The file doesn't say which channel it holds. Set `channel` to one of: {', '.join(known[:10])}.",
        "unknown_channel",
        ["channel"],
    )
