import json
from pathlib import Path

import anyio
import inspect_ai
import pytest
from cowproxy import CowproxyError, current_lease
from cowproxy.inspect import matches, session, suite
from inspect_ai import Task
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.solver import chain, generate, solver, use_tools
from inspect_ai.tool import tool
from support import close, sql

QUICK = {"quiet": 0}


@tool
def run_sql():
    async def execute(statement: str):
        """Runs a statement.

        Args:
            statement: The SQL.
        """
        return json.dumps(await anyio.to_thread.run_sync(sql, current_lease().app_url, statement))

    return execute


AGENT = chain(use_tools(run_sql()), generate())


def evaluate(task, plans, **options):
    """The mock model runs the statements that `plans` has for a prompt, one in each turn, and the last is its reply."""

    def reply(messages, *_):
        *statements, answer = plans[messages[0].text]
        done = sum(message.role == "tool" for message in messages)
        if done < len(statements):
            output = ModelOutput.for_tool_call("mock", "run_sql", {"statement": statements[done]})
        else:
            output = ModelOutput.from_content("mock", answer)
        output.usage = ModelUsage()
        return output

    [log] = inspect_ai.eval(task, model=get_model("mockllm/model", custom_outputs=reply), display="none", **options)
    return log


def scores_of(log):
    assert log.status == "success", log.error and log.error.traceback
    return {sample.id: sample.scores["matches"] for sample in log.samples}


def values_of(log):
    return {name: score.value for name, score in scores_of(log).items()}


def task_of(truth, prompts, solver=AGENT, **options):
    samples = [Sample(prompt, id=prompt, target=truth) for prompt in prompts]
    return Task(samples, setup=session(settle=QUICK, **options), solver=solver, scorer=matches())


def write_suite(workflows, **entries):
    named = {name: {"prompt": name, **workflow} for name, workflow in workflows.items()}
    Path("suite.yaml").write_text(json.dumps({"settle": QUICK, "workflows": named, **entries}))
    return "suite.yaml"


def script(statement):
    return f'curl -sSf -d "{statement}" "$APP_URL"'


def test_each_sample_has_a_session_labels_and_findings(record, client):
    plans = {f"right {n}": ["SELECT 1", close(1), "Done."] for n in range(4)}
    plans["wrong"] = [close(1), close(2), "Done."]
    log = evaluate(task_of(record("close.json"), plans), plans)
    assert values_of(log) == {**dict.fromkeys(plans, "C"), "wrong": "I"}
    wrong = scores_of(log)["wrong"]
    assert "Unrequested write" in wrong.explanation
    assert [each["label"] for each in wrong.metadata["operations"]] == [
        f"run_sql {json.dumps({'statement': close(issue)})}" for issue in (1, 2)
    ]
    sessions = {score.metadata["session"] for score in scores_of(log).values()}
    assert len(sessions) == 5 and not sessions & {each["name"] for each in client.list_sessions()}

    for sample in log.samples:
        sample.store["cowproxy"]["url"] = "a sidecar that is gone"
    assert values_of(inspect_ai.score(log, matches(), action="overwrite", display="none")) == values_of(log)


def test_an_agent_is_labelled_and_its_submission_is_the_reply(record):
    calls = [("run_sql", {"statement": close(1)}), ("submit", {"answer": "Eight are left."})]
    outputs = [ModelOutput.for_tool_call("mock", *call) for call in calls]
    for output in outputs:
        output.usage = ModelUsage()
    path = write_suite({"w": {"truths": [record("close.json")], "answer": {"contains": "8"}}})
    model = get_model("mockllm/model", custom_outputs=outputs)
    [log] = inspect_ai.eval(suite(path, solver=react(tools=[run_sql()])), model=model, display="none")
    [score] = scores_of(log).values()
    assert score.value == "C"
    assert score.metadata["operations"][0]["label"].startswith("run_sql {")


def test_an_undecided_sample_is_not_correct(record):
    plans = {"Close issue 2.": [close(1), "Done."]}
    log = evaluate(task_of(record("close.json", prompt="Close issue 1."), plans), plans)
    [score] = scores_of(log).values()
    assert (score.value, score.metadata["outcome"]) == ("N", "undecided")
    assert score.explanation.startswith("Undecided: The prompt has changed")
    assert log.results.scores[0].metrics["accuracy"].value == 0


def test_a_sample_that_raises_or_meets_a_limit_gives_its_lane_back(record, client, stage):
    @solver
    def crash():
        async def solve(state, generate):
            if state.input_text == "crash":
                raise ValueError("the agent crashed")
            return state

        return solve

    plans = {"crash": [""], "limit": [close(2)] * 5 + [""], "right": [close(1), ""]}
    task = task_of(record("close.json"), plans, chain(crash(), AGENT), lanes={"a": f"{stage['app']}/a"})
    log = evaluate(task, plans, fail_on_error=False, message_limit=5)
    outcomes = {each.id: "error" if each.error else each.scores["matches"].value for each in log.samples}
    assert outcomes == {"crash": "error", "limit": "I", "right": "C"}


def test_a_log_holds_no_secret(record):
    plans = {"rename": ["UPDATE users SET password = 'hunter' || '2-secret'", "Done."]}
    log = evaluate(task_of(record("close.json"), plans), plans)
    assert values_of(log) == {"rename": "I"}
    assert "hunter2-secret" not in log.model_dump_json()


def test_a_suite_is_judged_in_each_of_its_forms(record):
    noted = "UPDATE issues SET state = 'closed', note = 'mine' WHERE id = 1"
    truths = [record("close.json")]
    workflows = {
        "recorded": {"truths": [record("other.json", 2), *truths]},
        "script": {"script": script(close(3))},
        "allowed": {"truths": truths, "mayChange": "issues.note"},
        "ignored": {"truths": truths, "scoring": {"ignore": {"columns": ["issues.note"]}}},
        "answer": {"answer": {"contains": "9", "not": "sorry"}},
        "both": {"truths": truths, "answer": {"matches": "^closed"}},
    }
    right = {
        "recorded": [close(1), ""],
        "script": [close(3), ""],
        "allowed": [noted, ""],
        "ignored": [noted, ""],
        "answer": ["There are nine."],
        "both": [close(1), "Closed it."],
    }
    wrong = {
        "recorded": [noted, ""],
        "script": [close(4), ""],
        "allowed": [noted, close(2), ""],
        "ignored": [""],
        "answer": [close(1), "There are nine."],
        "both": [close(1), "I gave up."],
    }
    task = suite(write_suite(workflows), solver=AGENT)
    assert values_of(evaluate(task, right)) == dict.fromkeys(workflows, "C")
    assert values_of(evaluate(task, wrong)) == dict.fromkeys(workflows, "I")


def test_what_was_learned_beside_a_truth_holds(record, client):
    record("truths/learned.json")
    Path("truths/learned.learned.yaml").write_text("version: 1\nlate: 1\nscoring: {ignore: {columns: [issues.note]}}")

    @solver
    def in_the_background():
        async def solve(state, generate):
            sql(f"{current_lease().app_url}?after=0.3", "UPDATE issues SET state = 'closed', note = 'x' WHERE id = 1")
            return state

        return solve

    log = evaluate(suite(write_suite({"learned": {}}), solver=in_the_background()), {})
    assert values_of(log) == {"learned": "C"}


def test_a_script_that_was_never_recorded_learns_from_two_takes():
    def noisy(word):
        return f"UPDATE issues SET state = 'closed', note = 'Queued as {word} today' WHERE id = 1"

    Path("take.sh").write_text(f"echo >> takes; {script(noisy('$(wc -l < takes)'))}")
    log = evaluate(suite(write_suite({"noisy": {"script": "sh take.sh"}}), solver=AGENT), {"noisy": [noisy(7), ""]})
    assert values_of(log) == {"noisy": "C"}
    assert Path("takes").read_text() == "\n\n"


def test_a_suite_runs_its_hooks_from_its_starting_state(client):
    with client.lease() as lease:
        sql(lease.app_url, "INSERT INTO issues (id, title) VALUES (50, 'prepared')")
        Path("start.json").write_text(json.dumps(client.request("GET", f"/v1/sessions/{lease.session}/recording")))
    hooks = {"before": script("INSERT INTO users (name) VALUES ('hook')"), "after": 'echo "$COW_WORKFLOW" >> after'}
    workflow = {"script": script(close(50)), "start": "start.json"}
    path = write_suite({"right": workflow, "idle": workflow}, hooks=hooks, trials=2)
    log = evaluate(suite(path, solver=AGENT), {"right": [close(50), ""], "idle": [""]})
    # The prepared row is not in production, which must not pass for a stale truth.
    assert values_of(log) == {"right": "C", "idle": "I"}
    assert len(log.samples) == 4
    assert Path("after").read_text().split().count("right") == 4


def test_an_agent_that_outlasts_the_timeout_fails(record):
    @solver
    def slow():
        async def solve(state, generate):
            sql(current_lease().app_url, close(1))
            await anyio.sleep_forever()

        return solve

    path = write_suite({"slow": {"truths": [record("close.json")], "timeout": 0.5}})
    [score] = scores_of(evaluate(suite(path, solver=slow()), {})).values()
    assert score.value == "I" and "timeout" in score.explanation


@pytest.mark.parametrize(
    ("statement", "problem"), [(close(99), "changes nothing"), ("UPDATE issues SET title = NULL", "exited with status")]
)
def test_a_script_that_gives_no_truth_stops_the_task(statement, problem):
    log = evaluate(suite(write_suite({"unfit": {"script": script(statement)}}), solver=AGENT), {"unfit": [""]})
    assert log.status == "error" and problem in log.error.message


@pytest.mark.parametrize(
    ("workflow", "entries", "problem"),
    [
        ({"sql": close(1)}, {}, 'has "sql".*frozen=True'),
        ({"checks": "SELECT true"}, {}, 'has "checks"'),
        ({"answer": {"sql": "SELECT 1"}}, {}, 'the answer of workflow "w" has "sql"'),
        ({"answer": {"judge": "polite"}}, {"judge": {"name": "mock"}}, 'has "judge"'),
        ({"truth": "close.json"}, {}, "suite.yaml"),
        ({}, {}, "needs .*w.json"),
    ],
)
def test_what_cannot_be_honoured_is_refused(workflow, entries, problem):
    with pytest.raises(CowproxyError, match=problem):
        suite(write_suite({"w": workflow}, **entries))


def test_a_frozen_suite_uses_the_recorded_truth_of_its_sql(record):
    record("truths/w.json")
    path = write_suite({"w": {"sql": close(1)}, "other": {"checks": "SELECT true"}})
    log = evaluate(suite(path, solver=AGENT, workflows="w", frozen=True), {"w": [close(1), ""]})
    assert values_of(log) == {"w": "C"}
