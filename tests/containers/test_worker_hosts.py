"""Workers on hosts of their own: containers that share only a network with the daemon's."""

import json
import re

import pytest

from tests.containers.engine import debian, run
from tests.support.cluster import ROOT, eventually, write_job
from tests.support.workers import mixed_job, mixed_tables

HOSTS = ["node-1", "node-2"]
JOB = mixed_job(epochs=300, batch_size=16)
PACKAGES = ("openssh-server", "slurmctld", "slurmd", "slurm-client", "munge", "zstd")
SLURM = """ClusterName=site
SlurmctldHost=daemons
StateSaveLocation=/tmp
SlurmdSpoolDir=/tmp
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName=node-[1-2] CPUs=8
PartitionName=compute Nodes=ALL
"""


class Site:
    """The bank and the bureau share the container `daemons`, which reaches the nodes over SSH."""

    def __init__(self, engine):
        self.engine = engine

    def sh(self, container, script, **options):
        return self.engine.podman("exec", container, "bash", "-ec", script, **options).stdout

    def cleave(self, party, command):
        printed = self.sh("daemons", f"cleave -C /srv/{party} --json {command}")
        return json.loads(printed)

    def set_workers(self, workers):
        self.sh(
            "daemons",
            "sed -i /^workers/d /srv/bureau/party.yaml; : >/srv/bureau.log\n"
            f"echo 'workers: {json.dumps(workers)}' >>/srv/bureau/party.yaml\n"
            "kill -HUP $(cat /srv/bureau.pid)",
        )
        eventually(lambda: "reloaded" in self.sh("daemons", "cat /srv/bureau.log"))

    def start_job(self):
        return self.sh("daemons", "cleave -C /srv/bank train /input/job.json --detach").strip()

    def await_workers(self, job_id, other_than=()):
        def workers():
            status = f"cleave -C /srv/bureau --json status {job_id}"
            found = json.loads(self.sh("daemons", status, code=None) or "{}").get("workers", [])
            return [own for own in found if (own["host"], own["pid"]) not in other_than]

        return eventually(workers, lambda: self.sh("daemons", "cat /srv/bureau.log"))

    def export(self, job_id):
        self.cleave("bank", f"wait {job_id}")
        eventually(lambda: self.cleave("bureau", f"status {job_id}")["state"] == "done")
        export = f"cleave -C /srv/bureau export {job_id} -o /srv/model >&2; sha256sum /srv/model"
        return self.sh("daemons", export)

    def mpi_processes(self):
        listing = "cat /proc/[0-9]*/comm 2>/dev/null || true"
        names = [name for own in ("daemons", *HOSTS) for name in self.sh(own, listing).split()]
        return [name for name in names if name.startswith(("cleave-worker", "hydra", "mpiexec"))]


@pytest.fixture(scope="module")
def site(engine, tmp_path_factory):
    folder = tmp_path_factory.mktemp("input")
    mixed_tables(folder)
    write_job(folder, JOB)
    base = debian(engine.folder / "debian-site", *PACKAGES)
    run("podman", "import", base, "localhost/site", env=engine.local)
    engine.podman("network", "create", "--internal", "site")
    archive = f"--volume={ROOT / 'dist' / 'cleave-linux-x86_64.tar.zst'}:/cleave.tar.zst:ro"
    made = Site(engine)
    try:
        for name in ("daemons", *HOSTS):
            options = [f"--name={name}", f"--hostname={name}", "--network=site", "--init", archive]
            options += [f"--volume={folder}:/input:ro"] * (name == "daemons")
            options += ["--cap-add=SYS_CHROOT,AUDIT_WRITE"]
            engine.podman("run", "--detach", *options, "localhost/site", "sleep", "infinity")
            made.sh(name, "tar -xf /cleave.tar.zst -C /opt; ln -s /opt/cleave/bin/* /usr/bin")
        key = made.sh(
            "daemons",
            "ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519; cat ~/.ssh/id_ed25519.pub\n"
            "echo 'StrictHostKeyChecking accept-new' >~/.ssh/config",
        )
        for host in HOSTS:
            made.sh(host, f"mkdir -p ~/.ssh /run/sshd; echo '{key}' >~/.ssh/authorized_keys")
            made.sh(host, "/usr/sbin/sshd")
        made.sh(
            "daemons",
            """cd /srv
            cleave init bank --name bank; echo 'checkpoint: 0.2s' >>bank/party.yaml
            cleave init bureau --name bureau --listen 127.0.0.1:7443 --advertise 127.0.0.1:7443
            cleave -C bank trust bureau/card.yaml; cleave -C bureau trust bank/card.yaml
            cleave -C bank dataset add loans /input/bank.parquet
            cleave -C bureau dataset add histories /input/bureau.parquet
            cleave -C bureau grant bank histories
            for party in bank bureau; do
              TABLE_PASSWORD=secret cleaved $party >>$party.log 2>&1 & echo $! >$party.pid
              until cleave -C $party health; do sleep 0.1; done
            done""",
        )
        yield made
    finally:
        engine.podman("rm", "--force", "--ignore", "--time=0", "daemons", *HOSTS)
        engine.podman("network", "rm", "site")


def test_workers_on_other_hosts_survive_faults_and_give_the_bits_of_local_ones(site):
    site.set_workers({"count": 3, "hosts": HOSTS})
    job_id, seen = site.start_job(), []
    for signal in ("KILL", "STOP"):
        workers = site.await_workers(job_id, seen)
        assert [worker["host"] for worker in workers] == ["node-1", "node-2", "node-1"]
        seen += [(worker["host"], worker["pid"]) for worker in workers]
        pid = workers[1]["pid"]
        assert "secret" not in site.sh("node-2", f"cat /proc/{pid}/environ; kill -{signal} {pid}")
    site.await_workers(job_id, seen)
    remote = site.export(job_id)
    eventually(lambda: not site.mpi_processes(), site.mpi_processes)
    site.set_workers(3)
    assert site.export(site.start_job()) == remote


def test_slurm_starts_them_as_in_the_manual(site):
    for name in ("daemons", *HOSTS):
        site.sh(
            name,
            f"echo '{SLURM}' >/etc/slurm/slurm.conf; install -d -o munge /run/munge\n"
            f"runuser -u munge munged; {'slurmctld' if name == 'daemons' else 'slurmd'}",
        )
    manual = (ROOT / "docs" / "guides" / "workers.md").read_text()
    [launcher] = re.findall(r"launcher: (srun .*)", manual)
    site.set_workers({"count": 3, "launcher": launcher})
    job_id = site.start_job()
    workers = site.await_workers(job_id)
    assert {worker["host"] for worker in workers} == set(HOSTS)
    site.sh(workers[1]["host"], f"kill -KILL {workers[1]['pid']}")
    site.await_workers(job_id, [(worker["host"], worker["pid"]) for worker in workers])
    site.cleave("bank", f"cancel {job_id}")
    eventually(lambda: not site.mpi_processes() and not site.sh("daemons", "squeue --noheader"))


def test_a_host_that_cannot_be_reached_is_named(site):
    site.set_workers({"hosts": ["node-1", "node-3"]})
    job_id = site.start_job()
    status = f"cleave -C /srv/bureau status {job_id}"
    eventually(lambda: "node-3" in site.sh("daemons", status, code=None))
    site.cleave("bank", f"cancel {job_id}")
    eventually(lambda: not site.mpi_processes(), site.mpi_processes)
