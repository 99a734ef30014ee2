"""Stored files, in a folder or an S3 bucket. A file is either whole or absent."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import IO, Any, BinaryIO, cast

from fsspec import url_to_fs

from gridseer.errors import Unavailable
from gridseer.settings import MEGABYTE
from gridseer.storage.failures import FILE_FAILURES

# Both botocore and s3fs try again, and their defaults would multiply to minutes for a server that hangs.
S3_OPTIONS = {"config_kwargs": {"retries": {"mode": "standard", "total_max_attempts": 3}}}
S3_ROUNDS = 2
S3_PART_BYTES = 16 * MEGABYTE
UNFINISHED = ".partial"
PROBE = "probe"


def check_sha256(content: bytes, sha256: str, what: str) -> None:
    if hashlib.sha256(content).hexdigest() != sha256:
        raise Unavailable(
            f"The file of {what} is damaged: its checksum differs from the recorded one. Restore it from a backup.",
            "file_damaged",
        )


@contextmanager
def _creating_local(target: Path) -> Iterator[IO[bytes]]:
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{uuid.uuid4().hex}{UNFINISHED}")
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
        self._in_bucket = url.startswith(("s3://", "s3a://"))
        self.fs, self.root = url_to_fs(url, use_listings_cache=False, **(S3_OPTIONS if self._in_bucket else {}))
        if self._in_bucket:
            self.fs.retries = S3_ROUNDS

    @contextmanager
    def creating(self, path: str) -> Iterator[IO[bytes]]:
        if not self._in_bucket:
            with _creating_local(Path(self.root, path)) as file:
                yield file
            return
        upload = self.fs.open(f"{self.root}/{path}", "wb", block_size=S3_PART_BYTES)
        try:
            yield upload
            upload.close()
        except BaseException:
            upload.closed = True  # or collecting it would commit an upload that broke off half way
            with suppress(*FILE_FAILURES):
                upload.discard()
            raise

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

    def written_before(self, path: str, moment: datetime) -> bool:
        with suppress(FileNotFoundError):
            return bool(self.fs.modified(f"{self.root}/{path}") < moment)
        return False

    def remove_unfinished(self, folder: str = "", *, before: datetime | None = None) -> None:
        """Remove what killed writers left: partial files, or the parts of uploads, which a bucket hides and bills."""
        if not self._in_bucket:
            for path in self.under(folder):
                if path.endswith(UNFINISHED) and (not before or self.written_before(path, before)):
                    self.remove(path)
            return
        bucket, _, prefix = f"{self.root}/{folder}".rstrip("/").partition("/")
        # Credentials may lack these two rights, and another worker may be quicker.
        with suppress(PermissionError, FileNotFoundError):
            listed = self.fs.call_s3("list_multipart_uploads", Bucket=bucket, Prefix=prefix and f"{prefix}/")
            for upload in listed.get("Uploads", []):
                if not before or self._begun_before(bucket, upload, before):
                    self.fs.abort_mpu(bucket, upload["Key"], upload["UploadId"])

    def _begun_before(self, bucket: str, upload: dict[str, Any], moment: datetime) -> bool:
        """Go by its parts, since not every server says when an upload began. Without any, it holds nothing."""
        listed = self.fs.call_s3("list_parts", Bucket=bucket, Key=upload["Key"], UploadId=upload["UploadId"])
        return any(part["LastModified"] < moment for part in listed.get("Parts", []))

    def are_in_reach(self) -> bool:
        """Tell an outage, which is worth waiting out, from a fault that waiting won't mend."""
        try:
            self.put_bytes(PROBE, b"probe")
            self.fs.cat_file(f"{self.root}/{PROBE}")
        except FILE_FAILURES as error:
            return isinstance(error, PermissionError)
        return True
