"""Post the messages that are due. Any worker may take one, and each arrives at least once."""

import asyncio
import ssl
from datetime import timedelta

import httpx
import orjson
from sqlalchemy import RowMapping, Update, select
from standardwebhooks import Webhook as Signer

from gridseer.db.database import Database
from gridseer.db.schema import events, now, webhooks
from gridseer.db.schema import webhook_messages as messages
from gridseer.errors import InvalidInput
from gridseer.events.feed import as_event
from gridseer.events.webhooks import Attempt, listed_url
from gridseer.settings import Settings
from gridseer.storage.store import Store

BATCH_SIZE = 50
ANSWER_SECONDS = 15
# A message is one worker's for this long. If that worker dies, another sends it afterwards.
LEASE = timedelta(seconds=2 * ANSWER_SECONDS)
# From a first wait of five seconds, the last attempt comes after about 14 hours.
MAX_ATTEMPTS, BACKOFF_FACTOR = 10, 3
DELIVERED = {str(status) for status in range(200, 300)}


def send_due(store: Store) -> None:
    # A worker that may call no host leaves the messages to one that may.
    while store.settings.webhook_hosts and (taken := _take_due(store.db)):
        for message, outcome in zip(taken, asyncio.run(_post_all(taken, store.settings)), strict=True):
            _record(store, message, outcome)


def _take_due(db: Database) -> list[RowMapping]:
    moment = now()
    query = select(events, *messages.c["webhook", "attempts"], *webhooks.c["url", "secret"])
    query = query.select_from(messages.join(events).join(webhooks)).where(messages.c.due_at <= moment)
    taken = []
    for message in db.all(query.order_by(messages.c.due_at, messages.c.event).limit(BATCH_SIZE)):
        if db.write(_update(message).where(messages.c.due_at <= moment).values(due_at=now() + LEASE)):
            taken.append(message)
    return taken


def _update(message: RowMapping) -> Update:
    return messages.update().where(messages.c.webhook == message["webhook"], messages.c.event == message["id"])


async def _post_all(taken: list[RowMapping], settings: Settings) -> list[str]:
    # A redirect or a proxy from the environment would lead to a host that the operator hasn't listed.
    client = httpx.AsyncClient(
        follow_redirects=False, trust_env=False, verify=ssl.create_default_context(), timeout=ANSWER_SECONDS
    )
    async with client:
        return await asyncio.gather(*(_post(client, message, settings) for message in taken))


async def _post(client: httpx.AsyncClient, message: RowMapping, settings: Settings) -> str:
    body, moment, message_id = orjson.dumps(as_event(message), option=orjson.OPT_UTC_Z), now(), f"event_{message['id']}"
    headers = {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(moment.timestamp())),
        "webhook-signature": Signer(message["secret"]).sign(message_id, moment, body.decode()),
    }
    try:
        url = listed_url(message["url"], settings)
        # Streaming leaves the receiver's answer unread, however long it is.
        async with asyncio.timeout(ANSWER_SECONDS), client.stream("POST", url, content=body, headers=headers) as answer:
            return str(answer.status_code)
    except InvalidInput as error:
        return error.code
    except (TimeoutError, httpx.TimeoutException):
        return "timed_out"
    except httpx.HTTPError:
        return "no_connection"


def _record(store: Store, message: RowMapping, outcome: str) -> None:
    attempts = [*message["attempts"], Attempt(at=now().isoformat(), outcome=outcome)]
    if outcome in DELIVERED:
        status, due_at = "delivered", None
    elif len(attempts) >= MAX_ATTEMPTS:
        status, due_at = "failed", None
    else:
        wait_seconds = store.settings.webhook_retry_seconds * BACKOFF_FACTOR ** (len(attempts) - 1)
        status, due_at = "pending", now() + timedelta(seconds=wait_seconds)
    store.db.write(_update(message).values(status=status, attempts=attempts, due_at=due_at))
