"""A stored fleet on a real server."""

from tests.fleets.local import day, export, parsed
from tests.support.calls import ended, ok, unique_name


class ServedFleet:
    def __init__(self, client, name=None, **options):
        self.client, self.name = client, name or unique_name()
        self.path = f"/v1/fleets/{self.name}"
        if not name:
            ok(client.put(self.path, json={"kind": "interval", "step": "PT1H", **options}))

    def start_delivery(self, readings, **fields):
        file = readings if isinstance(readings, bytes) else export(readings)
        return ok(self.client.post(f"{self.path}/deliveries", data=fields, files={"file": ("readings.csv", file)}))

    def start_run(self, as_of):
        return ok(self.client.post(f"{self.path}/runs", json={"as_of": day(as_of)}))

    def result(self, job):
        job = ended(self.client, job)
        assert job["status"] == "succeeded", job
        return job["result"]

    def night(self, readings, as_of):
        """The run waits for the delivery by itself."""
        delivery, run = self.start_delivery(readings), self.start_run(as_of)
        self.result(delivery)
        return self.result(run)

    def get(self, route, **query):
        return ok(self.client.get(f"{self.path}/{route}", params=query))

    def download(self, route, **query):
        return self.client.get(f"{self.path}/{route}", params=query).raise_for_status().content

    def readings(self, **query):
        return parsed(self.download("readings", **query))
