"""One container, built from deploy/Dockerfile."""

import json
import os
import shutil
import ssl
from pathlib import Path

import pytest

from tests.containers.engine import BASE, run
from tests.support.cluster import ROOT, cleave, eventually
from tests.support.manual import commands

CREDIT = ROOT / "examples" / "credit"


def demo_auc(engine, image):
    demo = ["cleave", "--json", "demo"]
    result = engine.podman("run", "--rm", "--network=none", "--read-only", image, *demo)
    return json.loads(result.stdout)["joint_auc"]


def test_the_demo_trains(engine, image):
    assert demo_auc(engine, image) > 0.8


def test_it_draws_on_a_base_without_fonts(engine, image):
    script = "cleave graph /opt/cleave/share/cleave/credit/job.yaml -o x.png && od -c -N4 x.png"
    result = engine.podman("run", "--rm", "--network=none", image, "sh", "-c", script)
    assert "P   N   G" in result.stdout
    assert "font" not in result.stderr.lower()


def test_it_has_one_volume_and_a_user_who_cannot_change_the_programs(engine, image):
    assert list(json.loads(engine.inspect(image, "json .Config.Volumes"))) == ["/data"]
    script = "id -u; find /opt/cleave -writable"
    assert engine.podman("run", "--rm", image, "sh", "-c", script).stdout == "10001\n"


def test_without_a_party_it_is_unhealthy_and_the_daemon_says_what_to_do(engine, image):
    assert "cleave init /data/party" in engine.podman("run", "--rm", image, code=2).stderr
    engine.podman("run", "--detach", "--name=idle", image, "sleep", "600")
    assert not engine.is_healthy("idle")


def test_the_manuals_bureau_serves_a_bank_and_stops_cleanly(engine, image, tmp_path):
    (tmp_path / "tables").mkdir()
    shutil.copy(CREDIT / "bureau.csv", tmp_path / "tables")
    bank = tmp_path / "bank"
    cleave("init", bank, "--name", "bank")
    shutil.copy(bank / "card.yaml", tmp_path / "bank.yaml")
    script = 'docker() { podman "$@"; }\n' + commands("Container")
    script = script.replace("bureau.example", "127.0.0.1")
    run("bash", "-ec", script, cwd=tmp_path, env=engine.env)
    eventually(lambda: engine.is_healthy("bureau"))

    # The bank is no container. It dials the published port, in the engine's namespace.
    cleave("-C", bank, "trust", tmp_path / "bureau.yaml")
    cleave("-C", bank, "dataset", "add", "loans", CREDIT / "bank.csv")
    train = '"$0/cleaved" bank 2>bank.log & trap "kill $!; wait" EXIT; "$0/cleave" "$@"'
    command = ["-C", bank, "train", CREDIT / "automatic.yaml"]
    engine.on_host("bash", "-c", train, ROOT / "build" / "bin", *command, cwd=tmp_path)
    jobs = engine.podman("exec", "bureau", "cleave", "-C", "party", "--json", "jobs")
    assert [job["state"] for job in json.loads(jobs.stdout)] == ["done"]

    engine.podman("stop", "--time=60", "bureau")
    assert engine.inspect("bureau", ".State.ExitCode") == "0"


@pytest.mark.from_source
def test_it_builds_from_source(engine, tmp_path):
    shutil.copy(shutil.which("micromamba"), tmp_path)
    shutil.copy(ssl.get_default_verify_paths().cafile, tmp_path / "authorities.pem")
    (tmp_path / "Dockerfile").write_text(
        f"FROM {BASE}\n"
        "COPY micromamba /usr/local/bin/\n"
        "COPY authorities.pem /etc/ssl/certs/ca-certificates.crt\n"
    )
    engine.build("--tag=builder", context=tmp_path)
    compiled = Path(os.environ["CLEAVE_CACHE"]) / "ccache"
    engine.build(
        "--file=deploy/Dockerfile",
        "--tag=from-source",
        f"--build-arg=BASE={BASE}",
        "--build-arg=BUILDER=localhost/builder",
        f"--volume={compiled}:/root/.cache/cleave/ccache",
    )
    assert demo_auc(engine, "from-source") > 0.8
