"""The systemd unit, under a real systemd in a container."""

import json
import re

import pytest

from tests.containers.engine import debian, run
from tests.containers.scoring import MODEL, PERSON
from tests.support.cluster import ROOT, eventually
from tests.support.manual import commands

ARCHIVE = "cleave-linux-x86_64.tar.zst"
CREDIT = "/opt/cleave/share/cleave/credit"
FOLDERS = "/var/lib/cleave"


class Machine:
    def __init__(self, engine):
        self.engine = engine

    def run(self, script, **options):
        explain = "trap 'journalctl --lines=30 >&2' ERR\n"
        return self.engine.podman("exec", "machine", "bash", "-ec", explain + script, **options)

    def cleave(self, party, command):
        program = f"runuser -u cleave -- /opt/cleave/bin/cleave -C {FOLDERS}/{party}"
        return self.run(f"{program} {command}").stdout

    def add_folder(self, name):
        self.run(f"install -d -o cleave -g cleave -m 700 {FOLDERS}/{name}")

    def configure(self, party, text):
        append = f"runuser -u cleave -- tee -a {FOLDERS}/{party}/party.yaml"
        self.run(f"echo '{text}' | {append}")

    def show(self, party, name):
        return self.run(f"systemctl show --value -p {name} cleaved@{party}").stdout.strip()

    def await_log(self, party, words):
        def log():
            return self.run(f"journalctl -u cleaved@{party}").stdout

        eventually(lambda: words in log(), log)

    def score(self, party):
        return json.loads(self.cleave(party, f"--json score {MODEL} {PERSON}"))["rows"][0]


@pytest.fixture(scope="module")
def machine(engine):
    """With the bureau running, as the manual sets it up."""
    base = debian(engine.folder / "debian-systemd", "systemd", "zstd")
    run("podman", "import", base, "localhost/systemd", env=engine.local)
    # systemd needs these to build a unit's sandbox, and podman's own filter would hide the unit's.
    allowed = ["--cap-add=SYS_ADMIN,SYS_PTRACE", "--security-opt=seccomp=unconfined"]
    options = ["--detach", "--name=machine", "--systemd=always", "--network=none", *allowed]
    archive = f"--volume={ROOT / 'dist' / ARCHIVE}:/{ARCHIVE}:ro"
    engine.podman("run", *options, archive, "localhost/systemd", "/lib/systemd/systemd")
    try:
        made = Machine(engine)
        state = "systemctl is-system-running --wait"
        eventually(lambda: made.run(state, code=None).stdout in ("running\n", "degraded\n"))
        made.run(commands("systemd").replace("bureau.example", "localhost"))
        yield made
    finally:
        engine.podman("rm", "--force", "--time=0", "machine")


@pytest.fixture(scope="module")
def trained(machine):
    """The bank runs too, and has deployed a model."""
    machine.add_folder("bank")
    machine.cleave("bank", f"init {FOLDERS}/bank --name bank")
    machine.run("systemctl start cleaved@bank")
    machine.cleave("bank", f"trust {FOLDERS}/bureau/card.yaml")
    machine.cleave("bureau", f"trust {FOLDERS}/bank/card.yaml")
    machine.cleave("bank", f"dataset add loans {CREDIT}/bank.csv")
    machine.cleave("bureau", f"dataset add histories {CREDIT}/bureau.csv")
    machine.cleave("bureau", "grant bank histories --level guarded")
    job = machine.cleave("bank", f"train {CREDIT}/automatic.yaml").strip()
    machine.cleave("bank", f"deploy {job} --as {MODEL}")


def test_systemd_finds_no_fault_and_rates_it_as_the_manual_says(machine):
    verified = machine.run("systemd-analyze verify cleaved@bureau.service")
    assert verified.stdout + verified.stderr == ""
    unit = "/etc/systemd/system/cleaved@.service"
    report = machine.run(f"systemd-analyze security --offline=true {unit}").stdout
    [exposure] = re.findall(r"Overall exposure level for \S+ (\d\.\d)", report)
    assert f"exposure at {exposure} of 10" in (ROOT / "docs" / "guides" / "deploy.md").read_text()


def test_two_daemons_train_and_score(machine, trained):
    assert machine.score("bank")["status"] == "ok"


def test_local_workers_run_within_the_unit(machine, trained):
    machine.configure("bureau", "workers: 2")
    machine.run("systemctl restart cleaved@bureau")
    job = machine.cleave("bank", f"train {CREDIT}/automatic.yaml").strip()
    assert len(json.loads(machine.cleave("bureau", f"--json status {job}"))["workers"]) == 2


def test_the_daemon_is_confined(machine, trained):
    pid = machine.show("bureau", "MainPID")
    status = machine.run(f"cat /proc/{pid}/status").stdout
    for line in "Name:\tcleaved", "CapBnd:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2":
        assert line in status.splitlines()
    mounts = [
        line.split() for line in machine.run(f"cat /proc/{pid}/mountinfo").stdout.splitlines()
    ]
    modes = {fields[4]: fields[5][:2] for fields in mounts}
    assert [modes[path] for path in ("/", FOLDERS, f"{FOLDERS}/bureau")] == ["ro", "ro", "rw"]
    assert f"{FOLDERS}/bank" not in modes


def test_a_reload_keeps_the_process(machine):
    pid = machine.show("bureau", "MainPID")
    machine.configure("bureau", "jobs: 2")
    machine.run("systemctl reload cleaved@bureau")
    machine.await_log("bureau", "reloaded party.yaml")
    assert machine.show("bureau", "MainPID") == pid


def test_it_restarts_after_a_kill_and_stops_cleanly(machine, trained):
    machine.run(f"kill -KILL {machine.show('bureau', 'MainPID')}")
    eventually(lambda: machine.show("bureau", "NRestarts") == "1")
    eventually(lambda: machine.score("bank")["status"] == "ok")
    machine.run("systemctl stop cleaved@bureau")
    assert machine.show("bureau", "Result") == "success"
    machine.run("systemctl start cleaved@bureau")


def test_a_mistake_in_the_settings_fails_the_start_for_good(machine):
    machine.add_folder("typo")
    machine.cleave("typo", f"init {FOLDERS}/typo --name typo")
    machine.configure("typo", "jbos: 2")
    machine.run("systemctl start cleaved@typo", code=1)
    machine.await_log("typo", "jbos")
    assert machine.show("typo", "ActiveState") == "failed"


def test_the_manuals_settings_open_a_low_port(machine):
    machine.add_folder("low")
    machine.cleave("low", f"init {FOLDERS}/low --name low --listen 127.0.0.1:443")
    settings = ["[Service]", "PrivateUsers=no"]
    settings += [
        f"{key}=CAP_NET_BIND_SERVICE" for key in ("CapabilityBoundingSet", "AmbientCapabilities")
    ]
    folder = "/etc/systemd/system/cleaved@low.service.d"
    machine.run(f"mkdir {folder}; printf '%s\\n' {' '.join(settings)} >{folder}/override.conf")
    machine.run("systemctl daemon-reload; systemctl start cleaved@low; systemctl stop cleaved@low")
    machine.await_log("low", "listening on 127.0.0.1:443")


def test_a_replica_joins_and_scores(machine, trained):
    machine.configure("bank", 'replication: {listen: "127.0.0.1:7446"}')
    machine.run("systemctl restart cleaved@bank")
    machine.add_folder("replica")
    machine.run(f"cp -p {FOLDERS}/bank/replication.key {FOLDERS}/replica/")
    machine.configure("replica", 'name: bank\nreplication: {primary: "127.0.0.1:7446"}')
    machine.run("systemctl start cleaved@replica")
    eventually(lambda: machine.score("replica")["status"] == "ok")
