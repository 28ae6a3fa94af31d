import json
import os
import subprocess
from pathlib import Path

import pytest
from cowproxy import Cowproxy
from support import close, sql


@pytest.fixture(scope="session")
def stage():
    """Needs the npm package's build."""
    command = ["node", Path(__file__).with_name("stage.mjs")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield json.loads(process.stdout.readline())


@pytest.fixture(autouse=True)
def environment(stage, monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("COW_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("COW_API_URL", stage["api"])
    monkeypatch.setenv("COW_API_TOKEN", stage["token"])
    monkeypatch.setenv("COW_LANES", " ".join(f"{lane}={stage['app']}/{lane}" for lane in "abcd"))
    # The tests of probes set their own.
    monkeypatch.setenv("COW_PROBE", "off")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def client():
    return Cowproxy(settle={"quiet": 0})


@pytest.fixture
def production(stage):
    """Runs a statement past the proxy. The issues are open again afterwards."""
    yield lambda statement: sql(f"{stage['app']}/production", statement)
    sql(f"{stage['app']}/production", "UPDATE issues SET state = 'open' WHERE state <> 'open'")


@pytest.fixture
def record(client):
    """Saves a truth that closes an issue."""

    def save(path, issue=1, **options):
        with client.lease() as lease:
            sql(lease.app_url, close(issue))
            lease.record(path, **options)
        return path

    return save
