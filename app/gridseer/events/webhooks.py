"""Subscriptions to events, to hosts that the operator has listed, and the log of what was sent."""

import base64
import secrets
import uuid
from datetime import datetime
from typing import Literal, cast, get_args

import httpx
from pydantic import Field
from sqlalchemy import func, select
from typing_extensions import TypedDict

from gridseer.access.keys import Caller
from gridseer.db.database import Database
from gridseer.db.paging import Page, Paging, read_page
from gridseer.db.schema import webhook_messages, webhooks
from gridseer.errors import Conflict, InvalidInput, NotFound
from gridseer.events.feed import EventType
from gridseer.registry.names import Name
from gridseer.settings import Settings
from gridseer.storage.store import Store
from gridseer.training import Options

MAX_WEBHOOKS = 100
SECRET_BYTES = 32


class Subscription(Options):
    url: str = Field(max_length=2000, description="Where events are posted. GRIDSEER_WEBHOOK_HOSTS must list its host.")
    types: list[EventType] = Field(
        default=list(get_args(EventType)), min_length=1, max_length=20, description="The kinds of event to send."
    )
    fleet: Name | None = Field(default=None, description="Send only this fleet's events.")


class Webhook(TypedDict):
    id: str
    url: str
    types: list[EventType]
    fleet: str | None
    created_by: str
    created_at: datetime


class NewWebhook(Webhook):
    """`secret` verifies the Standard Webhooks signatures, and is shown only this once."""

    secret: str


class Attempt(TypedDict):
    """`outcome` is the receiver's HTTP status, or why there was none."""

    at: str
    outcome: str


class WebhookMessage(TypedDict):
    """One event on its way to one receiver. `due_at` is the time of the next attempt."""

    event: int
    status: Literal["pending", "delivered", "failed"]
    attempts: list[Attempt]
    due_at: datetime | None


def listed_url(text: str, settings: Settings) -> httpx.URL:
    """Return the URL as it will be called. A host that is listed without a port stands for the scheme's own port."""
    try:
        url = httpx.URL(text)
        place = url.netloc.decode().lower()
    except (httpx.InvalidURL, UnicodeError) as error:
        raise InvalidInput(f"`url` is not an address: {error}. Correct it.", "invalid_url", ["url"]) from error
    if url.scheme not in ("http", "https") or not place or url.userinfo:
        message = "`url` must start with https:// or http://, and hold no user name or password. Correct it."
        raise InvalidInput(message, "invalid_url", ["url"])
    own_port = {"http": 80, "https": 443}[url.scheme]
    spellings = {place} if url.port else {place, f"{place}:{own_port}"}
    if spellings.isdisjoint(settings.webhook_hosts.lower().replace(",", " ").split()):
        message = f"`url` is at {place!r}, which is not listed. Ask the operator to add it to GRIDSEER_WEBHOOK_HOSTS."
        raise InvalidInput(message, "host_not_listed", ["url"])
    return url


def subscribe(store: Store, subscription: Subscription, caller: Caller) -> NewWebhook:
    listed_url(subscription.url, store.settings)
    secret = f"whsec_{base64.b64encode(secrets.token_bytes(SECRET_BYTES)).decode()}"
    row = {"id": uuid.uuid4().hex, "created_by": caller.name, "secret": secret, **subscription.model_dump()}
    with store.db.changing() as connection:
        if connection.execute(select(func.count()).select_from(webhooks)).scalar_one() >= MAX_WEBHOOKS:
            raise Conflict(f"There are {MAX_WEBHOOKS} webhooks, which is the limit. Delete one.", "too_many_webhooks")
        return cast(NewWebhook, dict(connection.execute(webhooks.insert().returning(webhooks), row).mappings().one()))


def list_webhooks(db: Database, paging: Paging) -> Page[Webhook]:
    query = select(*(webhooks.c[name] for name in Webhook.__annotations__))
    return read_page(db, query.order_by(webhooks.c.created_at, webhooks.c.id), paging)


def unsubscribe(db: Database, webhook_id: str) -> None:
    with db.changing() as connection:
        if not connection.execute(webhooks.delete().where(webhooks.c.id == webhook_id)).rowcount:
            raise _unknown(webhook_id)


def list_messages(db: Database, webhook_id: str, paging: Paging) -> Page[WebhookMessage]:
    if not db.first(select(webhooks.c.id).where(webhooks.c.id == webhook_id)):
        raise _unknown(webhook_id)
    query = select(*(webhook_messages.c[name] for name in WebhookMessage.__annotations__))
    query = query.where(webhook_messages.c.webhook == webhook_id).order_by(webhook_messages.c.event.desc())
    return read_page(db, query, paging)


def _unknown(webhook_id: str) -> NotFound:
    return NotFound(f"There is no webhook '{webhook_id}'. See GET /v1/webhooks.", "unknown_webhook")
