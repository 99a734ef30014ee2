from concurrent.futures import ThreadPoolExecutor

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from gridseer.errors import InvalidInput
from gridseer.events.webhooks import listed_url
from gridseer.settings import Settings
from tests.support.calls import ended, ok, problem
from tests.support.processes import gridseer, wait_until

READINGS = "time,kWh\n2025-01-01 00:00,1\n2025-01-01 01:00,\n2025-01-01 02:00,3\n"


def run_a_job(client):
    job = ok(client.post("/v1/impute/jobs", data={"kind": "interval"}, files={"file": ("a.csv", READINGS)}))
    return ended(client, job)


def subscribe(client, receiver, path, **fields):
    return ok(client.post("/v1/webhooks", json={"url": f"http://{receiver.place}{path}", **fields}))


def settled_message(client, webhook):
    def settled():
        messages = ok(client.get(f"/v1/webhooks/{webhook['id']}/messages"))["items"]
        return messages and messages[-1]["status"] != "pending" and messages[-1]

    return wait_until(settled)


def test_a_long_poll_and_a_signed_webhook_tell_of_the_same_event(client, receiver):
    webhook = subscribe(client, receiver, "/all")
    others = [subscribe(client, receiver, "/none", **only) for only in ({"types": ["run.ended"]}, {"fleet": "north"})]
    cursor = ok(client.get("/v1/events"))["cursor"]
    with ThreadPoolExecutor() as pool:
        poll = pool.submit(client.get, "/v1/events", params={"after": cursor, "wait": 60})
        job = run_a_job(client)
    [event] = ok(poll.result())["items"]
    assert (event["type"], event["data"]) == ("job.ended", {"job": job["id"], "kind": "impute", "status": "succeeded"})

    assert settled_message(client, webhook)["status"] == "delivered"
    [(headers, body)] = receiver.posts["/all"]
    assert Webhook(webhook["secret"]).verify(body, headers) == event
    with pytest.raises(WebhookVerificationError):
        Webhook(others[0]["secret"]).verify(body, headers)
    assert [ok(client.get(f"/v1/webhooks/{other['id']}/messages"))["total"] for other in others] == [0, 0]
    assert "whsec_" not in client.get("/v1/webhooks").text


def test_a_message_is_retried_under_one_id_and_follows_no_redirect(client, receiver):
    receiver.statuses = {"/flaky": [500, 307], "/dead": [503] * 20}
    flaky, dead = subscribe(client, receiver, "/flaky"), subscribe(client, receiver, "/dead")
    run_a_job(client)

    assert [attempt["outcome"] for attempt in settled_message(client, flaky)["attempts"]] == ["500", "307", "204"]
    assert len({headers["webhook-id"] for headers, _ in receiver.posts["/flaky"]}) == 1
    assert "/moved" not in receiver.posts
    given_up = settled_message(client, dead)
    assert (given_up["status"], len(given_up["attempts"]), given_up["due_at"]) == ("failed", 10, None)
    ok(client.delete(f"/v1/webhooks/{dead['id']}"))
    assert problem(client.get(f"/v1/webhooks/{dead['id']}/messages"), 404)["code"] == "unknown_webhook"


def test_only_an_admin_subscribes(server, receiver):
    scopes = [part for scope in ("train", "deliver", "read", "decide") for part in ("--scope", scope)]
    client = server.client_with(gridseer(server.data_dir, "keys", "create", "clerk", *scopes).stdout.strip())
    problem(client.post("/v1/webhooks", json={"url": f"http://{receiver.place}/"}), 403)
    problem(client.get("/v1/webhooks"), 403)


@pytest.mark.parametrize(
    ("hosts", "url", "code"),
    [
        ("billing.example", "https://Billing.example/hook", None),
        ("a.example, billing.example:443", "https://billing.example/hook", None),
        ("billing.example:8443", "https://billing.example:8443/hook", None),
        ("", "https://billing.example/hook", "host_not_listed"),
        ("billing.example", "https://billing.example:8443/hook", "host_not_listed"),
        ("billing.example", "https://billing.example.other.example/", "host_not_listed"),
        ("billing.example", "https://billing.example@other.example/", "invalid_url"),
        ("billing.example", "billing.example/hook", "invalid_url"),
        ("billing.example", "https://billing.example:port/", "invalid_url"),
    ],
)
def test_a_url_must_be_at_a_listed_host_and_port(hosts, url, code):
    settings = Settings(webhook_hosts=hosts)
    if code is None:
        assert listed_url(url, settings).path == "/hook"
    else:
        with pytest.raises(InvalidInput) as refusal:
            listed_url(url, settings)
        assert refusal.value.code == code
