"""Stored files, in a folder or an S3 bucket. A file is either whole or absent."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import IO, BinaryIO, cast

from fsspec import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from gridseer.errors import Unavailable


def check_sha256(content: bytes, sha256: str, what: str) -> None:
    if hashlib.sha256(content).hexdigest() != sha256:
        raise Unavailable(
            f"The file of {what} is damaged: its checksum differs from the recorded one. Restore it from a backup.",
            "file_damaged",
        )


@contextmanager
def _creating_local(target: Path) -> Iterator[IO[bytes]]:
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    # The new name survives a power cut only once its folder is synced too.
    folder = os.open(target.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


class Files:
    """Paths are relative, and built from ids and checked names alone."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.fs, self.root = url_to_fs(url, use_listings_cache=False)

    @contextmanager
    def creating(self, path: str) -> Iterator[IO[bytes]]:
        if isinstance(self.fs, LocalFileSystem):
            with _creating_local(Path(self.root, path)) as file:
                yield file
        else:
            # Closing would otherwise commit an upload that broke off half way.
            upload = self.fs.open(f"{self.root}/{path}", "wb", autocommit=False)
            with upload:
                yield upload
            upload.commit()

    def put(self, path: str, source: IO[bytes]) -> None:
        with self.creating(path) as file:
            shutil.copyfileobj(source, file)

    def put_bytes(self, path: str, content: bytes) -> str:
        """Store the content and return its SHA-256."""
        self.put(path, BytesIO(content))
        return hashlib.sha256(content).hexdigest()

    def open(self, path: str, what: str) -> BinaryIO:
        try:
            return cast(BinaryIO, self.fs.open(f"{self.root}/{path}", "rb"))
        except FileNotFoundError:
            raise Unavailable(f"The file of {what} is missing. Restore it from a backup.", "file_missing") from None

    def read_checked(self, path: str, sha256: str, what: str) -> bytes:
        with self.open(path, what) as file:
            content = file.read()
        check_sha256(content, sha256, what)
        return content

    def under(self, folder: str) -> list[str]:
        return [path.removeprefix(f"{self.root}/") for path in self.fs.find(f"{self.root}/{folder}")]

    def remove(self, path: str) -> None:
        """Remove a file or a folder, if it is there."""
        with suppress(FileNotFoundError):
            self.fs.rm(f"{self.root}/{path}", recursive=True)
