"""The routes of the HTTP API. Both clients make their methods of these."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, Unpack
from urllib.parse import quote

from .files import File, Rules, Sources, learned_beside, listed, read_all
from .transport import Call
from .types import Lane, Profile, ReportFormat, Score, Session, Settle, Verdict

Truth = str | Sequence[str] | None


class Criteria(TypedDict, total=False):
    """What a session is judged by. Of several truths the best counts, and with none the session's own."""

    truth_file: Sources | None
    rules: Rules | None
    """Rules, or the path of a rules file. Of several, each adds to those before it."""
    learned: Sources | None
    """What `cowproxy record` has learned; by default NAME.learned.yaml beside each truth file."""
    prompt: str | None
    """What the agent was asked to do. A value that it gives is never taken for noise."""
    profile: Profile | None
    may_change: Sequence[str] | None
    """Tables, and columns as table.column, that the agent may change beyond the truth."""
    answer: Mapping[str, str | Sequence[str]] | None
    """What `reply` must be: `contains`, `not` and `matches`. With no truth, the session must change nothing."""
    reply: str | None


def given(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}


def require_known(keywords: Mapping[str, object], known: type) -> None:
    """A misspelt `rules` or `start` would otherwise change a verdict in silence."""
    if unknown := keywords.keys() - known.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")


def session_path(name: str) -> str:
    return f"/v1/sessions/{quote(name, safe='')}"


def learned_of(criteria: Criteria) -> list[File]:
    learned = criteria.get("learned")
    return learned_beside(criteria.get("truth_file")) if learned is None else read_all(learned)


def request(method: str, path: str, body: object = None) -> Call[Any]:
    """Calls any route that answers with JSON."""
    return Call(method, path, body)


def create_session(name: str, *, truth: str | None = None, kept: bool = False) -> Call[Session]:
    return Call("POST", "/v1/sessions", given(name=name, truth=truth, kept=kept))


def fork_session(
    source: str, name: str, *, as_of: int | None = None, truth: str | None = None, kept: bool = False
) -> Call[Session]:
    """A new session that starts from the state of `source`. Only what follows is scored."""
    return Call("POST", f"{session_path(source)}/fork", given(name=name, asOf=as_of, truth=truth, kept=kept))


def get_session(name: str) -> Call[Session]:
    return Call("GET", session_path(name))


def list_sessions() -> Call[list[Session]]:
    return Call("GET", "/v1/sessions")


def settle_session(name: str, **settle: Unpack[Settle]) -> Call[Session]:
    """Returns once the app has stopped writing in the session."""
    return Call("POST", f"{session_path(name)}/settle", settle)


def seal_session(name: str) -> Call[Session]:
    """From now on the session takes no more writes."""
    return Call("POST", f"{session_path(name)}/seal")


def discard_session(name: str) -> Call[None]:
    return Call("DELETE", session_path(name))


def list_lanes() -> Call[list[Lane]]:
    return Call("GET", "/v1/lanes")


def set_lane(name: str, session: str, operation: str | None = None) -> Call[Lane]:
    """Once this has returned, every new transaction on the lane runs in that session."""
    return Call("PUT", f"/v1/lanes/{quote(name, safe='')}", {"session": session, "operation": operation})


def judge(
    session: str | File, truth: Truth = None, *, report: ReportFormat | None = None, **criteria: Unpack[Criteria]
) -> Call[Verdict]:
    """Judges a session by its name, or an exported one. `truth` names sessions, and `truth_file` files."""
    require_known(criteria, Criteria)
    body = given(
        session=session,
        truths=listed(truth),
        truthFiles=read_all(criteria.get("truth_file")),
        rules=read_all(criteria.get("rules")),
        learned=learned_of(criteria),
        prompt=criteria.get("prompt"),
        profile=criteria.get("profile"),
        mayChange=listed(criteria.get("may_change")) or None,
        answer=criteria.get("answer"),
        reply=criteria.get("reply"),
        report=report,
    )
    return Call("POST", "/v1/verdicts", body)


def score(session: str | File, truth: Truth = None, **criteria: Unpack[Criteria]) -> Call[Score]:
    """The figures and findings of `judge`."""
    call = judge(session, truth, **criteria)
    return Call(call.method, call.path, call.body, lambda response: call.read(response)["score"])


def report(
    session: str | File, truth: Truth = None, *, format: ReportFormat = "markdown", **criteria: Unpack[Criteria]
) -> Call[str]:
    """Markdown to feed back to an agent, or a self-contained page."""
    call = judge(session, truth, report=format, **criteria)
    return Call(call.method, call.path, call.body, lambda response: call.read(response)["report"])


def export(session: str, kind: str, rules: Rules | None, **options: object) -> Call[File]:
    body = given(rules=read_all(rules), **options)
    return Call("POST", f"{session_path(session)}/{kind}", body, lambda response: File(session, response.text))


def calibrate(takes: Sources, *, rules: Rules | None = None, prompt: str | None = None) -> Call[File]:
    """Learns the app's noise from takes of one script. The result is for the `learned` of a verdict."""
    body = given(takes=read_all(takes), rules=read_all(rules), prompt=prompt)
    return Call("POST", "/v1/calibrations", body, lambda response: File("what was learned", response.text))
