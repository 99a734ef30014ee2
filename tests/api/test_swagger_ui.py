"""Every example succeeds from Swagger UI's "Try it out", with no network but the server."""

import json
import re
from pathlib import Path

from playwright.sync_api import expect

from tests.support.browser import browser, page  # noqa: F401
from tests.support.calls import ok

EXAMPLES = Path(__file__).parents[2] / "examples"
FILES = {
    "impute": "readings.csv",
    "tabulate": "readings.csv",
    "worklist": "missed.csv",
    "online-rate": "fleet.csv",
    "deliveries": "readings.csv",
    "meters": "roster.csv",
    "": "projects.csv",
}
# By default the server may call no host, so these can only say what is missing.
REFUSALS = {
    "create_webhook": "GRIDSEER_WEBHOOK_HOSTS",
    "list_webhook_messages": "unknown_webhook",
    "delete_webhook": "unknown_webhook",
}


def part_for(spec, path, method):
    """The spec of one operation. Swagger UI goes through all of a spec to open each, which takes it seconds."""
    paths, schemas = {path: {method: spec["paths"][path][method]}}, {}
    while wanted := set(re.findall(r'#/components/schemas/([^"]+)', json.dumps([paths, schemas]))) - schemas.keys():
        schemas |= {name: spec["components"]["schemas"][name] for name in wanted}
    return spec | {"paths": paths, "tags": [], "components": spec["components"] | {"schemas": schemas}}


def try_out(page, path, operation):  # noqa: F811
    block = page.locator(f".opblock[id$='-{operation['operationId']}']")
    block.locator(".opblock-summary-control").click()
    block.get_by_role("button", name="Try it out").click()
    if "multipart/form-data" in operation.get("requestBody", {}).get("content", {}):
        name = next(name for word, name in FILES.items() if word in path)
        block.locator("input[type=file]").first.set_input_files(EXAMPLES / name)
    block.get_by_role("button", name="Execute").click()
    status = block.locator(".live-responses-table tbody .response-col_status").first
    code, answer = status.inner_text(), block.locator(".live-responses-table").inner_text()
    if refusal := REFUSALS.get(operation["operationId"]):
        assert code.startswith("4") and refusal in answer, (path, answer[:1000])
    else:
        assert code.startswith("2"), (path, answer[:1000])


def test_every_example_succeeds_after_authorising(page, demo_server):  # noqa: F811
    with demo_server(api_key="swagger") as server:
        page.expected_statuses = [422, 404, 404]
        page.goto(f"{server.url}/docs")
        page.get_by_role("button", name="Authorize", exact=True).click()
        page.locator(".modal-ux input").fill("swagger")
        page.locator(".modal-ux button.authorize").click()
        page.locator(".modal-ux").get_by_role("button", name="Close").last.click()

        spec = ok(server.client.get("/openapi.json"))
        operations = [(path, method) for path, methods in spec["paths"].items() for method in methods]
        expect(page.locator(".opblock")).to_have_count(len(operations))
        for path, method in operations:
            page.evaluate("text => { ui.specActions.updateSpec(text) }", json.dumps(part_for(spec, path, method)))
            try_out(page, path, spec["paths"][path][method])
