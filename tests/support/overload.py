"""Requests that cost the service much more than they cost their sender, and callers who don't wait."""

import json
import socket


def small_fill():
    series = {"meter_id": "A", "start": "2026-01-05T00:00:00", "step": "PT30M", "values": [1, None, 3]}
    return {"kind": "interval", "method": "linear", "series": [series]}


def million_step_fill(meters=1):
    """Two readings of a dial, nearly two years apart, to be filled minute by minute."""
    readings = {"timestamps": ["2024-01-01T00:00:00", "2025-11-20T00:00:00"], "step": "PT1M", "values": [0, 9000]}
    return {"kind": "register", "series": [{"meter_id": f"M{meter}", **readings} for meter in range(meters)]}


def unknown_fields(count):
    return {f"field_{number}": 0 for number in range(count)}


def send_only(server, path, body=None, *, declared_bytes=None):
    """Send a request, or the start of one, and return the open socket."""
    content = b"" if body is None else json.dumps(body).encode()
    method, length = "GET" if body is None else "POST", declared_bytes or len(content)
    head = f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: {length}"
    line = socket.create_connection(("127.0.0.1", server.port), timeout=180)
    line.sendall(f"{head}\r\n\r\n".encode() + content)
    return line


def status_on(line):
    with line, line.makefile("rb") as answer:
        return int(answer.readline().split()[1])
