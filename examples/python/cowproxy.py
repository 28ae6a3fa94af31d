"""Sessions, labels and scores for a harness in Python. Copy this file: it needs only the standard library."""

import json
import os
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen


@contextmanager
def label_operation(label):
    """For an agent that `cowproxy eval` runs: makes one operation of the block. Does nothing outside a trial."""
    url = os.environ.get("COW_LABEL_URL")
    if url:
        urlopen(url, label.encode()).close()
    try:
        yield
    finally:
        if url:
            urlopen(url, b"").close()


class Cowproxy:
    """For a harness of your own: moves one lane through the HTTP API of `cowproxy serve`."""

    def __init__(self, url="http://127.0.0.1:9654", token=None, lane="default"):
        self.url = url.rstrip("/")
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.lane = lane

    def request(self, method, path, body=None):
        request = Request(self.url + path, method=method, headers=self.headers)
        if body is not None:
            request.data = json.dumps(body).encode()
            request.add_header("Content-Type", "application/json")
        try:
            with urlopen(request) as response:
                return json.loads(response.read() or "null")
        except HTTPError as error:
            raise RuntimeError(f"{method} {path}: {error.read().decode()}") from None

    def point(self, session, operation=None):
        self.request("PUT", f"/v1/lanes/{quote(self.lane, safe='')}", {"session": session, "operation": operation})

    @contextmanager
    def session(self, name):
        """Runs the block in a new session. Yields a context manager that labels one operation."""

        @contextmanager
        def operation(label):
            self.point(name, label)
            try:
                yield
            finally:
                self.point(name)

        self.request("POST", "/v1/sessions", {"name": name})
        self.point(name)
        try:
            yield operation
        finally:
            self.point(self.lane)

    def score(self, session, truth):
        return self.request("GET", f"/v1/sessions/{quote(session, safe='')}/score?{urlencode({'truth': truth})}")
