"""Reads a suite. What cannot be judged as `cowproxy eval` would judge it is refused."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..calls import given
from ..client import Cowproxy
from ..errors import CowproxyError
from ..files import File, learned_beside, listed, read, read_all
from ..lanes import lanes_of, missing_probe
from ..types import Settle

# Lists of what is understood, so that an entry from a later version is refused too.
SUITE_ENTRIES = {
    *("version", "workflows", "lanes", "probe", "settle", "hooks", "trials", "timeout", "profile", "rules", "scoring"),
    "maxTokens",
    # Inspect's solver is the agent, and its metrics sum up.
    *("agents", "prices", "thresholds"),
    # These need COW_LANES.
    *("app", "database"),
}
WORKFLOW_ENTRIES = {
    *("prompt", "truths", "script", "sql", "answer", "mayChange", "setup", "start", "timeout", "rules", "scoring")
}
ANSWER_ENTRIES = {"contains", "not", "matches"}


@dataclass(frozen=True)
class Workflow:
    name: str
    prompt: str
    script: str | None
    """If set, it gives the first truth."""
    truths: list[File]
    start: File | None
    rules: list[File]
    learned: list[File]
    expected: dict[str, Any]
    timeout: float
    recorded: File | None
    """What `cowproxy record` made of the script, if it has run."""


@dataclass(frozen=True)
class SuiteLane:
    env: dict[str, str]
    probe: str | None


@dataclass(frozen=True)
class Suite:
    url: str
    directory: Path
    workflows: dict[str, Workflow]
    lanes: dict[str, SuiteLane]
    hooks: dict[str, str]
    settle: Settle
    settle_command: str | None
    trials: int
    timeout: float
    max_tokens: int | None

    @property
    def lateness(self) -> list[File]:
        """A wrong agent may set off the background work of any workflow."""
        return [] if self.settle_command else [file for each in self.workflows.values() for file in each.learned]


def load_suite(path: Path, names: list[str], frozen: bool, url: str | None) -> Suite:
    client = Cowproxy(url)
    answer = client.request("POST", "/v1/suites/parse", read(path))
    suite, stems = answer["suite"], answer["stems"]
    refuse_unknown("the suite", suite, SUITE_ENTRIES, 'Run it with "cowproxy eval".')
    if unknown := [name for name in names if name not in stems]:
        raise CowproxyError(
            "not-found", f'the suite has no workflow "{unknown[0]}"', f"Choose from: {', '.join(stems)}."
        )
    return Suite(
        url=client.url,
        directory=path.parent,
        workflows={name: load_workflow(name, suite, stems[name], path.parent, frozen) for name in names or stems},
        lanes=load_lanes(suite),
        hooks=suite["hooks"],
        settle={"quiet": suite["settle"]["quiet"], "limit": suite["settle"]["limit"]},
        settle_command=suite["settle"].get("command"),
        trials=suite["trials"],
        timeout=suite["timeout"],
        max_tokens=suite.get("maxTokens"),
    )


def refuse_unknown(owner: str, entries: dict[str, Any], known: set[str], remedy: str) -> None:
    if unknown := sorted(entries.keys() - known):
        raise CowproxyError("invalid", f'{owner} has "{unknown[0]}", which cannot be judged under Inspect', remedy)


def load_lanes(suite: dict[str, Any]) -> dict[str, SuiteLane]:
    running = {at.lane: {"env": given(APP_URL=at.app_url)} for at in lanes_of(None)}
    if not running and (entry := next((name for name in ("app", "database") if name in suite), None)):
        remedy = 'Start the app behind "cowproxy serve" yourself, and name its instances in COW_LANES.'
        raise CowproxyError("invalid", f'the suite has "{entry}", which only cowproxy\'s own commands start', remedy)
    entries: dict[str, Any] = suite.get("lanes") or running or {"default": None}
    lanes = {
        name: SuiteLane((entry or {}).get("env", {}), (entry or {}).get("probe", suite.get("probe")))
        for name, entry in entries.items()
    }
    if len({lane.probe is None for lane in lanes.values()}) > 1:
        raise missing_probe()
    return lanes


def load_workflow(name: str, suite: dict[str, Any], stem: str, directory: Path, frozen: bool) -> Workflow:
    entry = suite["workflows"][name]
    owner, remedy = f'workflow "{name}"', 'Run it with "cowproxy eval", and name the others in `workflows`.'
    refuse_unknown(owner, entry, WORKFLOW_ENTRIES, remedy)
    refuse_unknown(f"the answer of {owner}", entry.get("answer", {}), ANSWER_ENTRIES, remedy)
    if "sql" in entry and not frozen:
        remedy = 'Write its truth with "cowproxy record" and pass frozen=True, or name the others in `workflows`.'
        raise CowproxyError("invalid", f'{owner} has "sql", which only cowproxy\'s own commands run', remedy)

    paths = [directory / path for path in entry.get("truths", [f"{stem}.json"])]
    script = None if frozen else entry.get("script")
    is_answer_alone = "answer" in entry and not (entry.keys() & {"truths", "script", "sql"} or paths[0].exists())
    start = entry.get("start", f"{stem}.start.json" if "setup" in entry else None)
    needed = [] if is_answer_alone else paths[1:] if script else paths
    for path in [*needed, *([directory / start] if start else [])]:
        if not path.exists():
            raise CowproxyError("not-found", f"{owner} needs {path}, which does not exist", 'Run "cowproxy record".')

    return Workflow(
        name=name,
        prompt=entry["prompt"],
        script=script,
        truths=read_all(needed),
        start=start and read(start, directory),
        rules=read_all(
            [level[key] for level in (suite, entry) for key in ("rules", "scoring") if key in level], directory
        ),
        learned=learned_beside(paths[0]),
        expected=given(
            answer=entry.get("answer"), may_change=listed(entry.get("mayChange")) or None, profile=suite["profile"]
        ),
        timeout=entry.get("timeout", suite["timeout"]),
        recorded=read(paths[0]) if script and paths[0].exists() else None,
    )
