import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.processes import Server


class Receiver(ThreadingHTTPServer):
    """Keeps what is posted to each path, and answers with the statuses queued for that path, then with 204."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.place = f"127.0.0.1:{self.server_port}"
        self.posts, self.statuses = {}, {}
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.posts.setdefault(self.path, []).append((dict(self.headers), body))
        self.send_response((self.server.statuses.get(self.path) or [204]).pop(0))
        self.send_header("Location", f"http://{self.server.place}/moved")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def receiver():
    with Receiver() as running:
        yield running
        running.shutdown()


@pytest.fixture(scope="module")
def server(tmp_path_factory, receiver):
    settings = {"api_key": "admin-secret", "webhook_hosts": receiver.place, "webhook_retry_seconds": 0.0001}
    with Server(tmp_path_factory.mktemp("events") / "data", **settings) as running:
        yield running
