"""Failures that are not final: each keeps the job, and its checkpoints."""

import contextlib
import resource
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest

from tests.support.loans import endless_job, linear, loan_job, loan_tables
from tests.support.recovery import DELAY, assert_as_unbroken, started


@pytest.fixture
def pair(cluster):
    return cluster.bank_and_bureau(loan_tables(cluster.folder), relayed=True, checkpoint="0s")


def checkpoints(party):
    return sorted(file.name for file in (party.folder / "checkpoints").glob("*.safetensors"))


def test_a_locked_database_at_the_partner_only_delays_a_resume(cluster, pair):
    bank, bureau = pair
    job_id = started(pair)
    bank.kill()
    bureau.await_state(job_id, "waiting")
    with contextlib.closing(sqlite3.connect(bureau.folder / "party.db")) as database:
        database.execute("BEGIN IMMEDIATE")
        cluster.start(bank)
        status = bureau.await_cause(job_id, "database_locked")
        assert status["state"] == "waiting"
        assert checkpoints(bureau)
    assert_as_unbroken(pair, job_id)
    assert "bureau says: another process has locked its database" in bank.log.read_text()


def test_a_failed_allocation_at_the_partner_pauses_a_resume(cluster, pair):
    bank, bureau = pair
    job = loan_job(epochs=1_000_000, batch_size=-1)
    # Its first layer gives 83 MB for a batch.
    job["parties"][1]["bottom"] = [linear(100_000), {"layer": "ReLU"}, linear(2)]
    job_id = bank.start_job(job)
    bank.await_checkpoint(job_id)
    bank.kill()
    bureau.kill()
    cluster.start(bureau)
    pages = int(Path(f"/proc/{bureau.daemon.pid}/statm").read_text().split()[5])
    room = pages * resource.getpagesize() + 120_000_000
    usual = resource.prlimit(bureau.daemon.pid, resource.RLIMIT_DATA)
    resource.prlimit(bureau.daemon.pid, resource.RLIMIT_DATA, (room, usual[1]))
    cluster.start(bank)

    assert "bureau says: it ran out of memory" in bank.run("wait", job_id, code=1).stderr
    for party in pair:
        status = party.json("status", job_id)
        assert (status["state"], status["cause"]) == ("paused", "out_of_memory")
        assert "enforce fail" not in party.log.read_text()
        assert checkpoints(party)

    resource.prlimit(bureau.daemon.pid, resource.RLIMIT_DATA, usual)
    count = bank.json("status", job_id)["checkpoints"]["count"]
    bank.run("resume", job_id, "--detach")
    bank.await_checkpoint(job_id, count + 1)
    assert "Began again" not in bank.run("status", job_id).stdout


@pytest.mark.parametrize("who", [0, 1])
def test_a_job_under_which_a_daemon_keeps_dying_is_paused(cluster, who):
    pair = cluster.bank_and_bureau(loan_tables(cluster.folder), relayed=True, checkpoint="inf")
    (bank, bureau), party = pair, pair[who]
    # An epoch, and so the first checkpoint, then takes 8 seconds.
    bureau.relay.delay = DELAY
    job_id = bank.start_job(endless_job())
    for _ in range(3):
        party.await_state(job_id, "training")
        party.kill()
        cluster.start(party)
    assert "lack of memory" in bank.run("wait", job_id, code=1).stderr
    party.kill()
    cluster.start(party)
    for each in pair:
        assert each.await_cause(job_id, "repeated_crashes")["state"] == "paused"
    bank.run("resume", job_id, "--detach")
    party.await_state(job_id, "training")


@contextlib.contextmanager
def speaking_version_two(party):
    """Answers in place of `party`, with its key, as a release with another protocol would."""

    def exchange(chunks, context):
        # ExchangeResponse{chunk: {data: Frame{hello: {protocol_version: 2}}, last: true}}
        yield bytes.fromhex("0a08 0a04 0a020802 1001")
        for chunk in chunks:
            # The leader's farewell, which is Chunk's field 3.
            if chunk[2:3] == b"\x1a":
                return

    methods = {"Exchange": grpc.stream_stream_rpc_method_handler(exchange)}
    keys = [(party.folder / name).read_bytes() for name in ("key.pem", "certificate.pem")]
    with ThreadPoolExecutor(2) as pool:
        server = grpc.server(
            pool, [grpc.method_handlers_generic_handler("cleave.v1.PeerService", methods)]
        )
        server.add_secure_port(party.address, grpc.ssl_server_credentials([keys]))
        server.start()
        try:
            yield
        finally:
            server.stop(None).wait()


def test_a_peer_of_another_version_pauses_a_job_with_checkpoints(cluster, pair):
    bank, bureau = pair
    job_id = started(pair)
    bureau.stop()
    with speaking_version_two(bureau):
        assert "Upgrade Cleave at bank" in bank.run("wait", job_id, code=1).stderr
        status = bank.json("status", job_id)
        assert (status["state"], status["cause"]) == ("paused", "incompatible")
    cluster.start(bureau)
    assert_as_unbroken(pair, job_id, "resume")
