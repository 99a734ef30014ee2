"""A reverse proxy on loopback that ends TLS, and serves one server under a path prefix."""

import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.needs import program


@contextmanager
def tls_proxy(port, prefix, folder):
    """Give the public address. Like nginx by default, it drops the prefix and rewrites Host."""

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            if not self.path.startswith(f"{prefix}/"):
                return self.send_error(502)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {name: value for name, value in self.headers.items() if name.lower() != "host"}
            upstream = HTTPConnection("127.0.0.1", port)
            upstream.request(self.command, self.path.removeprefix(prefix), body, headers)
            answer = upstream.getresponse()
            self.send_response_only(answer.status)
            for name, value in answer.getheaders():
                if name.lower() != "transfer-encoding":
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.read())
            return upstream.close()

        do_GET = do_POST = forward

    pem = folder / "proxy.pem"
    command = f"req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout {pem} -out {pem}"
    subprocess.run([program("openssl"), *command.split()], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.socket = tls.wrap_socket(proxy.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"https://127.0.0.1:{proxy.server_port}{prefix}"
        proxy.shutdown()
