"""Files held for an hour for whoever sent them, so that a page can be shown again without another upload.

No table names them, so no backup holds them. A folder's name says when it expires, which is all that a sweep needs.
"""

import hashlib
import re
import secrets
import time
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import PurePath
from typing import IO, BinaryIO

from gridseer.errors import InvalidInput, Unavailable
from gridseer.storage.files import Files

FOLDER = "held"
HOLD_SECONDS = 3600
SWEEP_SECONDS = 60
MOST_HELD_FOR_ONE_OWNER = 20
MAX_NAME_LENGTH = 200
UPLOAD, NAME = "upload", "name"
_TOKEN = re.compile(r"\d{13}-[0-9a-f]{16}")


def _gone() -> InvalidInput:
    return InvalidInput("The file is no longer here: files are kept for an hour. Choose it again.", "file_expired")


def _has_expired(token: str) -> bool:
    return not _TOKEN.fullmatch(token) or int(token.partition("-")[0]) < 1000 * time.time()


@dataclass(frozen=True)
class HeldFile:
    """An upload, and the parts that were worked out from it. It can be passed to a child process."""

    files_url: str
    folder: str
    name: str

    @property
    def stem(self) -> str:
        return PurePath(self.name.removesuffix(".gz")).stem

    def open(self, part: str = UPLOAD) -> BinaryIO:
        try:
            return Files(self.files_url).open(f"{self.folder}/{part}", "an upload")
        except Unavailable:
            raise _gone() from None

    def has(self, part: str) -> bool:
        return f"{self.folder}/{part}" in Files(self.files_url).under(self.folder)

    def creating(self, part: str) -> AbstractContextManager[IO[bytes]]:
        return Files(self.files_url).creating(f"{self.folder}/{part}")


class HeldFiles:
    """One owner's files. Nobody else's token opens them."""

    def __init__(self, files: Files, owner: str) -> None:
        self._files = files
        self._folder = f"{FOLDER}/{hashlib.sha256(owner.encode()).hexdigest()[:32]}"

    def hold(self, source: IO[bytes], name: str) -> str:
        """Return the token that opens the file. The owner's oldest files make room for it."""
        tokens = sorted({path.split("/")[2] for path in self._files.under(self._folder)}, reverse=True)
        for old in tokens[MOST_HELD_FOR_ONE_OWNER - 1 :]:
            self.drop(old)
        token = f"{round(1000 * (time.time() + HOLD_SECONDS))}-{secrets.token_hex(8)}"
        self._files.put(f"{self._folder}/{token}/{UPLOAD}", source)
        self._files.put_bytes(f"{self._folder}/{token}/{NAME}", name[:MAX_NAME_LENGTH].encode(errors="replace"))
        return token

    def get(self, token: str) -> HeldFile:
        if _has_expired(token):
            raise _gone()
        folder = f"{self._folder}/{token}"
        with HeldFile(self._files.url, folder, "").open(NAME) as name:
            return HeldFile(self._files.url, folder, name.read().decode())

    def drop(self, token: str) -> None:
        if _TOKEN.fullmatch(token):
            self._files.remove(f"{self._folder}/{token}")

    def drop_all(self) -> None:
        self._files.remove(self._folder)


def sweep_held(files: Files) -> None:
    for owner, token in {tuple(path.split("/")[1:3]) for path in files.under(FOLDER)}:
        if _has_expired(token):
            files.remove(f"{FOLDER}/{owner}/{token}")
