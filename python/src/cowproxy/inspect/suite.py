"""A suite as a task."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path

import anyio
from inspect_ai import Task, task
from inspect_ai.agent import Agent
from inspect_ai.dataset import Sample
from inspect_ai.solver import Generate, Solver, TaskState, generate, solver

from ..async_client import AsyncCowproxy, AsyncLease
from ..files import File, listed
from ..holding import Hold, TruthOptions
from ..lanes import AppLane
from .commands import label_server, run_command
from .scorer import matches
from .step import Trial, hold
from .suite_file import Suite, Workflow, load_suite


@task
def suite(
    path: str,
    *,
    solver: Solver | Agent | None = None,
    workflows: str | Sequence[str] | None = None,
    frozen: bool = False,
    url: str | None = None,
) -> Task:
    """One sample for each workflow, and one epoch for each trial.

    Args:
        path: The suite's file.
        solver: The agent. The suite's own agents are not run.
        workflows: Only these.
        frozen: Use the truths' files as they are, and run no script.
        url: The HTTP API of `cowproxy serve`; COW_API_URL by default.
    """
    loaded = load_suite(Path(path).absolute(), listed(workflows), frozen, url)
    return Task(
        dataset=[Sample(id=name, input=workflow.prompt) for name, workflow in loaded.workflows.items()],
        setup=suite_session(Takes(loaded)),
        solver=solver or generate(),
        scorer=matches(),
        epochs=loaded.trials,
        token_limit=loaded.max_tokens,
    )


@solver
def suite_session(takes: "Takes") -> Solver:
    """As `session`, with the suite's lanes, hooks and truths."""
    suite = takes.suite

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        workflow = suite.workflows[str(state.sample_id)]
        truths, learned = await takes.truths_of(workflow)
        lease = await takes.lease(workflow)
        lease.env = suite.lanes[lease.lane].env
        trial = Trial(takes.client.url, lease.lane, workflow.rules, learned, truths, workflow.expected)
        export = partial(lease.export, rules=workflow.rules)
        hold(state, lease, trial, lambda: takes.conclude(workflow, lease, export), workflow.timeout)
        return state

    return solve


class Takes:
    """What surrounds each go at a workflow, by its script or by the agent."""

    def __init__(self, suite: Suite) -> None:
        self.suite = suite
        has_probe = any(lane.probe for lane in suite.lanes.values())
        self.client = AsyncCowproxy(
            suite.url,
            lanes={name: lane.env.get("APP_URL") for name, lane in suite.lanes.items()},
            probe=self._probe if has_probe else None,
            settle=suite.settle,
        )
        self._taken: dict[str, tuple[list[File], list[File]]] = {}
        self._taking: defaultdict[str, anyio.Lock] = defaultdict(anyio.Lock)

    async def lease(self, workflow: Workflow) -> AsyncLease:
        async def before(at: AppLane) -> None:
            await self._hook("before", workflow, at)
            await self._drain(workflow, at)

        return await self.client.take_lease(
            start=workflow.start, before=before if "before" in self.suite.hooks else None
        )

    async def conclude(self, workflow: Workflow, lease: AsyncLease, export: Callable[[], Awaitable[File]]) -> File:
        await self._drain(workflow, lease)
        has_hook = "after" in self.suite.hooks
        # The hook needs the lane, and what it writes there comes too late to count.
        await (lease.settle if has_hook else lease.finish)(learned=self.suite.lateness)
        exported = await export()
        if has_hook:
            await self._hook("after", workflow, lease)
        return exported

    async def truths_of(self, workflow: Workflow) -> tuple[list[File], list[File]]:
        """Also what was learned of them. A script runs before its workflow's first sample."""
        if workflow.script is None:
            return workflow.truths, workflow.learned
        async with self._taking[workflow.name]:
            if workflow.name not in self._taken:
                truth, learned = await self._take_truth(workflow, workflow.script), workflow.learned
                if workflow.recorded is None:
                    takes = [truth, await self._take_truth(workflow, workflow.script)]
                    learned = [await self.client.calibrate(takes, rules=workflow.rules, prompt=workflow.prompt)]
                self._taken[workflow.name] = [truth, *workflow.truths], learned
        return self._taken[workflow.name]

    async def _take_truth(self, workflow: Workflow, script: str) -> File:
        lease = await self.lease(workflow)
        try:
            with label_server(lease) as url:
                role = f'the script of workflow "{workflow.name}"'
                env = {**self._env(workflow, lease), "COW_LABEL_URL": url}
                await run_command(role, script, self.suite.directory, env, workflow.timeout)
            options: TruthOptions = {"rules": workflow.rules, "prompt": workflow.prompt, "earlier": workflow.recorded}
            return await self.conclude(workflow, lease, lambda: lease.export_truth(workflow.name, **options))
        finally:
            await lease.end()

    async def _probe(self, at: AppLane) -> None:
        command = self.suite.lanes[at.lane].probe or ""
        role = f'the probe of lane "{at.lane}"'
        await run_command(role, command, self.suite.directory, self._env(None, at), self.suite.timeout)

    async def _drain(self, workflow: Workflow, at: AppLane | Hold) -> None:
        if command := self.suite.settle_command:
            env = self._env(workflow, at)
            await run_command("the settle command", command, self.suite.directory, env, self.suite.settle["limit"])

    async def _hook(self, name: str, workflow: Workflow, at: AppLane | Hold) -> None:
        command, env = self.suite.hooks[name], self._env(workflow, at)
        # A hook may restart the app.
        await run_command(
            f'the "{name}" hook', command, self.suite.directory, env, workflow.timeout, keep_children=True
        )

    def _env(self, workflow: Workflow | None, at: AppLane | Hold) -> dict[str, str]:
        env = {**self.suite.lanes[at.lane].env, "COW_LANE": at.lane}
        if workflow:
            env |= {"COW_WORKFLOW": workflow.name, "COW_PROMPT": workflow.prompt}
        if isinstance(at, Hold):
            env["COW_SESSION"] = at.session
        return env
