"""What the HTTP API answers, under its own names."""

from typing import Any, Literal, NotRequired, TypedDict

Profile = Literal["default", "agent-cow"]
ReportFormat = Literal["html", "markdown"]


class Settle(TypedDict, total=False):
    """In seconds: the app has settled after `quiet` without a write, and must have after `limit`."""

    quiet: float
    limit: float


class Lane(TypedDict):
    name: str
    session: str
    operation: str | None


class Session(TypedDict):
    name: str
    truth: str | None
    createdAt: str
    usedAt: str
    sealed: bool
    kept: bool
    outdated: str | None
    operations: int
    writes: int
    score: dict[str, Any] | None
    scoreFailure: str | None


class Finding(TypedDict):
    kind: str
    message: str
    operation: int | None
    table: str | None
    rule: NotRequired[str]


class OperationScore(TypedDict):
    number: int
    label: str | None
    struct: float
    content: float | None
    wasted: bool


class _Figures(TypedDict):
    version: int
    profile: Profile
    session: str
    truth: str
    undecided: NotRequired[str]
    overall: float
    struct: float
    content: float
    precision: float
    recall: float
    f1: float
    efficiency: float
    counts: dict[Literal["matched", "missing", "extra"], int]
    operations: list[OperationScore]
    findings: list[Finding]
    warnings: list[dict[str, Any]]
    diff: list[dict[str, Any]]
    forgiven: list[dict[str, Any]]
    detours: list[dict[str, Any]]
    refusals: list[dict[str, Any]]


_Pass = TypedDict("_Pass", {"pass": bool})


class Score(_Figures, _Pass):
    """As `cowproxy score --json` prints it."""


class Verdict(TypedDict):
    """Only the outcomes `passed` and `failed` say anything of the agent."""

    outcome: Literal["passed", "failed", "undecided", "broken"]
    explanation: str
    score: Score
    report: NotRequired[str]
