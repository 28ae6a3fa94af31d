"""The scorer."""

from pathlib import Path
from typing import Any

from inspect_ai.scorer import CORRECT, INCORRECT, NOANSWER, Score, Scorer, Target, accuracy, scorer, stderr
from inspect_ai.solver import TaskState

from ..calls import given
from ..errors import CowproxyError
from ..files import explain_with_report, learned_beside, listed, read_all
from ..types import Profile
from .step import Trial

VALUES = {"passed": CORRECT, "failed": INCORRECT, "undecided": NOANSWER, "broken": NOANSWER}
FIGURES = ("overall", "struct", "content", "efficiency", "operations", "findings")


@scorer(metrics=[accuracy(), stderr()])
def matches(
    truth: str | list[str] | None = None, *, profile: Profile | None = None, reports: str = "cow-reports"
) -> Scorer:
    """Judges what a sample did in its session. The findings are the explanation.

    Args:
        truth: Session files, of which the best counts; the sample's target by default.
        profile: The scoring profile.
        reports: The directory for the reports of samples that did not pass.
    """
    directory = Path.cwd()

    async def score(state: TaskState, target: Target) -> Score:
        trial = Trial.of(state)
        if trial.session is None:
            raise CowproxyError(*(trial.problem or []))
        truths, learned = trial.truths, trial.learned
        if truths is None:
            paths: list[str] = listed(truth) or [path for path in target.target if path]
            truths, learned = read_all(paths, directory), learned_beside(paths, directory)
        expected: dict[str, Any] = trial.expected | given(profile=profile)
        verdict = await trial.client().judge(
            trial.session,
            truth_file=truths,
            rules=trial.rules,
            learned=learned,
            prompt=state.input_text,
            reply=state.output.completion if "answer" in trial.expected else None,
            report="html",
            **expected,
        )
        outcome, explanation = verdict["outcome"], verdict["explanation"]
        if outcome != "passed":
            explanation = explain_with_report(verdict, directory / reports, f"{state.sample_id} {trial.session.name}")
        if trial.timed_out:
            outcome, explanation = "failed", f"The agent did not finish within the timeout.\n{explanation}"
        figures = {name: value for name, value in verdict["score"].items() if name in FIGURES}
        metadata = {"outcome": outcome, "lane": trial.lane, "session": trial.session.name, **figures}
        return Score(value=VALUES[outcome], explanation=explanation, metadata=metadata)

    return score
