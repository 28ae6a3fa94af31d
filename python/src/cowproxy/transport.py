"""Requests to one sidecar, blocking or not. Every failure is a CowproxyError."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

import httpx

from .errors import CowproxyError

T = TypeVar("T")

# A lease holds its connection, and may wait for long. With none kept idle, a client needs no closing.
LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=0)
TIMEOUT = httpx.Timeout(None, connect=10)


def parsed(response: httpx.Response) -> Any:
    return response.json() if response.content else None


@dataclass(frozen=True)
class Call(Generic[T]):
    """A request, and how to read its answer."""

    method: str
    path: str
    body: object = None
    read: Callable[[httpx.Response], T] = parsed


def error_from(failure: dict[str, str]) -> CowproxyError:
    return CowproxyError(failure["kind"], failure["message"], failure["remedy"])


class Transport:
    def __init__(self, url: str, token: str | None) -> None:
        self.url = url.rstrip("/")
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    # A transport of their own keeps HTTP_PROXY from getting the token and the rows.
    @cached_property
    def blocking(self) -> httpx.Client:
        return httpx.Client(transport=httpx.HTTPTransport(limits=LIMITS), timeout=TIMEOUT)

    @cached_property
    def awaiting(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(transport=httpx.AsyncHTTPTransport(limits=LIMITS), timeout=TIMEOUT)

    def send(self, call: Call[T]) -> T:
        with self.reaching():
            return self._answer(call, self.blocking.send(self._request(call)))

    async def send_async(self, call: Call[T]) -> T:
        with self.reaching():
            return self._answer(call, await self.awaiting.send(self._request(call)))

    def open(self, call: Call[Any]) -> httpx.Response:
        """An answer whose body is still to be read."""
        with self.reaching():
            response = self.blocking.send(self._request(call), stream=True)
            if not response.is_success:
                response.read()
                self._answer(call, response)
            return response

    async def open_async(self, call: Call[Any]) -> httpx.Response:
        with self.reaching():
            response = await self.awaiting.send(self._request(call), stream=True)
            if not response.is_success:
                await response.aread()
                self._answer(call, response)
            return response

    @contextmanager
    def reaching(self) -> Iterator[None]:
        try:
            yield
        except (httpx.HTTPError, httpx.InvalidURL, json.JSONDecodeError) as error:
            raise self._unreachable(str(error)) from None

    def _unreachable(self, reason: str) -> CowproxyError:
        remedy = 'Start "cowproxy serve", and give the client the URL of its --http address, or set COW_API_URL.'
        return CowproxyError("unavailable", f"no cowproxy answers at {self.url}: {reason}", remedy)

    def _request(self, call: Call[Any]) -> httpx.Request:
        headers = self.headers if call.body is None else {**self.headers, "Content-Type": "application/json"}
        content = None if call.body is None else json.dumps(call.body, default=asdict)
        return httpx.Request(
            call.method,
            self.url + call.path,
            headers=headers,
            content=content,
            extensions={"timeout": TIMEOUT.as_dict()},
        )

    def _answer(self, call: Call[T], response: httpx.Response) -> T:
        if response.is_success:
            return call.read(response)
        match response.json():
            case {"kind": _, "message": _, "remedy": _} as failure:
                raise error_from(failure)
        raise self._unreachable(f"status {response.status_code}")
