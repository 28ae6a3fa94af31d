import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import anyio
import pytest
from cowproxy import AsyncCowproxy, Cowproxy, CowproxyError, current_lease, label_operation
from support import close, labels, sql

CLOSED = "SELECT id FROM issues WHERE state = 'closed'"


def test_a_named_session_is_labelled_scored_and_reported(stage):
    cow, url = Cowproxy(stage["api"], stage["token"], lane="own"), f"{stage['app']}/own"
    with cow.session("truth"):
        sql(url, close(1))
    with cow.session("trial/1 ?#é") as operation:
        with operation("schließen"):
            sql(url, close(1))
        cow.point("trial/1 ?#é", "by hand")
        sql(url, close(2))
    score = cow.score("trial/1 ?#é", truth="truth")
    assert (score["pass"], labels(score)) == (False, ["schließen", "by hand"])
    assert "Unrequested write" in cow.report("trial/1 ?#é", "truth")
    assert cow.request("GET", "/v1/sessions/truth")["writes"] == 1
    assert sql(url, CLOSED) == []


def test_sessions_and_lanes_are_managed_by_name(client):
    client.create_session("first")
    client.fork_session("first", "second", kept=True)
    assert client.set_lane("spare", "second", "look") in client.list_lanes()
    assert client.seal_session("first")["sealed"]
    client.discard_session("first")
    names = [session["name"] for session in client.list_sessions()]
    assert "second" in names and "first" not in names


def test_threads_wait_for_lanes_and_never_share_a_session(client, production):
    four = Barrier(4, timeout=60)

    def case(issue):
        with client.lease() as lease:
            sql(current_lease().app_url, close(issue))
            four.wait()
            return lease.session, sql(lease.app_url, CLOSED)

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(case, range(1, 9)))
    assert [rows for _, rows in results] == [[{"id": issue}] for issue in range(1, 9)]
    assert not {session for session, _ in results} & {session["name"] for session in client.list_sessions()}
    assert production(CLOSED) == []


def test_tasks_label_their_own_leases_and_a_cancelled_one_frees_its_lane(record):
    truth, verdicts = record("close.json"), {}
    cow = AsyncCowproxy(settle={"quiet": 0})

    async def case(issue):
        async with cow.lease() as lease:
            async with label_operation(f"close {issue}"):
                await anyio.to_thread.run_sync(sql, lease.app_url, close(issue))
            verdict = await lease.judge(truth_file=truth)
            verdicts[issue] = verdict["outcome"], labels(verdict["score"])

    async def main():
        async with anyio.create_task_group() as group:
            for issue in (1, 2):
                group.start_soon(case, issue)
        with anyio.CancelScope() as scope:
            async with cow.lease(lanes=["a"]):
                scope.cancel()
                await anyio.sleep_forever()
        async with cow.lease(lanes=["a"], wait=0):
            pass

    anyio.run(main)
    assert verdicts == {1: ("passed", ["close 1"]), 2: ("failed", ["close 2"])}


def test_a_lease_ends_when_its_holder_is_killed(client):
    script = "import cowproxy\nwith cowproxy.Cowproxy().lease(lanes='a'):\n print(flush=True)\n input()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(CowproxyError, match="no lane came free"), client.lease(lanes="a", wait=0):
            pass
        holder.kill()
    with client.lease(lanes="a", wait=30) as lease:
        assert lease.lane == "a"


def test_a_probe_refuses_an_app_that_is_not_on_its_lane(client, stage, monkeypatch):
    with client.lease(probe="/issues"):
        pass
    wrong = {"a": f"{stage['app']}/production"}
    with pytest.raises(CowproxyError, match="did not show up"), client.lease(lanes=wrong, probe="/issues"):
        pass
    monkeypatch.delenv("COW_PROBE")
    with pytest.raises(CowproxyError, match="no probe"), client.lease():
        pass


def test_rules_prompts_allowances_and_answers_reach_the_verdict(client, record):
    truth = record("close.json", prompt="Close issue 1.")
    Path("rules.yaml").write_text("\ufeffignore:\r\n  columns: [issues.note]\r\n", "utf-8")
    with client.lease() as lease:
        sql(lease.app_url, "UPDATE issues SET state = 'closed', note = 'mine' WHERE id = 1")

        def outcome(**criteria):
            return lease.judge(truth_file=truth, **criteria)["outcome"]

        assert outcome() == "failed"
        assert outcome(rules="rules.yaml") == "passed"
        assert outcome(rules={"ignore": {"columns": ["issues.note"]}}, prompt="Close issue 2.") == "undecided"
        assert outcome(may_change=["issues.note"], answer={"contains": "3"}, reply="Three are left.") == "passed"
        assert outcome(may_change=["issues.note"], answer={"contains": "3"}, reply="13 are left.") == "failed"
        with pytest.raises(TypeError, match="rule"):
            outcome(rule="rules.yaml")


def test_errors_carry_the_remedy(client, stage):
    with pytest.raises(RuntimeError) as caught:
        client.get_session("nobody")
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.kind == "not-found" and error.remedy and str(error).endswith(error.remedy)
    with pytest.raises(CowproxyError, match="token"):
        Cowproxy(token="wrong").list_lanes()
    with pytest.raises(CowproxyError, match="cannot read missing"):
        client.score("nobody", truth_file="missing.json")
    with pytest.raises(CowproxyError, match="cowproxy serve"):
        Cowproxy("not a URL").list_lanes()
    with pytest.raises(CowproxyError, match="no lease here"):
        current_lease()


def test_a_label_goes_to_the_trial_of_an_eval_and_else_nowhere(client, monkeypatch):
    from cowproxy.inspect.commands import label_server

    with label_operation("alone"):
        pass
    script = (
        "import cowproxy, httpx, sys\n"
        "with cowproxy.label_operation('schließen'): httpx.post(sys.argv[1], content=sys.argv[2])"
    )
    with client.lease() as lease, label_server(lease) as url:
        monkeypatch.setenv("COW_LABEL_URL", url)
        subprocess.run([sys.executable, "-c", script, lease.app_url, close(1)], check=True)
        assert labels(lease.judge(lease.session)["score"]) == ["schließen"]
