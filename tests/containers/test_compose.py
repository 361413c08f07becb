"""docker-compose.yml, run by Docker Compose on podman."""

import json
import re

import pytest

from tests.containers.engine import BASE, run
from tests.containers.scoring import Application
from tests.support.cluster import ROOT, eventually
from tests.support.manual import commands

PARTIES = ("bank", "bureau")


class Project:
    def __init__(self, engine):
        self.engine = engine
        # Podman has no BuildKit.
        settings = {"CLEAVE_TARGET": "from-archive", "CLEAVE_BASE": BASE, "DOCKER_BUILDKIT": "0"}
        self.env = engine.env | settings

    def compose(self, *args):
        return run("docker-compose", *args, cwd=ROOT, env=self.env).stdout

    def manual(self, heading, folder):
        """Runs that section's commands in `folder`."""
        script = f'docker() (shift; cd "{ROOT}"; docker-compose "$@")\n' + commands(heading)
        env = self.env | {"no_proxy": "*"}
        return self.engine.on_host("bash", "-ec", script, cwd=folder, env=env).stdout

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


@pytest.fixture(scope="module")
def application(project, engine, tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    return Application(engine, lambda script: project.shell("bank", script), folder)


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


def test_applications_score_on_the_published_ports(project, application, tmp_path):
    [row] = json.loads(project.manual("Compose", tmp_path))["rows"]
    predicted = project.shell("bank", f"grep ^{row['id']}, scores.csv").split(",")[-1]
    score = pytest.approx(float(predicted), abs=1e-5)
    assert row["score"] == score
    assert application.over_grpc("127.0.0.1:7444") == score


def test_settings_arrive_and_no_edit_is_lost(project):
    project.shell("bank", "printf 'retry: 2h\\njobs: 2\\n' >>party/party.yaml")
    project.env["BANK_SETTINGS"] = "jobs: 8\nlimits:\n  parameters: 500M\nlog: json"
    log = project.up()
    assert "warning: replaced these keys of party/party.yaml: jobs." in log
    assert '"level":' in log
    settings = project.shell("bank", "cat party/party.yaml")
    assert settings.endswith(project.env["BANK_SETTINGS"] + "\nretry: 2h\n")
    assert "jobs: 2" in project.shell("bank", "cat party/party.yaml.edited-*")


def test_replicas_score_while_both_primaries_are_stopped(project, engine, application, tmp_path):
    score = pytest.approx(application.over_http("127.0.0.1:7445"), abs=1e-6)
    project.manual("Replicas in Compose", tmp_path)
    project.env["COMPOSE_FILE"] = "docker-compose.yml:deploy/compose/replicas.yml"
    project.up()
    for party in PARTIES:
        eventually(lambda party=party: engine.is_healthy(f"cleave-{party}-replica-1"))
    assert "jobs: 8" in project.shell("bank-replica", "cat party/party.yaml")
    assert "7446" not in engine.podman("ps", "--format={{.Ports}}").stdout
    # A token that is made now follows the bureau's new card to the replica.
    application.token = project.shell("bank", "cleave -C party application late --token").strip()
    assert application.over_http("127.0.0.1:7455") == score

    project.compose("stop", *PARTIES)
    assert application.over_http("127.0.0.1:7455") == score
    assert application.over_grpc("127.0.0.1:7454") == score
