"""The blocking client."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar, Unpack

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


class Lease(Hold):
    def settle(self, **criteria: Unpack[calls.Criteria]) -> None:
        """Waits for the app's background writes, for as long as it was seen to take when the truth was recorded."""
        self._transport.send(self._settle("settle", criteria))

    def finish(self, **criteria: Unpack[calls.Criteria]) -> None:
        """Settles and gives the lane back. The session stays until the lease ends."""
        try:
            self._transport.send(self._settle("finish", criteria))
        finally:
            self.has_lane = False

    def judge(
        self, truth: calls.Truth = None, *, report: ReportFormat | None = None, **criteria: Unpack[calls.Criteria]
    ) -> Verdict:
        """Settles, and judges the session."""
        if self.has_lane:
            self.settle(**criteria)
        return self._transport.send(calls.judge(self.session, truth, report=report, **criteria))

    def record(self, path: StrPath, **options: Unpack[TruthOptions]) -> None:
        """Settles, and saves the session as a truth. Secrets become digests."""
        if self.has_lane:
            self.settle(truth_file=path)
        save(path, self.export_truth(path, **options).text)

    def export_truth(self, name: StrPath, **options: Unpack[TruthOptions]) -> File:
        """What `record` would save."""
        return self._transport.send(self._truth(name, options))

    def export(self, *, rules: Rules | None = None) -> File:
        """The session in a form that can be judged once it is gone. Secrets become digests."""
        return self._transport.send(calls.export(self.session, "trial", rules))


def _method(build: Callable[P, Call[T]]) -> Callable[Concatenate[Settings, P], T]:
    @wraps(build, assigned=("__name__", "__doc__"))
    def method(self: Settings, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._transport.send(build(*args, **kwargs))

    return method


class Cowproxy(Settings):
    """The HTTP API of `cowproxy serve`. Threads may share one. Every failure is a CowproxyError."""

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

    def point(self, session: str, operation: str | None = None) -> None:
        """Moves the client's lane."""
        self.set_lane(self.lane, session, operation)

    @contextmanager
    def lease(self, **options: Unpack[LeaseOptions]) -> Iterator[Lease]:
        """Waits for a free lane, checks that the app is on it, and points it at a new session for the block."""
        asking = self._ask(options)
        with closing(self._transport.open(asking.call)) as response:
            # The connection would close with this iterator.
            lines = response.iter_lines()
            lease = self._await_grant(asking, lines)
            token = running.set(lease)
            try:
                yield lease
            except BaseException:
                # The first error tells more than one in tidying up.
                with suppress(CowproxyError):
                    self._transport.send(lease._end())
                raise
            finally:
                running.reset(token)
            with unless_ended():
                self._transport.send(lease._end())

    @contextmanager
    def session(self, name: str, *, settle: Settle | None = None) -> Iterator[Callable[[str], Operation]]:
        """Runs the block with the client's lane in a new session, which stays. Yields what labels one operation.

        It does not check that the app is on the lane.
        """
        with self.lease(name=name, lanes=[self.lane], probe="off", settle=settle) as lease:
            yield lease.operation
            lease.finish()

    def _await_grant(self, asking: Asking, lines: Iterator[str]) -> Lease:
        while True:
            with self._transport.reaching():
                line = next(lines, None)
                if line is None:
                    raise dropped()
                if not line:
                    continue
                event, at = asking.event_in(line)
            if event["event"] == "granted":
                self._note_granted(asking, at)
                return Lease(self._transport, event["id"], at, event["session"])
            self._perform(asking.step_for(event), at)
            # If the lease has failed meanwhile, the next line says why.
            with unless_ended():
                self._transport.send(proceed(event))

    def _perform(self, step: Probe, at: AppLane) -> None:
        if callable(step):
            step(at)
            return
        with probing(step, at) as url:
            self._transport.blocking.get(url, follow_redirects=True, timeout=PROBE_SECONDS).raise_for_status()
