"""With replicas at each party, no one daemon's loss fails a request that is retried once."""

import fcntl
import signal
import time

import pytest

from tests.support.cluster import eventually, read_csv
from tests.support.database import sql
from tests.support.loans import linear, loan_job, write_csv
from tests.support.replicas import (
    ALIAS,
    Replicated,
    await_ready,
    await_status,
    daemons,
    row_of,
    start_parties,
)


@pytest.mark.parametrize("mode", ["plain", "private", "outbound"])
def test_each_daemon_is_killed_and_then_upgraded_under_load(cluster, mode):
    world = Replicated(cluster, outbound=mode == "outbound")
    world.grant("--private-lookups=100000000")
    world.deploy(*["--private"] * (mode == "private"))
    with world.load() as await_answers:
        world.strike_each(world.bureaus + world.banks, await_answers, "kill")
        if mode == "plain":
            world.strike_each(world.banks + world.bureaus, await_answers, "stop")
        # With its primary and one replica gone, the bureau's last daemon answers.
        await_answers()
        world.bureaus[0].kill()
        await_answers()
        world.bureaus[1].kill()
        await_answers()


def test_a_frozen_daemon_is_passed_over(cluster):
    world = Replicated(cluster, replicas=(0, 1))
    world.deploy()
    with world.load() as await_answers:
        for victim in world.bureaus:
            with victim.frozen():
                await_answers()
    # It did not wait for the link to time out.
    assert "has been silent" not in world.bank.log.read_text()


def test_a_masked_sum_moves_to_a_replica(cluster):
    world = Replicated(cluster, replicas=(0, 1))
    [insurer] = daemons(cluster, "insurer", 0, ["listen"])
    start_parties(cluster, [insurer])
    for party in (world.bank, world.bureau):
        party.run("trust", insurer.card)
        insurer.run("trust", party.card)
    insurer.run("dataset", "add", "claims", world.tables["bureau"])
    insurer.run("grant", "bank", "claims")
    job = loan_job()
    job["parties"].append({"name": "insurer", "dataset": "claims", "bottom": [linear(8)]})
    world.job = world.train({**job, "merge": {"kind": "sum", "encryption": "masks"}})
    world.deploy()
    primary, replica = world.bureaus
    with world.load(retries_rows=True) as await_answers:
        with primary.frozen():
            await_answers()
            # For a moment neither answers.
            replica.kill()
        await_answers()
        # This time the replica has to be dialled again while a request waits for the primary.
        with primary.frozen():
            eventually(lambda: "is unreachable" in world.bank.log.read_text())
            cluster.start(replica)
            await_answers()
    assert "has been silent" not in world.bank.log.read_text()


def test_a_restarted_partner_is_not_warm_until_it_has_read_its_table(cluster):
    world = Replicated(cluster, replicas=(0, 1))
    world.deploy()
    replica = world.bureaus[1]
    replica.stop()
    # Under this lease, whoever else opens the table waits.
    with world.tables["bureau"].open() as table:
        fcntl.fcntl(table, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(table, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        cluster.start(replica)
        eventually(lambda: fcntl.fcntl(table, fcntl.F_GETLEASE) != fcntl.F_WRLCK)
        # Longer than a daemon waits for its leaders in any case.
        time.sleep(2.5)
        assert replica.json("health")["warming_up"]
        assert "warming up" in replica.run("health", "--warm", code=1).stderr
    await_ready(replica)


def test_each_of_a_leaders_daemons_keeps_its_private_table_until_it_has_the_next(cluster):
    world = Replicated(cluster, replicas=(1, 0))
    world.grant("--private-lookups=1000")
    world.deploy("--private")

    def keys():
        return set(sql(world.bureau, "SELECT id FROM lookup_keys"))

    old = keys()
    with world.banks[1].frozen():
        table = world.tables["bureau"]
        write_csv(cluster.folder / "new.csv", read_csv(table)[:-1]).replace(table)
        world.bank.run("deploy", world.job, "--as", ALIAS, "--private")
        assert len(keys() & old) == len(old) - 1 > 0
    eventually(lambda: not keys() & old)


def test_doctor_checks_each_address_and_a_leader_follows_a_new_card(cluster):
    world = Replicated(cluster, replicas=(0, 2))
    world.deploy()
    primary, kept, dropped = world.bureaus

    def findings(code):
        steps = world.bank.json("doctor", code=code)
        return [step["finding"] for step in steps if step["step"] == "replica"]

    assert findings(0) == ["ok", "ok"]
    dropped.kill()
    assert findings(1) == ["ok", "failed"]
    primary.configure(advertise=[primary.ports["listen"], kept.ports["listen"]])
    primary.reload()
    world.bank.run("trust", primary.card)
    assert findings(0) == ["ok"]
    primary.kill()
    await_status(world.bank, "ok")
    kept.kill()
    assert await_status(world.bank, "unavailable")["parties"] == ["bureau"]
    cluster.start(kept)
    eventually(lambda: row_of(world.bank, model=ALIAS)["status"] == "ok")
