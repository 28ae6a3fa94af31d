"""What a lease is, whether its holder blocks or awaits; and the labels of tool calls."""

import os
from collections.abc import Iterator
from contextlib import ContextDecorator, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TypedDict

import anyio
import httpx

from . import calls
from .errors import CowproxyError
from .files import File, Rules, StrPath
from .lanes import AppLane
from .transport import Call, Transport


class TruthOptions(TypedDict, total=False):
    rules: Rules | None
    prompt: str | None
    """The truth remembers it, and judges no other."""
    allow_empty: bool
    """Accept a truth with no change, for a request that the agent should decline."""
    allow_failed: bool
    """Accept a truth in which a write failed."""
    earlier: File | None
    """An accepted truth of the same task. What it was allowed is allowed again."""


class Hold:
    """One case's hold on a lane and on a session of its own."""

    def __init__(self, transport: Transport, lease_id: str, at: AppLane, session: str) -> None:
        self.lane = at.lane
        self.app_url = at.app_url
        """The app's instance on the lane, if the lanes were given with URLs."""
        self.env = {"APP_URL": at.app_url} if at.app_url else {}
        """The lane's variables, as a suite gives them to an agent."""
        self.session = session
        self.has_lane = True
        """False once it has finished or ended."""
        self.keep = False
        """Set it to leave the session in the database when the lease ends."""
        self._transport = transport
        self._path = f"/v1/leases/{lease_id}"

    def __repr__(self) -> str:
        return f"<lease of lane {self.lane!r} in session {self.session!r}>"

    def operation(self, label: str) -> "Operation":
        """Makes one operation of a `with` or `async with` block. A lane has one label at a time."""
        return Operation(label, self)

    def _label(self, label: str | None) -> Call[None]:
        return Call("PUT", f"{self._path}/operation", {"label": label})

    def _settle(self, action: str, criteria: calls.Criteria) -> Call[None]:
        return Call("POST", f"{self._path}/{action}", {"learned": calls.learned_of(criteria)})

    def _truth(self, path: StrPath, options: TruthOptions) -> Call[File]:
        calls.require_known(options, TruthOptions)
        return calls.export(
            self.session,
            "truth",
            options.get("rules"),
            title=Path(path).name.removesuffix(".json"),
            prompt=options.get("prompt"),
            allowEmpty=options.get("allow_empty"),
            allowFailed=options.get("allow_failed"),
            earlier=options.get("earlier"),
        )

    def _end(self) -> Call[None]:
        self.has_lane = False
        return Call("DELETE", f"{self._path}?keep={str(self.keep).lower()}")


running: ContextVar[Hold | None] = ContextVar("cowproxy_lease", default=None)


def running_hold() -> Hold | None:
    hold = running.get()
    return hold if hold and hold.has_lane else None


def current_lease() -> Hold:
    """The lease of the block, test or sample that the caller is in. A tool finds its `app_url` here."""
    if hold := running_hold():
        return hold
    remedy = "Call it inside `with cow.lease()`, a test that has the `cow` fixture, or a sample with the session step."
    raise CowproxyError("invalid", "there is no lease here", remedy)


def label_operation(label: str) -> "Operation":
    """Makes one operation of a `with` or `async with` block, in the current lease or the trial of `cowproxy eval`.

    Elsewhere it does nothing, so it can stay in production code.
    """
    return Operation(label, None)


class Operation(ContextDecorator):
    def __init__(self, label: str, hold: Hold | None) -> None:
        self._label = label
        self._hold = hold

    def __enter__(self) -> None:
        self._send(self._label)

    def __exit__(self, *_: object) -> None:
        self._send(None)

    async def __aenter__(self) -> None:
        await self._send_async(self._label)

    async def __aexit__(self, *_: object) -> None:
        await self._send_async(None)

    def _send(self, label: str | None) -> None:
        if hold := self._hold or running_hold():
            hold._transport.send(hold._label(label))
        elif url := os.environ.get("COW_LABEL_URL"):
            label_trial(url, label)

    async def _send_async(self, label: str | None) -> None:
        if hold := self._hold or running_hold():
            await hold._transport.send_async(hold._label(label))
        elif url := os.environ.get("COW_LABEL_URL"):
            await anyio.to_thread.run_sync(label_trial, url, label)


def label_trial(url: str, label: str | None) -> None:
    try:
        trials.blocking.post(url, content=(label or "").encode(errors="replace")).raise_for_status()
    except httpx.HTTPError as error:
        remedy = 'COW_LABEL_URL works only on the machine that runs "cowproxy eval", and until the trial ends.'
        raise CowproxyError("unavailable", f"cannot label the operation: {error}", remedy) from None


trials = Transport("", None)


@contextmanager
def unless_ended() -> Iterator[None]:
    try:
        yield
    except CowproxyError as error:
        if error.kind != "not-found":
            raise
