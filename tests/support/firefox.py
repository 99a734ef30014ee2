"""The system's Firefox, driven over WebDriver BiDi. Playwright drives only a build of its own."""

import json
import subprocess
from contextlib import contextmanager, suppress

import pytest
from websockets.exceptions import InvalidHandshake
from websockets.sync.client import connect

from tests.support.needs import program
from tests.support.processes import free_port, wait_until

KEYS = {"Enter": "\ue007", "Tab": "\ue004"}


class Firefox:
    """One tab, with the methods of `browser.Chromium`."""

    def __init__(self, socket):
        self._socket = socket
        self._call("session.new", capabilities={"alwaysMatch": {"acceptInsecureCerts": True}})
        self._tab = self._call("browsingContext.create", type="tab")["context"]

    def _call(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        answer = json.loads(self._socket.recv(timeout=180))
        if answer["type"] != "success":
            raise RuntimeError(answer["message"])
        return answer["result"]

    def _evaluate(self, script):
        outcome = self._call("script.evaluate", expression=script, target={"context": self._tab}, awaitPromise=False)
        return outcome["result"] if "result" in outcome else pytest.fail(outcome["exceptionDetails"]["text"])

    def value(self, script):
        return self._evaluate(script).get("value")

    def resize(self, size):
        self._call("browsingContext.setViewport", context=self._tab, viewport=size)

    def open(self, url):
        self._call("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def press(self, *keys):
        actions = [{"type": kind, "value": KEYS.get(key, key)} for key in keys for kind in ("keyDown", "keyUp")]
        self._call("input.performActions", context=self._tab, actions=[{"type": "key", "id": "k", "actions": actions}])

    def choose(self, path):
        element = {"sharedId": self._evaluate("document.querySelector('[type=file]')")["sharedId"]}
        self._call("input.setFiles", context=self._tab, element=element, files=[str(path)])

    @contextmanager
    def loading(self):
        """Wait for the new page that the steps inside lead to."""

        def has_loaded():
            with suppress(RuntimeError):  # between two pages
                return self.value("!window.left && document.readyState === 'complete'")

        self.value("window.left = true")
        yield
        wait_until(has_loaded, what="a page to load")


@contextmanager
def firefox(profile):
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);\n')  # so it reaches loopback alone
    port = free_port()
    command = [program("firefox-esr", "firefox"), "--headless", "--profile", profile, f"--remote-debugging-port={port}"]

    def connected():
        with suppress(OSError, InvalidHandshake):
            return connect(f"ws://127.0.0.1:{port}/session", proxy=None)

    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            with wait_until(connected, what="Firefox to start") as socket:
                yield Firefox(socket)
        finally:
            process.kill()
