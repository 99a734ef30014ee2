"""A fleet's readings as files."""

from collections.abc import Iterable, Iterator
from io import BytesIO
from tempfile import TemporaryFile

from gridseer.errors import InvalidInput
from gridseer.gaps.result import FilledSeries
from gridseer.readings import Kind
from gridseer.tables.meters.formats.nem12_writer import Nem12Series, write_nem12
from gridseer.tables.write import write_csv
from gridseer.workflows.filling.jobs import chunks_of
from gridseer.workflows.filling.table import column_names, result_tables


def csv_pieces(series: Iterable[FilledSeries], kind: Kind) -> Iterator[bytes]:
    """Give the CSV of a gap fill in pieces, so that no fleet is ever in memory."""
    yield (",".join(column_names(kind)) + "\n").encode()
    for table in result_tables(series, kind):
        piece = BytesIO()
        write_csv(table, piece, header=False)
        yield piece.getvalue()


def nem12_pieces(series: Iterable[FilledSeries], kind: Kind) -> Iterator[bytes]:
    """The whole file is written first, since any meter may turn out not to fit the format."""
    if kind != "interval":
        raise InvalidInput(
            f"NEM12 holds intervals, and this fleet's kind is `{kind}`. Ask for CSV.", "wrong_kind", ["format"]
        )
    file = TemporaryFile()  # noqa: SIM115
    write_nem12(map(Nem12Series.of, series), file)
    file.seek(0)
    return chunks_of(file)
