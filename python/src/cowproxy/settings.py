"""What both clients are told, and how they ask for a lease."""

import json
import os
from dataclasses import dataclass
from typing import Any, TypedDict, Unpack

from . import calls
from .errors import CowproxyError
from .files import Source, read
from .holding import running_hold
from .lanes import AppLane, Lanes, Probe, Step, lanes_of, missing_probe
from .transport import Call, Transport, error_from
from .types import Settle


class Defaults(TypedDict, total=False):
    lanes: Lanes | None
    """COW_LANES by default, and else the client's one lane."""
    probe: Probe | None
    """COW_PROBE by default. With none, a connection must be open on the only lane."""
    before: Step | None
    """Runs first, such as to empty the app's caches. The case sees what it wrote, and is not scored for it."""
    settle: Settle | None
    wait: float | None
    """Seconds to wait for a free lane; a day by default."""


class LeaseOptions(Defaults, total=False):
    name: str | None
    """A name for the session, which then outlives the lease."""
    truth: str | None
    """A session against which the worker keeps the score current."""
    fork: str | None
    """A session to start from."""
    start: Source | None
    """A session file to start from."""


@dataclass(frozen=True)
class Asking:
    """A request for a lease, and what its events may ask of the holder."""

    call: Call[Any]
    lanes: list[AppLane]
    probe: Probe | None
    before: Step | None

    def event_in(self, line: str) -> tuple[dict[str, str], AppLane]:
        event = json.loads(line)
        if event["event"] == "failed":
            raise error_from(event)
        return event, next(at for at in self.lanes if at.lane == event["lane"])

    def step_for(self, event: dict[str, str]) -> Probe:
        step = self.probe if event["event"] == "probe" else self.before
        assert step is not None
        return step


def dropped() -> CowproxyError:
    return CowproxyError("unavailable", "the sidecar dropped the lease", "Run the case again.")


def proceed(event: dict[str, str]) -> Call[None]:
    return Call("POST", f"/v1/leases/{event['id']}/continue")


class Settings:
    def __init__(
        self, url: str | None = None, token: str | None = None, lane: str | None = None, **defaults: Unpack[Defaults]
    ) -> None:
        """`url` and `token` are COW_API_URL and COW_API_TOKEN by default. `lane` restricts the client to one lane."""
        calls.require_known(defaults, Defaults)
        url = url or os.environ.get("COW_API_URL") or "http://127.0.0.1:9654"
        self._transport = Transport(url, token or os.environ.get("COW_API_TOKEN"))
        self.url = self._transport.url
        self.headers = self._transport.headers
        self.lane = lane or "default"
        self._is_restricted = lane is not None
        self._defaults = defaults
        self._proven: set[AppLane] = set()

    def _ask(self, given: LeaseOptions) -> Asking:
        calls.require_known(given, LeaseOptions)
        options: dict[str, Any] = {**self._defaults, **calls.given(**given)}
        probe = options.get("probe") or os.environ.get("COW_PROBE") or None
        lanes = lanes_of(options.get("lanes")) or [AppLane(self.lane)]
        if len(lanes) > 1 and probe is None:
            raise missing_probe()
        if self._is_restricted:
            lanes = [at for at in lanes if at.lane == self.lane] or [AppLane(self.lane)]
        outer = running_hold()
        if outer and all(at.lane == outer.lane for at in lanes):
            message = f'the caller has lane "{outer.lane}" already, and would wait for itself'
            raise CowproxyError("conflict", message, "Use one session after the other, or another lane.")

        def evidence(at: AppLane) -> str:
            if probe is None:
                return "connection"
            return "none" if probe == "off" or at in self._proven else "probe"

        start, before = options.get("start"), options.get("before")
        terms = calls.given(
            lanes=[{"name": at.lane, "evidence": evidence(at)} for at in lanes],
            start=None if start is None else read(start),
            prepare=before is not None,
            **{"from": options.get("fork")},
            **{name: options.get(name) for name in ("name", "truth", "settle", "wait")},
        )
        return Asking(Call("POST", "/v1/leases", terms), lanes, probe, before)

    def _note_granted(self, asking: Asking, at: AppLane) -> None:
        if asking.probe not in (None, "off"):
            self._proven.add(at)
