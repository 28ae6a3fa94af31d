"""The client for asyncio and Trio. It has the methods of the blocking one."""

from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from functools import wraps
from inspect import isawaitable
from typing import Any, Concatenate, ParamSpec, TypeVar, Unpack

import anyio
import httpx

from . import calls
from .errors import CowproxyError
from .files import File, Rules, StrPath, save
from .holding import Hold, Operation, TruthOptions, running, unless_ended
from .lanes import PROBE_SECONDS, AppLane, Probe, probing
from .settings import Asking, LeaseOptions, Settings, dropped, proceed
from .transport import Call
from .types import ReportFormat, Settle, Verdict

P = ParamSpec("P")
T = TypeVar("T")


class AsyncLease(Hold):
    _response: httpx.Response
    _lines: AsyncIterator[str]
    """The connection would close with this iterator."""

    async def label(self, label: str | None) -> None:
        """Starts an operation that lasts until the next label."""
        await self._transport.send_async(self._label(label))

    async def settle(self, **criteria: Unpack[calls.Criteria]) -> None:
        await self._transport.send_async(self._settle("settle", criteria))

    async def finish(self, **criteria: Unpack[calls.Criteria]) -> None:
        try:
            await self._transport.send_async(self._settle("finish", criteria))
        finally:
            self.has_lane = False

    async def judge(
        self, truth: calls.Truth = None, *, report: ReportFormat | None = None, **criteria: Unpack[calls.Criteria]
    ) -> Verdict:
        if self.has_lane:
            await self.settle(**criteria)
        return await self._transport.send_async(calls.judge(self.session, truth, report=report, **criteria))

    async def record(self, path: StrPath, **options: Unpack[TruthOptions]) -> None:
        if self.has_lane:
            await self.settle(truth_file=path)
        save(path, (await self.export_truth(path, **options)).text)

    async def export_truth(self, name: StrPath, **options: Unpack[TruthOptions]) -> File:
        """What `record` would save."""
        return await self._transport.send_async(self._truth(name, options))

    async def export(self, *, rules: Rules | None = None) -> File:
        return await self._transport.send_async(calls.export(self.session, "trial", rules))

    async def end(self) -> None:
        """For a lease from `take_lease`. It runs to its end in a task that is being cancelled."""
        with anyio.CancelScope(shield=True):
            try:
                with unless_ended():
                    await self._transport.send_async(self._end())
            finally:
                await self._response.aclose()


def _method(build: Callable[P, Call[T]]) -> Callable[Concatenate[Settings, P], Coroutine[Any, Any, T]]:
    @wraps(build, assigned=("__name__", "__doc__"))
    async def method(self: Settings, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._transport.send_async(build(*args, **kwargs))

    return method


class AsyncCowproxy(Settings):
    """As `Cowproxy`. A `probe` or `before` may be an async function."""

    request = _method(calls.request)
    create_session = _method(calls.create_session)
    fork_session = _method(calls.fork_session)
    get_session = _method(calls.get_session)
    list_sessions = _method(calls.list_sessions)
    settle_session = _method(calls.settle_session)
    seal_session = _method(calls.seal_session)
    discard_session = _method(calls.discard_session)
    list_lanes = _method(calls.list_lanes)
    set_lane = _method(calls.set_lane)
    judge = _method(calls.judge)
    score = _method(calls.score)
    report = _method(calls.report)
    calibrate = _method(calls.calibrate)

    async def point(self, session: str, operation: str | None = None) -> None:
        await self.set_lane(self.lane, session, operation)

    @asynccontextmanager
    async def lease(self, **options: Unpack[LeaseOptions]) -> AsyncIterator[AsyncLease]:
        lease = await self.take_lease(**options)
        token = running.set(lease)
        try:
            yield lease
        except BaseException:
            with suppress(CowproxyError):
                await lease.end()
            raise
        finally:
            running.reset(token)
        await lease.end()

    async def take_lease(self, **options: Unpack[LeaseOptions]) -> AsyncLease:
        """A lease that outlives the caller's block. Call `end` on it."""
        asking = self._ask(options)
        response = await self._transport.open_async(asking.call)
        lines = response.aiter_lines()
        try:
            lease = await self._await_grant(asking, lines)
        except BaseException:
            with anyio.CancelScope(shield=True):
                await response.aclose()
            raise
        lease._response, lease._lines = response, lines
        return lease

    @asynccontextmanager
    async def session(self, name: str, *, settle: Settle | None = None) -> AsyncIterator[Callable[[str], Operation]]:
        async with self.lease(name=name, lanes=[self.lane], probe="off", settle=settle) as lease:
            yield lease.operation
            await lease.finish()

    async def _await_grant(self, asking: Asking, lines: AsyncIterator[str]) -> AsyncLease:
        while True:
            with self._transport.reaching():
                line = await anext(lines, None)
                if line is None:
                    raise dropped()
                if not line:
                    continue
                event, at = asking.event_in(line)
            if event["event"] == "granted":
                self._note_granted(asking, at)
                return AsyncLease(self._transport, event["id"], at, event["session"])
            await self._perform(asking.step_for(event), at)
            with unless_ended():
                await self._transport.send_async(proceed(event))

    async def _perform(self, step: Probe, at: AppLane) -> None:
        if callable(step):
            if isawaitable(result := step(at)):
                await result
            return
        with probing(step, at) as url:
            (await self._transport.awaiting.get(url, follow_redirects=True, timeout=PROBE_SECONDS)).raise_for_status()
