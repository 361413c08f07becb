"""The loss of a worker, or of its daemon, is a break like any other."""

import os
import signal
from pathlib import Path

import pytest

from tests.support.cluster import eventually
from tests.support.recovery import DELAY
from tests.support.workers import (
    await_exit,
    await_workers,
    largest_difference,
    mixed_job,
    mixed_tables,
    parent_of,
    set_workers,
    weights_of,
)

JOB = mixed_job(epochs=20, batch_size=16, average=True)


@pytest.fixture
def pair(cluster):
    return cluster.bank_and_bureau(mixed_tables(cluster.folder), relayed=True, checkpoint="0.2s")


def started(pair):
    bank, bureau = pair
    bureau.relay.delay = DELAY
    job_id = bank.start_job(JOB)
    bank.await_checkpoint(job_id, 2)
    return job_id


def finished(pair, job_id):
    bank, bureau = pair
    bureau.relay.delay = 0
    assert any(note.startswith("Resumed") for note in bank.json("wait", job_id)["notes"])
    return weights_of(pair, job_id)


def test_a_job_resumes_to_the_same_bits_and_leaves_no_process(cluster, pair):
    bank, bureau = pair
    for party in pair:
        set_workers(party, 2)
    job_id, seen = started(pair), []

    def restart(_pids):
        bureau.kill()
        cluster.start(bureau)

    for party, strike in [
        (bureau, lambda pids: os.kill(pids[1], signal.SIGKILL)),
        (bank, lambda pids: os.kill(pids[0], signal.SIGKILL)),
        (bureau, lambda pids: os.kill(parent_of(pids[0]), signal.SIGKILL)),
        (bureau, restart),
        (bureau, lambda pids: os.kill(pids[1], signal.SIGSTOP)),
    ]:
        pids = [await_workers(each, job_id, seen) for each in pair]
        seen += [*pids[0], *pids[1], *(parent_of(own[0]) for own in pids)]
        files = "".join(Path(f"/proc/{pid}/maps").read_text() for pid in pids[1]).splitlines()
        assert all(line.endswith("(deleted)") for line in files if "/dev/shm/" in line)
        strike(pids[pair.index(party)])
        await_exit(seen)
    assert "worker 1, on " in bureau.log.read_text()
    assert largest_difference(finished(pair, job_id), weights_of(pair, bank.start_job(JOB))) == 0


def test_a_checkpoint_resumes_with_another_count(pair):
    bank, bureau = pair
    set_workers(bureau, 3)
    job_id, seen = started(pair), []
    for count in (2, 0):
        pids = await_workers(bureau, job_id, seen)
        assert len(pids) == max(count + 1, 2)
        bank.await_checkpoint(job_id, bank.json("status", job_id)["checkpoints"]["count"] + 1)
        set_workers(bureau, count)
        os.kill(pids[0], signal.SIGKILL)
        seen += pids
    assert largest_difference(finished(pair, job_id), weights_of(pair, bank.start_job(JOB))) < 1e-4


@pytest.mark.parametrize(
    ("workers", "state", "reason"),
    [
        ({"launcher": "no-such-launcher"}, "paused", 'cannot run "no-such-launcher"'),
        ({"device": "cuda"}, "waiting", 'the device "cuda:'),
    ],
)
def test_workers_that_cannot_start_hold_the_job_until_that_is_corrected(
    pair, workers, state, reason
):
    bank, bureau = pair
    set_workers(bureau, {"count": 2, **workers})
    job_id = bank.start_job(mixed_job())
    bureau.await_state(job_id, state)
    eventually(lambda: reason in bureau.run("status", job_id).stdout, bureau.log.read_text)
    assert "worker" not in bank.run("status", job_id).stdout
    set_workers(bureau, 2)
    if state == "paused":
        bank.await_state(job_id, state)
    bank.run("resume" if state == "paused" else "wait", job_id)


@pytest.mark.parametrize(
    ("workers", "message"),
    [
        (-1, "workers: "),
        ({"threads": 2}, "count"),
        ({"hosts": ["a", "-oProxyCommand"]}, "workers.hosts[1]: "),
        ({"hosts": ["a:22"]}, "without a port"),
        ({"count": 2, "host": "a"}, "hosts"),
    ],
)
def test_a_wrong_setting_is_explained(cluster, workers, message):
    party = cluster.init("bank")
    party.configure(workers=workers)
    assert message in party.run("grants", code=2).stderr
