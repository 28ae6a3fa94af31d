"""The fixture `cow`, which gives a test a session of its own."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import pytest

from .client import Cowproxy, Lease
from .errors import CowproxyError
from .files import Rules, StrPath, explain_with_report, listed, read, read_all
from .holding import Operation
from .lanes import AppLane, Probe, lanes_of, missing_probe
from .types import Profile, Score, Settle

STARTED = pytest.StashKey[float]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("cowproxy")
    group.addoption("--cow-record", action="store_true", help="write each truth from what its test does")
    group.addoption("--cow-keep", action="store_true", help="leave the tests' sessions in the database")
    parser.addini("cow_api_url", "the HTTP API of cowproxy serve, unless COW_API_URL is set")
    parser.addini("cow_lanes", "lanes as NAME=APP_URL, unless COW_LANES is set")
    parser.addini("cow_probe", "a path that only reads through the app, unless COW_PROBE is set")
    parser.addini("cow_reports", "the directory for the reports of failures", default="cow-reports")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "cow(start=FILE, fork=SESSION): the state from which the test's session starts")
    config.stash[STARTED] = time.time()


def setting(config: pytest.Config, name: str) -> str:
    return os.environ.get(name.upper()) or str(config.getini(name))


def worker_lanes(config: pytest.Config) -> tuple[AppLane, int]:
    """This process's lane, and how many lanes there are."""
    worker = getattr(config, "workerinput", {"workerid": "default", "workercount": 1})
    if lanes := lanes_of(setting(config, "cow_lanes")):
        number = int(worker["workerid"][2:]) if worker["workerid"].startswith("gw") else 0
        return lanes[number % len(lanes)], len(lanes)
    return AppLane(worker["workerid"]), worker["workercount"]


class Cow:
    """A test's own session. Paths are relative to the test's file."""

    def __init__(self, lease: Lease, request: pytest.FixtureRequest) -> None:
        self.lease = lease
        self.lane = lease.lane
        self.app_url = lease.app_url
        self.session = lease.session
        self._request = request

    def __repr__(self) -> str:
        return repr(self.lease)

    def operation(self, label: str) -> Operation:
        """Makes one operation of a `with` or `async with` block."""
        return self.lease.operation(label)

    def assert_matches(
        self,
        truth: StrPath | Sequence[StrPath],
        *,
        rules: Rules | None = None,
        prompt: str | None = None,
        profile: Profile | None = None,
        may_change: Sequence[str] | None = None,
        answer: Mapping[str, str | Sequence[str]] | None = None,
        reply: str | None = None,
        allow_empty: bool = False,
        allow_failed: bool = False,
    ) -> Score:
        """Fails unless the session matches the truth, or one of several. Under --cow-record it writes the first."""
        __tracebackhide__ = True
        config, directory = self._request.config, self._request.path.parent
        paths = [directory / path for path in listed(truth)]
        try:
            sent = read_all(rules, directory)
            if paths and config.getoption("cow_record") and not is_from_this_run(paths[0], config):
                self.lease.record(
                    paths[0], rules=sent, prompt=prompt, allow_empty=allow_empty, allow_failed=allow_failed
                )
            require_truths(paths)
            verdict = self.lease.judge(
                truth_file=paths,
                rules=sent,
                prompt=prompt,
                profile=profile,
                may_change=may_change,
                answer=answer,
                reply=reply,
                report="html",
            )
        except CowproxyError as error:
            raise error.with_traceback(None) from None
        if verdict["outcome"] == "passed":
            return verdict["score"]
        reports = config.rootpath / config.getini("cow_reports")
        raise AssertionError(explain_with_report(verdict, reports, self._request.node.nodeid))


def is_from_this_run(truth: Path, config: pytest.Config) -> bool:
    """A second test with the same truth is held to the first, in whichever worker that ran."""
    return truth.exists() and config.stash[STARTED] <= truth.stat().st_mtime <= time.time()


def require_truths(paths: list[Path]) -> None:
    for path in paths:
        if not path.exists():
            remedy = "Run the test with --cow-record while it does the right thing, and review the file."
            raise CowproxyError("not-found", f"there is no truth {path}", remedy)


@pytest.fixture(scope="session")
def cow_client(pytestconfig: pytest.Config) -> Cowproxy:
    """The client of the sidecar's HTTP API."""
    return Cowproxy(setting(pytestconfig, "cow_api_url"))


@pytest.fixture(scope="session")
def cow_lane(pytestconfig: pytest.Config) -> str:
    """This process's lane: one of cow_lanes, or else `default`, or under xdist the worker's name."""
    return worker_lanes(pytestconfig)[0].lane


@pytest.fixture(scope="session")
def cow_app_url(pytestconfig: pytest.Config) -> str | None:
    """The app's instance on `cow_lane`. Override it to start one."""
    return worker_lanes(pytestconfig)[0].app_url


@pytest.fixture(scope="session")
def cow_probe(pytestconfig: pytest.Config) -> Probe | None:
    """What proves that the app is on the lane. Override it with a function that reads through the app."""
    return setting(pytestconfig, "cow_probe") or None


@pytest.fixture(scope="session")
def cow_settle() -> Settle | None:
    """How to wait for the app's background writes. Override it with, say, {"quiet": 2}."""
    return None


@pytest.fixture
def cow(
    request: pytest.FixtureRequest,
    cow_client: Cowproxy,
    cow_lane: str,
    cow_app_url: str | None,
    cow_probe: Probe | None,
    cow_settle: Settle | None,
) -> Iterator[Cow]:
    """Points the lane at a new session for the test, and discards it afterwards."""
    __tracebackhide__ = True
    marker = request.node.get_closest_marker("cow")
    options = dict(marker.kwargs) if marker else {}
    with ExitStack() as stack:
        try:
            if cow_probe is None and worker_lanes(request.config)[1] > 1:
                raise missing_probe()
            if "start" in options:
                options["start"] = read(options["start"], request.path.parent)
            options = {"lanes": {cow_lane: cow_app_url}, "probe": cow_probe, "settle": cow_settle, **options}
            lease = stack.enter_context(cow_client.lease(**options))
        except CowproxyError as error:
            raise error.with_traceback(None) from None
        lease.keep = request.config.getoption("cow_keep")
        yield Cow(lease, request)
