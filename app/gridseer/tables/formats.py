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
from gridseer.tables.workbook import check_workbook_size, open_workbook

_GZIP, _ZIP, _XLS, _PARQUET = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"


@contextmanager
def open_grid(source: IO[bytes], options: ReadOptions, max_bytes: int = MAX_UNPACKED_BYTES) -> Iterator[CellGrid]:
    """Open a seekable file, which may be packed once with gzip or zip. Its batches are read inside the block."""
    try:
        yield _open(source, options, max_bytes, packed=False)
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError):
        raise damaged_file("a packed file or workbook") from None


def _open(source: IO[bytes], options: ReadOptions, max_bytes: int, packed: bool) -> CellGrid:
    source.seek(0)
    magic = source.read(4)
    source.seek(0)
    if not magic.startswith((_GZIP, _ZIP, _XLS, _PARQUET)):
        return open_delimited(source, options, max_bytes)
    if packed:  # these formats seek, which a packed stream does by unpacking again from its start
        content = source.read(MAX_UNPACKED_BYTES + 1)
        check_bytes(len(content), MAX_UNPACKED_BYTES)
        source = io.BytesIO(content)
    if magic == _PARQUET:
        return open_parquet(source, max_bytes)
    if magic == _XLS:
        return open_workbook(source, options)
    if magic == _ZIP:
        archive = _archive(source)
        if "[Content_Types].xml" in archive.namelist():
            check_workbook_size(archive)
            return open_workbook(source, options)
    if packed:
        raise InvalidInput("`file` is packed twice. Unpack it once and send that.", "unreadable_file")
    inner = _only_member(archive) if magic == _ZIP else cast(IO[bytes], gzip.GzipFile(fileobj=source, mode="rb"))
    return _open(inner, options, max_bytes, packed=True)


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
