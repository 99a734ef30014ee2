"""Tell a file's format from its content, and open it as a grid."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast

from gridseer.columns.options import ReadOptions
from gridseer.errors import InvalidInput
from gridseer.tables.delimited import open_delimited
from gridseer.tables.grid import MAX_UNPACKED_BYTES, CellGrid, check_bytes, damaged_file
from gridseer.tables.parquet import open_parquet
from gridseer.tables.signatures import refuse_other_binary, refuse_other_document
from gridseer.tables.workbook import open_workbook

_GZIP, _ZIP, _XLS, _PARQUET = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"


@contextmanager
def open_grid(source: IO[bytes], options: ReadOptions, max_bytes: int = MAX_UNPACKED_BYTES) -> Iterator[CellGrid]:
    """Open a seekable file, which may be packed once with gzip or zip. Its batches are read inside the block."""
    with unpacked(source) as content:
        yield _open(content, options, max_bytes, was_packed=content is not source)


@contextmanager
def unpacked(source: IO[bytes]) -> Iterator[IO[bytes]]:
    """The content of a gzip or zip file, or else the file itself. It is to be read inside the block."""
    try:
        start = first_bytes(source)
        if start.startswith(_GZIP):
            yield cast(IO[bytes], gzip.GzipFile(fileobj=source, mode="rb"))
        elif start.startswith(_ZIP) and not _is_document(archive := _archive(source)):
            yield _only_member(archive)
        else:
            source.seek(0)
            yield source
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError):
        raise damaged_file("a packed file or workbook") from None


def first_bytes(source: IO[bytes], count: int = 64) -> bytes:
    source.seek(0)
    start = source.read(count)
    source.seek(0)
    return start


def _open(source: IO[bytes], options: ReadOptions, max_bytes: int, was_packed: bool) -> CellGrid:
    start = first_bytes(source)
    refuse_other_binary(start)
    if not start.startswith((_GZIP, _ZIP, _XLS, _PARQUET)):
        return open_delimited(source, options, max_bytes)
    if was_packed:  # these formats seek, which a packed stream does by unpacking again from its start
        content = source.read(MAX_UNPACKED_BYTES + 1)
        check_bytes(len(content), MAX_UNPACKED_BYTES)
        source = io.BytesIO(content)
    if start.startswith(_PARQUET):
        return open_parquet(source, max_bytes)
    if start.startswith(_XLS):
        return open_workbook(source, options, None)
    if start.startswith(_ZIP) and _is_document(archive := _archive(source)):
        refuse_other_document(archive.namelist())
        return open_workbook(source, options, archive)
    raise InvalidInput("`file` is packed twice. Unpack it once and send that.", "unreadable_file")


def _is_document(archive: zipfile.ZipFile) -> bool:
    return not {"[Content_Types].xml", "mimetype", "Index/Document.iwa"}.isdisjoint(archive.namelist())


def _archive(source: IO[bytes]) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(source)
        for member in archive.infolist():
            archive.open(member).close()  # fails on a password or an unknown compression
    except (RuntimeError, OSError, ValueError):
        raise damaged_file("a packed file or workbook") from None
    return archive


def _only_member(archive: zipfile.ZipFile) -> IO[bytes]:
    members = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
    if len(members) != 1:
        raise InvalidInput(f"`file` is a zip of {len(members)} files. Send them one at a time.", "unreadable_file")
    return archive.open(members[0])
