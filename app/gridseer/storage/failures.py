"""Say what a failure means to the caller, without its text, which may quote data or name our paths."""

import errno
import logging
from contextlib import suppress

from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from gridseer.errors import GridseerError, Unavailable

DATABASE_FAILURES = (OperationalError, PoolTimeout)
FILE_FAILURES: tuple[type[Exception], ...] = (OSError,)
with suppress(ImportError):  # S3 is an extra
    from botocore.exceptions import BotoCoreError

    FILE_FAILURES += (BotoCoreError,)
STORE_FAILURES = (*DATABASE_FAILURES, *FILE_FAILURES)
FILES_AWAY = "storage_unavailable"
POSTGRES_DISK_FULL = "53100"

logger = logging.getLogger(__name__)


def _is_disk_full(error: Exception) -> bool:
    cause = getattr(error, "orig", error)
    return (
        getattr(cause, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(cause, "sqlite_errorname", None) == "SQLITE_FULL"
        or getattr(cause, "sqlstate", None) == POSTGRES_DISK_FULL
    )


def database_away() -> Unavailable:
    return Unavailable("The database is out of reach. Send the request again shortly.", "database_unavailable")


def as_refusal(error: Exception) -> GridseerError:
    """Return one of our own errors as it is; log any other, and return what the caller may know of it."""
    if isinstance(error, GridseerError):
        return error
    logger.error("Failure", exc_info=error)
    if _is_disk_full(error):
        return Unavailable("The service's disk is full. Free some space, then send the request again.", "disk_full")
    if isinstance(error, FILE_FAILURES):
        return Unavailable("The service can't reach its files. Send the request again later.", FILES_AWAY)
    if isinstance(error, DATABASE_FAILURES):
        return database_away()
    return GridseerError("The service failed unexpectedly; its log has the place.", "internal_error")
