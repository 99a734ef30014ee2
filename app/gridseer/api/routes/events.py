"""Routes for the feed of events, and for the webhooks that are sent them."""

from typing import Annotated

from fastapi import Body, Query, Request
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from gridseer.api.routing import Admin, AnyCaller, PagingDep, ServicesDep, in_path, make_router
from gridseer.api.waiting import long_poll
from gridseer.db.paging import Page
from gridseer.events import feed, webhooks
from gridseer.events.feed import Feed
from gridseer.events.webhooks import NewWebhook, Subscription, Webhook, WebhookMessage
from gridseer.registry.names import Name
from gridseer.training import Options

WebhookId = Annotated[Name, in_path("The id that subscribing gave.", "your-webhook")]
SUBSCRIPTION_EXAMPLES = {
    "billing": {
        "summary": "Needs GRIDSEER_WEBHOOK_HOSTS=127.0.0.1:9000",
        "value": {"url": "http://127.0.0.1:9000/gridseer", "types": ["run.ended", "closed_period.changed"]},
    }
}

router = make_router("Events")


class FeedQuery(Options):
    after: int = Field(default=0, ge=0, description="The `cursor` of the last answer; 0 starts at the first event.")
    limit: int = Field(default=100, ge=1, le=1000, description="The most events to return.")
    wait: float = Field(default=0, ge=0, le=60, description="Seconds to wait, if there is no event yet.")


@router.get("/v1/events")
async def list_events(
    query: Annotated[FeedQuery, Query()], request: Request, caller: AnyCaller, services: ServicesDep
) -> Feed:
    """Get the events after a cursor. A key sees those of jobs that it may see, and with `read` those of fleets."""
    db, after = services.db, query.after
    answer = await run_in_threadpool(feed.read_feed, db, caller, after, query.limit)
    if answer["items"] or not query.wait:
        return answer
    await long_poll(request, ("events", caller, after), lambda: feed.has_news(db, caller, after), query.wait)
    return await run_in_threadpool(feed.read_feed, db, caller, after, query.limit)


@router.post("/v1/webhooks", status_code=201)
def create_webhook(
    body: Annotated[Subscription, Body(openapi_examples=SUBSCRIPTION_EXAMPLES)],
    caller: Admin,
    services: ServicesDep,
) -> NewWebhook:
    """Have events from now on posted to a URL, signed to the Standard Webhooks specification."""
    return webhooks.subscribe(services.store, body, caller)


@router.get("/v1/webhooks")
def list_webhooks(paging: PagingDep, _caller: Admin, services: ServicesDep) -> Page[Webhook]:
    """List the webhooks, without their secrets."""
    return webhooks.list_webhooks(services.db, paging)


@router.get("/v1/webhooks/{id}/messages")
def list_webhook_messages(
    id: WebhookId, paging: PagingDep, _caller: Admin, services: ServicesDep
) -> Page[WebhookMessage]:
    """List a webhook's messages with each attempt to send them, newest first."""
    return webhooks.list_messages(services.db, id, paging)


@router.delete("/v1/webhooks/{id}", status_code=204)
def delete_webhook(id: WebhookId, _caller: Admin, services: ServicesDep) -> None:
    """Stop sending to a webhook, and delete its log."""
    webhooks.unsubscribe(services.db, id)
