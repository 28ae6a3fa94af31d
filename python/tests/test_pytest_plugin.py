import re
from pathlib import Path

import pytest

TESTS = """
import os, pytest
from support import close, sql

@pytest.fixture(scope="session")
def cow_settle():
    return {"quiet": 0}

def test_close(cow):
    print("session:", cow.session)
    sql(cow.app_url, close(os.environ.get("ISSUE", 1)))
    cow.assert_matches("truths/close.json")
"""


@pytest.fixture
def run(pytester):
    pytester.makepyfile(test_agent=TESTS)
    return lambda *args: pytester.runpytest_inprocess("-s", *args)


def test_a_truth_is_recorded_once_and_then_judges(run, client, monkeypatch):
    missing = run()
    missing.assert_outcomes(failed=1)
    missing.stdout.fnmatch_lines(["*there is no truth*--cow-record*"])
    run("--cow-record").assert_outcomes(passed=1)
    run().assert_outcomes(passed=1)

    monkeypatch.setenv("ISSUE", "2")
    wrong = run()
    wrong.assert_outcomes(failed=1)
    wrong.stdout.fnmatch_lines(["E*Wrong row*"])
    assert "Wrong row" in Path(re.search(r"Report: (\S+\.html)", wrong.stdout.str())[1]).read_text()
    session = re.search(r"session: (\S+)", wrong.stdout.str())[1]
    assert session not in [each["name"] for each in client.list_sessions()]

    kept = run("--cow-record", "--cow-keep")
    kept.assert_outcomes(passed=1)
    assert client.get_session(re.search(r"session: (\S+)", kept.stdout.str())[1])["writes"] == 1


def test_an_undecided_score_does_not_pass(run, production):
    run("--cow-record").assert_outcomes(passed=1)
    production("UPDATE issues SET state = 'closed' WHERE id = 1")
    result = run()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["E*Undecided: The truth is stale*"])


def test_a_test_that_changes_nothing_records_no_truth(run, monkeypatch):
    monkeypatch.setenv("ISSUE", "99")
    run("--cow-record").stdout.fnmatch_lines(["E*changes nothing*"])
    assert not Path("truths").exists()


def test_a_marker_gives_the_starting_state(pytester, client):
    from support import sql

    with client.lease(name="prepared") as lease:
        sql(lease.app_url, "INSERT INTO users (name) VALUES ('grace')")
    pytester.makepyfile("""
        import pytest
        from support import sql

        @pytest.mark.cow(fork="prepared", settle={"quiet": 0})
        def test_sees_it(cow):
            assert len(sql(cow.app_url, "SELECT name FROM users")) == 2
    """)
    pytester.runpytest_inprocess().assert_outcomes(passed=1)


def test_each_xdist_worker_has_its_own_lane(pytester, stage, monkeypatch):
    monkeypatch.delenv("COW_LANES")
    monkeypatch.setenv("COW_PROBE", "/issues")
    pytester.makepyfile(f"""
        import pytest

        @pytest.fixture(scope="session")
        def cow_app_url(cow_lane):
            return "{stage["app"]}/" + cow_lane

        def test_lane(cow, worker_id):
            assert cow.lane == worker_id
    """)
    pytester.runpytest_subprocess("-n", "2", "--dist", "each").assert_outcomes(passed=2)
