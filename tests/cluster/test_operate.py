"""What an operator's tools see: health, reflection, metrics, logs, help and completion."""

import http.client
import json
import re
import shlex
import subprocess

import grpc
import pytest

from tests.support.cluster import BIN, PATIENCE, cleave
from tests.support.loans import loan_job, loan_tables


def scrape(address):
    connection = http.client.HTTPConnection(address, timeout=PATIENCE)
    connection.request("GET", "/metrics")
    text = connection.getresponse().read().decode()
    connection.close()
    return {
        name: float(value)
        for name, value in re.findall(r"^(cleave_\S+) (\S+)$", text, re.MULTILINE)
    }


def test_metrics_and_json_logs_follow_a_job(cluster):
    bank, bureau = cluster.bank_and_bureau(loan_tables(cluster.folder))
    address = cluster.reserve_address()
    bureau.stop()
    assert "not running" in bureau.run("health", code=1).stderr
    config = bureau.folder / "party.yaml"
    config.write_text(config.read_text().replace("log: text", f"log: json\nmetrics: {address}"))
    cluster.start(bureau)
    assert bureau.run("health").stdout == "SERVING\n"

    job = loan_job(epochs=2) | {"name": 'say "hi" %v'}
    bureau.run("wait", bank.train(job).stdout.strip())
    metrics = scrape(address)
    assert metrics['cleave_jobs_total{role="partner",state="done"}'] == 1
    assert metrics['cleave_jobs_running{role="partner"}'] == 0
    assert metrics['cleave_steps_total{role="partner"}'] == 14
    assert (
        metrics['cleave_peer_bytes_total{direction="sent",peer="bank"}']
        == bureau.json("audit")[-1]["bytes"]
    )
    assert metrics['cleave_peer_wait_seconds_total{peer="bank"}'] > 0
    lines = [json.loads(line) for line in bureau.log.read_text().splitlines()]
    assert any(job["name"] in line["message"] and line["level"] == "info" for line in lines)


def test_the_admin_socket_has_grpcs_health_and_reflection_services(cluster, monkeypatch):
    party = cluster.init("bank")
    cluster.start(party)
    monkeypatch.chdir(party.folder)
    with grpc.insecure_channel("unix:admin.sock") as channel:
        # The messages are {status: SERVING} and {list_services: ""}.
        assert (
            channel.unary_unary("/grpc.health.v1.Health/Check")(b"", timeout=PATIENCE)
            == b"\x08\x01"
        )
        reflect = channel.stream_stream("/grpc.reflection.v1.ServerReflection/ServerReflectionInfo")
        [services] = reflect(iter([b"\x3a\x00"]), timeout=PATIENCE)
    assert b"cleave.v1.AdminService" in services
    assert b"PeerService" not in services


@pytest.mark.parametrize("program", ["cleave", "cleaved"])
def test_a_program_loads_no_library_from_the_current_folder(program, tmp_path):
    (tmp_path / "libtorch_cpu.so").write_text("not a library")
    shown = subprocess.check_output([BIN / program, "--version"], cwd=tmp_path, text=True)
    assert re.fullmatch(rf"{program} \d+\.\d+\.\d+\n", shown)


def complete(script, *words):
    ask = f"COMP_WORDS=({shlex.join(['cleave', *words])}); COMP_CWORD={len(words)}"
    ask += "; _cleave; echo ${COMPREPLY[@]}"
    return subprocess.run(
        ["bash", "-c", f"{script}\n{ask}"], check=True, capture_output=True, text=True
    ).stdout.split()


@pytest.fixture(scope="module")
def script():
    return cleave("completion", "bash").stdout


def test_bash_completes_commands_and_options_and_leaves_files_to_the_shell(script):
    assert complete(script, "-C", "train", "gra") == ["graph", "grant", "grants"]
    assert complete(script, "dataset", "")[:3] == ["add", "show", "mock"]
    assert complete(script, "grant", "bank", "d", "--max") == [
        "--max-cut",
        "--max-parameters",
        "--max-rate",
    ]
    assert complete(script, "train", "") == complete(script, "-C", "") == []


def test_every_command_has_an_example_whose_options_it_takes(script):
    commands = [
        [word]
        for word in complete(script, "")
        if word[0] != "-" and word not in ("dataset", "weights")
    ]
    for command in [*commands, ["dataset", "add"], ["dataset", "mock"], ["weights", "add"]]:
        text, example = cleave(*command, "--help").stdout.split("Example:")
        assert " ".join(command) in example
        assert all(option in text for option in re.findall(r" (--(?!json)[\w-]+)", example)), (
            command
        )
