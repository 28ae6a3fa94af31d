"""The set-up step, which holds a lease for as long as a sample's solvers run."""

from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import anyio
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import LimitExceededError, background

from ..async_client import AsyncCowproxy, AsyncLease
from ..errors import CowproxyError
from ..files import File, Rules, StrPath, learned_beside, read, read_all
from ..holding import running
from ..lanes import Lanes, Probe, Step
from ..types import Settle
from .labels import labelling

STORE_KEY = "cowproxy"

used_urls: set[str] = set()
"""The sidecars that samples of this process have run on."""


@dataclass
class Trial:
    """What the step leaves in a sample's store. The scorer runs once the session is gone, or from a log."""

    url: str
    lane: str
    rules: list[File]
    learned: list[File]
    truths: list[File] | None = None
    """In place of the files that the sample's target names."""
    expected: dict[str, Any] = field(default_factory=dict)
    """A workflow's `answer`, `may_change` and `profile`."""
    session: File | None = None
    problem: list[str] | None = None
    """Why there is no session, as the arguments of a CowproxyError."""
    timed_out: bool = False

    def client(self) -> AsyncCowproxy:
        """An older log's sidecar may be gone, and a log must not choose where the API's token is sent."""
        return AsyncCowproxy(self.url if self.url in used_urls else None)

    @classmethod
    def of(cls, state: TaskState) -> "Trial":
        stored = state.store.get(STORE_KEY)
        if stored is None:
            raise CowproxyError("invalid", "the sample had no session", "Give the task setup=session().")
        files = {
            name: stored[name] and [File(**file) for file in stored[name]] for name in ("rules", "learned", "truths")
        }
        return cls(**{**stored, **files, "session": stored["session"] and File(**stored["session"])})


def hold(
    state: TaskState,
    lease: AsyncLease,
    trial: Trial,
    conclude: Callable[[], Awaitable[File]],
    timeout: float | None = None,
) -> None:
    """Inspect cancels background work when the solvers end, in whichever way, and waits for it before it scores."""
    store, labels = state.store, ExitStack()

    async def until_solved() -> None:
        try:
            with anyio.move_on_after(timeout):
                await anyio.sleep_forever()
            trial.timed_out = True
            raise LimitExceededError("time", value=timeout or 0, limit=timeout or 0)
        finally:
            labels.close()
            with anyio.CancelScope(shield=True):
                await keep_session()

    async def keep_session() -> None:
        try:
            try:
                trial.session = await conclude()
            finally:
                await lease.end()
        except CowproxyError as error:
            trial.session, trial.problem = None, list(error.args)
        store.set(STORE_KEY, asdict(trial))

    used_urls.add(trial.url)
    background(until_solved)
    running.set(lease)
    labels.enter_context(labelling(lease))


@solver
def session(
    *,
    url: str | None = None,
    lanes: Lanes | None = None,
    probe: Probe | None = None,
    before: Step | None = None,
    settle: Settle | None = None,
    start: StrPath | None = None,
    rules: Rules | None = None,
) -> Solver:
    """Gives each sample a lane and a session of its own, and labels its tool calls.

    Args:
        url: The HTTP API of `cowproxy serve`; COW_API_URL by default.
        lanes: The URL of the app's instance on each lane; COW_LANES by default.
        probe: A path or a function that reads through the app; COW_PROBE by default.
        before: Prepares the app. Its writes are not scored.
        settle: How to wait for the app's background writes.
        start: A session file to start from, unless the sample's metadata has `cow_start`.
        rules: Scoring rules. They are given here since they also say what is secret, and stays out of the log.
    """
    client = AsyncCowproxy(url, lanes=lanes, probe=probe, before=before, settle=settle)
    # Inspect makes a task in the directory of its file.
    directory = Path.cwd()
    sent_rules = read_all(rules)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        own_start = state.metadata.get("cow_start", start)
        learned = learned_beside(state.target.target, directory)
        lease = await client.take_lease(start=own_start and read(own_start, directory))

        async def conclude() -> File:
            await lease.finish(learned=learned)
            return await lease.export(rules=sent_rules)

        hold(state, lease, Trial(client.url, lease.lane, sent_rules, learned), conclude)
        return state

    return solve
