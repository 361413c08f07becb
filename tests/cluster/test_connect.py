"""Getting two parties connected, and keeping them so."""

import json
import socket
import stat
import subprocess

import pytest

from tests.support.cluster import BIN, PATIENCE, cleave, read_csv
from tests.support.keys import openssl, own_identity
from tests.support.loans import endless_job, loan_job, loan_tables

STEPS = [
    "name",
    "tcp",
    "tls",
    "identity",
    "version",
    "features",
    "grants",
    "large message",
    "round trip",
    "bandwidth",
    "expiry",
    "expiry",
]


def failure(party):
    """The step that failed, and whose it is to fix."""
    [step] = [step for step in party.json("doctor", code=1) if step["finding"] == "failed"]
    return step["step"], step["fixer"]


def test_doctor_names_each_step_that_fails_and_whose_it_is(cluster):
    bank, bureau = cluster.init("bank"), cluster.init("bureau", cluster.reserve_address())
    cluster.start(bank)
    card = bureau.card.read_text()
    # A label this long is refused without asking any name server.
    (cluster.folder / "lost.yaml").write_text(card.replace("127.0.0.1", "x" * 70))
    bank.run("trust", cluster.folder / "lost.yaml")
    assert failure(bank) == ("name", "bank")
    bank.run("trust", bureau.card)
    assert failure(bank) == ("tcp", "bureau")

    mute = cluster.reserve_address()
    cluster.sockets[-1].listen(socket.SOMAXCONN)
    (cluster.folder / "mute.yaml").write_text(card.replace(bureau.address, mute))
    bank.run("trust", cluster.folder / "mute.yaml")
    assert failure(bank) == ("tls", "bureau")

    bank.run("trust", bureau.card)
    bureau.run("certificate")
    cluster.start(bureau)
    assert failure(bank) == ("identity", "bank")
    bank.run("trust", bureau.card, "--replace")
    assert failure(bank) == ("identity", "bureau")
    bureau.run("trust", bank.card)
    assert failure(bank) == ("grants", "bureau")
    bureau.run("dataset", "add", "histories", loan_tables(cluster.folder)["bureau"])
    bureau.run("grant", "bank", "histories")
    assert [(step["step"], step["finding"]) for step in bank.json("doctor")] == [
        (step, "ok") for step in STEPS
    ]
    assert "can only lead" in bureau.run("doctor").stdout


def test_a_certificate_from_an_own_authority_replaces_another_and_the_model_stays(cluster):
    folder = cluster.folder
    bank, bureau = cluster.bank_and_bureau(loan_tables(folder))
    job_id = bank.train(loan_job(epochs=1)).stdout.strip()
    bank.run("predict", job_id, "-o", folder / "before.csv")

    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "10"]
    openssl(folder, *request, "-subj", "/CN=Authority", "-keyout", "ca.key", "-out", "ca.pem")
    for name in ("one", "two"):
        openssl(
            folder,
            *request,
            "-subj",
            f"/CN={name}.example",
            "-CA",
            "ca.pem",
            "-CAkey",
            "ca.key",
            "-keyout",
            f"{name}.key",
            "-out",
            f"{name}.pem",
        )
    bundle = folder / "bundle.pem"
    bundle.write_text(
        "".join((folder / name).read_text() for name in ("one.key", "one.pem", "ca.pem"))
    )
    wrong = bureau.run("certificate", "--key", folder / "two.key", "--certificate", bundle, code=2)
    assert "is not for the key" in wrong.stderr
    shown = bureau.json("certificate", "--key", bundle, "--certificate", bundle)["fingerprint"]
    assert shown in openssl(folder, "x509", "-in", "one.pem", "-noout", "-fingerprint", "-sha256")
    assert "PRIVATE" not in bureau.card.read_text()
    assert stat.S_IMODE((bureau.folder / "key.pem").stat().st_mode) == 0o600
    bureau.stop()
    cluster.start(bureau)
    assert bank.json("trust", bureau.card, "--replace")["fingerprint"] == shown
    bank.run("predict", job_id, "-o", folder / "after.csv")
    assert read_csv(folder / "after.csv") == read_csv(folder / "before.csv")
    assert [step["fixer"] for step in bank.json("doctor") if step["finding"] == "warning"] == [
        "bureau"
    ]

    # The same authority's other certificates are not trusted along with it.
    sibling = cluster.adopt(folder / "sibling")
    cleave(
        "init",
        sibling.folder,
        "--name",
        "bank",
        "--key",
        folder / "two.key",
        "--certificate",
        folder / "two.pem",
    )
    sibling.run("trust", bureau.card)
    cluster.start(sibling)
    assert failure(sibling) == ("identity", "bureau")
    bureau.run("trust", sibling.card, "--replace")
    sibling.run("doctor")


def test_removing_a_peer_stops_its_jobs_and_takes_its_grants(cluster):
    bank, bureau = cluster.bank_and_bureau(loan_tables(cluster.folder))
    job_id = bank.start_job(endless_job())
    bureau.await_state(job_id, "training")
    bureau.run("untrust", "bank")
    assert "revoked" in bank.run("wait", job_id, code=1).stderr
    assert "does not trust this party" in bank.train(loan_job(), code=1).stderr
    bureau.run("trust", bank.card)
    assert bureau.json("grants") == []
    bureau.run("grant", "bank", "histories")
    bank.train(loan_job(epochs=1))


def test_a_proxy_is_used_only_where_trust_names_it(proxy, cluster, monkeypatch):
    for name in ("grpc_proxy", "https_proxy", "http_proxy"):
        monkeypatch.setenv(name, f"http://{proxy.address}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    bank, bureau = cluster.bank_and_bureau(loan_tables(cluster.folder))
    bank.train(loan_job(epochs=1))
    assert proxy.asked == []
    bank.run("trust", bureau.card, "--proxy", proxy.address)
    bank.run("trust", bureau.card)
    bank.train(loan_job(epochs=1))
    assert proxy.asked == [bureau.address]
    bank.run("trust", bureau.card, "--proxy", cluster.reserve_address())
    assert failure(bank) == ("tcp", "bank")
    bank.run("trust", bureau.card, "--proxy", "none")
    bank.run("doctor")
    assert proxy.asked == [bureau.address]


def test_a_daemon_says_why_it_cannot_start(cluster):
    address = cluster.reserve_address()
    first, second = cluster.init("first", address), cluster.init("second")
    cluster.start(first)

    def start(party):
        result = subprocess.run(
            [BIN / "cleaved", party.folder], capture_output=True, text=True, timeout=PATIENCE
        )
        assert result.returncode != 0
        return result.stderr

    (second.folder / "party.yaml").write_text(f"name: second\nmetrics: {address}\n")
    assert f"cannot serve metrics on {address}" in start(second)
    (second.folder / "party.yaml").write_text("name: second\nlisen: 127.0.0.1:1\n")
    assert 'unknown key "lisen". Did you mean "listen"' in start(second)
    first.run("health")


def test_a_proxy_that_refuses_is_asked_only_a_few_times(proxy, cluster):
    bank, bureau = cluster.bank_and_bureau(loan_tables(cluster.folder))
    proxy.refuses = True
    bank.run("trust", bureau.card, "--proxy", proxy.address)
    assert "is unreachable" in bank.train(loan_job(), code=1).stderr
    # In the 5 seconds for which a leader dials.
    assert 1 <= len(proxy.asked) <= 4


@pytest.fixture(scope="module")
def pair(shared_cluster):
    return shared_cluster.bank_and_bureau(loan_tables(shared_cluster.folder))


@pytest.mark.parametrize("kind", ["rsa:2048", "P-384", "P-521", "ed25519", "ed448"])
def test_a_kind_of_key_that_certificate_takes_works_on_both_sides(pair, tmp_path, kind):
    for party, other in (pair, pair[::-1]):
        party.run("certificate", *own_identity(tmp_path, kind))
        party.reload()
        other.run("trust", party.card, "--replace")
    pair[0].run("doctor")


@pytest.mark.parametrize("kind", ["rsa:1024", "secp256k1", "P-224"])
def test_a_key_that_tls_refuses_is_refused_and_blamed_on_its_owner(cluster, kind):
    bank, bureau = cluster.bank_and_bureau(loan_tables(cluster.folder))
    weak = own_identity(cluster.folder, kind)
    assert "at least 2048 bits" in bank.run("certificate", *weak, code=2).stderr
    bank.run("doctor")
    # As an earlier release would have left it.
    for name in ("key.pem", "certificate.pem"):
        (bank.folder / name).write_bytes((cluster.folder / name).read_bytes())
    assert "TLS 1.3 refuses" in bank.reload()
    assert failure(bank) == ("tls", "bank")
    card = cluster.folder / "weak.yaml"
    card.write_text(json.dumps({"name": "bank", "certificate": weak[-1].read_text()}))
    assert "TLS 1.3 refuses" in bureau.run("trust", card, "--replace", code=2).stderr
