"""Who gets in, and what they get."""

import socket

import pytest

from tests.support.loans import loan_job, loan_tables


@pytest.fixture(scope="module")
def tables(shared_cluster):
    return loan_tables(shared_cluster.folder)


@pytest.fixture(scope="module")
def pair(shared_cluster, tables):
    return shared_cluster.bank_and_bureau(tables)


def job_with(**partner):
    job = loan_job(epochs=1)
    job["parties"][1].update(partner)
    return job


def test_a_third_party_with_another_certificate_is_refused(pair, cluster, tables):
    bank, bureau = pair
    impostor = cluster.init("bank")
    impostor.run("trust", bureau.card)
    impostor.run("dataset", "add", "loans", tables["bank"])
    cluster.start(impostor)
    result = impostor.train(loan_job(), code=1)
    assert f"bureau at {bureau.address} hung up" in result.stderr
    assert "cleave -C DIR trust" in result.stderr
    assert "certificate is not pinned" in bureau.log.read_text()
    assert result.stdout.strip() not in bureau.run("jobs").stdout
    bank.train(loan_job())


def test_a_leader_refuses_a_server_with_another_certificate(pair, cluster):
    bank, _ = pair
    address = cluster.reserve_address()
    real, impostor = cluster.init("insurer", address), cluster.init("insurer", address, "impostor")
    bank.run("trust", real.card)
    impostor.run("trust", bank.card)
    cluster.start(impostor)
    assert (
        f"insurer at {address} is not trusted"
        in bank.train(job_with(name="insurer"), code=1).stderr
    )
    assert "--replace" in bank.run("trust", impostor.card, code=2).stderr
    bank.run("trust", impostor.card, "--replace")
    assert "no grant" in bank.train(job_with(name="insurer"), code=1).stderr


@pytest.mark.parametrize(
    ("name", "reason"), [("down", "Connection refused"), ("mute", "no answer")]
)
def test_an_unreachable_peer_is_named(pair, cluster, name, reason):
    peer = cluster.init(name, cluster.reserve_address())
    if name == "mute":
        cluster.sockets[0].listen(socket.SOMAXCONN)
    pair[0].run("trust", peer.card)
    shown = pair[0].train(job_with(name=name), code=1).stderr
    assert f"{name} at {peer.address} is unreachable" in shown
    assert reason in shown


def test_a_peer_without_a_grant_gets_only_the_command(pair, tables):
    bank, bureau = pair
    jobs = bureau.json("jobs")

    def refusal():
        return bank.train(job_with(dataset="vault", columns=["Dept"]), code=1).stderr.splitlines()[
            -1
        ]

    when_absent = refusal()
    bureau.run("dataset", "add", "vault", tables["bureau"])
    assert refusal() == when_absent
    assert when_absent.endswith("would have to run: cleave -C DIR grant bank vault")
    assert bureau.json("jobs") == jobs

    bureau.run(*when_absent.split("DIR ")[1].split())
    bank.train(job_with(dataset="vault"))


def test_a_narrowed_grant_holds_for_columns_and_uses(pair, tables, tmp_path):
    bank, bureau = pair
    bureau.run("dataset", "add", "narrow", tables["bureau"])
    bureau.run("grant", "bank", "narrow", "--columns", "Job", "--uses", "train")
    job_id = bank.train(job_with(dataset="narrow")).stdout.strip()
    assert bureau.json("status", job_id)["features"] == ["Job"]
    assert (
        "--columns=Job,Debt"
        in bank.train(job_with(dataset="narrow", columns=["Debt"]), code=1).stderr
    )
    assert "Debt" not in bank.train(job_with(dataset="narrow", exclude=["Dept"]), code=2).stderr

    predict = ["predict", job_id, "-o", tmp_path / "scores.csv"]
    assert "--uses=train,predict" in bank.run(*predict, code=1).stderr
    bureau.run("grant", "bank", "narrow", "--columns", "Debt")
    assert "--columns=Debt,Job" in bank.run(*predict, code=1).stderr
