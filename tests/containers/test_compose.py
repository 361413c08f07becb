"""docker-compose.yml, run by Docker Compose on podman."""

import json
import re

import pytest

from tests.containers.engine import BASE, run
from tests.support.cluster import ROOT, eventually

PARTIES = ("bank", "bureau")


class Project:
    def __init__(self, engine):
        self.engine = engine
        # Podman has no BuildKit.
        settings = {"CLEAVE_TARGET": "from-archive", "CLEAVE_BASE": BASE, "DOCKER_BUILDKIT": "0"}
        self.env = engine.env | settings

    def compose(self, *args):
        return run("docker-compose", *args, cwd=ROOT, env=self.env).stdout

    def up(self):
        """What the bank prints until it is done."""
        self.compose("up", "--detach")

        def finished():
            running = self.engine.inspect("cleave-bank-1", ".State.Running") == "true"
            log = self.compose("logs", "bank")
            assert running, self.compose("logs")
            return "keep running" in log and log

        return eventually(finished)

    def shell(self, party, script):
        return self.engine.podman("exec", f"cleave-{party}-1", "sh", "-c", script).stdout

    def jobs(self, party):
        jobs = json.loads(self.shell(party, "cleave -C party --json jobs"))
        return [(job["job"], job["state"]) for job in jobs]


@pytest.fixture(scope="module")
def project(engine):
    made = Project(engine)
    try:
        made.first_log = made.up()
        yield made
    finally:
        made.compose("down", "--volumes")


def test_up_trains_and_prints_the_result(project):
    assert float(re.findall(r"auc (0\.\d+)", project.first_log, re.IGNORECASE)[-1]) > 0.8
    assert project.shell("bank", "grep -c ,ok, scores.csv") == "3800\n"


@pytest.mark.parametrize("party", PARTIES)
def test_a_party_is_healthy_and_sees_only_its_own_table_and_key(project, engine, party):
    assert engine.is_healthy(f"cleave-{party}-1")
    assert project.shell(party, "ls /tables /cards").split() == [
        *("/cards:", "bank.yaml", "bureau.yaml"),
        *("/tables:", f"{party}.csv"),
    ]
    keys = project.shell(party, "grep -rl 'PRIVATE KEY' /data /cards /scripts /tables")
    assert keys == "/data/party/key.pem\n"
    assert f"name: {party}\n" in project.shell(party, "cat party/card.yaml")


def test_both_stop_cleanly_and_the_next_up_scores_with_the_same_model(project, engine):
    [(job, state)] = project.jobs("bank")
    assert state == "done"
    scores = project.shell("bank", "cat scores.csv && rm scores.csv")
    project.compose("stop")
    codes = [engine.inspect(f"cleave-{party}-1", ".State.ExitCode") for party in PARTIES]
    assert codes == ["0", "0"]
    project.compose("down")

    assert f"The model {job} is still there." in project.up()
    assert [project.jobs(party) for party in PARTIES] == [[(job, "done")]] * 2
    assert project.shell("bank", "cat scores.csv") == scores
