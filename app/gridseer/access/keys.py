"""API keys. Each has 256 random bits, so a plain hash is enough to store it by."""

import hashlib
import re
import secrets
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import RowMapping, select

from gridseer.db.database import Database
from gridseer.db.schema import keys, now
from gridseer.errors import Conflict, Forbidden, InvalidInput, NotFound
from gridseer.storage.store import Store


class Scope(StrEnum):
    """Every key may predict, and an admin key may do everything. The other rights are separate."""

    PREDICT = "predict"
    TRAIN = "train"
    DELIVER = "deliver"
    READ = "read"
    DECIDE = "decide"
    ADMIN = "admin"


@dataclass(frozen=True)
class Caller:
    name: str
    scope: str  # one or more scopes, with spaces between

    def may(self, scope: Scope) -> bool:
        return scope == Scope.PREDICT or not {scope, Scope.ADMIN}.isdisjoint(self.scope.split())

    def require(self, scope: Scope) -> None:
        if not self.may(scope):
            raise Forbidden(f"The key '{self.name}' has the scope '{self.scope}'. Use a key with '{scope}'.")


# No stored key can take these names.
LOCAL_USER = Caller("(local user)", Scope.ADMIN)
ENVIRONMENT_KEY = Caller("(GRIDSEER_API_KEY)", Scope.ADMIN)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def create_key(db: Database, name: str, *scopes: Scope) -> str:
    """Return the new secret, which can't be shown again."""
    if not re.fullmatch(r"\w[\w.@-]{0,63}", name):
        raise InvalidInput("A key's name has 1 to 64 letters, digits, dots, dashes or @ signs.")
    secret = f"gs_{secrets.token_urlsafe(32)}"
    scope = " ".join(one for one in Scope if one in scopes)
    with db.changing() as connection:
        if connection.scalar(select(keys.c.name).where(keys.c.name == name)):
            raise Conflict(f"The name '{name}' is taken, and stays so in the record of promotions. Choose another.")
        connection.execute(keys.insert().values(name=name, scope=scope, sha256=_digest(secret)))
    return secret


def revoke_key(db: Database, name: str) -> None:
    with db.changing() as connection:
        active = keys.update().where(keys.c.name == name, keys.c.revoked_at.is_(None))
        if not connection.execute(active.values(revoked_at=now())).rowcount:
            raise NotFound(f"No active key is named '{name}'. See `gridseer keys list`.")


def list_keys(db: Database) -> list[RowMapping]:
    return db.all(select(keys).order_by(keys.c.created_at))


class Keyring:
    """The keys in memory, so that checking one costs no query."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.refresh()

    def refresh(self) -> None:
        stored = list_keys(self._store.db)
        callers = {key["sha256"]: Caller(key["name"], key["scope"]) for key in stored if not key["revoked_at"]}
        if secret := self._store.settings.api_key:
            callers[_digest(secret.get_secret_value())] = ENVIRONMENT_KEY
        self._callers = callers
        # Revoked keys count, or revoking the last one would open the service to everybody.
        self.required = bool(stored or callers)

    def caller(self, secret: str) -> Caller | None:
        return self._callers.get(_digest(secret))
