"""A replica follows its primary, shares its quotas, and stops once it is out of date."""

import json
import shutil

import pytest

from cleave import Party
from tests.support.cluster import cleave, eventually
from tests.support.database import sql
from tests.support.loans import loan_job
from tests.support.replicas import (
    ALIAS,
    GRANT,
    Replicated,
    await_ready,
    await_status,
    daemons,
    over_http,
    row_of,
    start_parties,
)
from tests.support.served import IDS


def only_through(world, daemon):
    """Restarts the bank with a card that has only that one of the bureau's daemons."""
    card = world.cluster.folder / "one.yaml"
    certificate = (world.bureau.folder / "certificate.pem").read_text()
    address = daemon.ports["listen"]
    card.write_text(json.dumps({"name": "bureau", "address": address, "certificate": certificate}))
    world.bank.stop()
    world.bank.run("trust", card, "--replace")
    world.cluster.start(world.bank)


def failed_start(daemon):
    daemon.start()
    process, daemon.daemon = daemon.daemon, None
    assert process.wait(60) != 0
    return daemon.log.read_text()


def test_a_leaders_replica_follows_aliases_applications_erasures_and_deletions(cluster):
    world = Replicated(cluster, replicas=(1, 0))
    bank, replica = world.banks
    world.deploy()
    second = world.train(loan_job(seed=2))

    def await_model(job):
        eventually(lambda: replica.json("score", ALIAS, IDS[0])["job"] == job)
        assert row_of(replica)["score"] == pytest.approx(world.batches[job][IDS[0]], abs=1e-6)

    bank.run("deploy", second, "--as", ALIAS)
    await_model(second)
    bank.run("deploy", "--back", "--as", ALIAS)
    await_model(world.job)
    # It was away for this one, and knows of it before it answers.
    replica.stop()
    bank.run("deploy", second, "--as", ALIAS)
    cluster.start(replica)
    assert replica.json("score", ALIAS, IDS[0])["job"] == second

    token, body = bank.run("application", "app", "--token").stdout.strip(), {"model": ALIAS}
    eventually(lambda: over_http(replica, "/v1/score", body | {"ids": IDS}, token)[0] == 200)
    bank.run("application", "app", "--remove")
    eventually(lambda: over_http(replica, "/v1/score", body | {"ids": IDS}, token)[0] == 401)
    bank.run("forget", "loans", IDS[1])
    await_status(replica, "unmatched", IDS[1])

    assert row_of(replica, model=world.job)["status"] == "ok"
    bank.run("delete", world.job)
    eventually(lambda: row_of(replica, model=world.job) == {})
    assert len(list((replica.folder / "blobs").iterdir())) == 1
    bank.run("deploy", "--remove", "--as", ALIAS)
    eventually(lambda: row_of(replica) == {})


def test_a_partners_replica_follows_grants_protections_and_certificates(cluster):
    world = Replicated(cluster, replicas=(0, 1))
    bank, (bureau, replica) = world.bank, world.bureaus
    world.deploy()
    only_through(world, replica)
    await_status(bank, "ok")
    for take, give_back in [
        (("revoke", "bank", "histories"), GRANT),
        ((*GRANT, "--uses=train"), GRANT),
    ]:
        bureau.run(*take)
        assert "grant" in await_status(bank, "unavailable")["reason"]
        bureau.run(*give_back)
        await_status(bank, "ok")
    bureau.run("forget", "histories", IDS[1])
    await_status(bank, "unmatched", IDS[1])

    bureau.run("certificate")
    bureau.reload()
    eventually(lambda: "reloaded" in replica.log.read_text())
    only_through(world, replica)
    await_status(bank, "ok")
    assert "only scores" in bank.train(loan_job(), code=1).stderr

    bureau.configure(protect={"level": "sealed"})
    bureau.reload()
    assert "sealed" in await_status(bank, "unavailable")["reason"]


def test_a_replica_answers_for_max_lag_without_its_primary_even_after_a_restart(cluster):
    world = Replicated(cluster, replicas=(1, 1))
    world.deploy()
    leader, partner = world.banks[1], world.bureaus[1]
    token = world.bank.run("application", "app", "--token").stdout.strip()
    body = {"model": ALIAS, "ids": IDS[:1]}
    eventually(lambda: over_http(leader, "/v1/score", body, token)[0] == 200)
    for daemon in (world.bank, world.bureau, leader, partner):
        daemon.kill()
    cluster.start(leader, partner)
    await_status(leader, "ok")
    assert "unreachable" in leader.json("health")["replica"]["failure"]

    def shorten_lag(primary, replica):
        config = primary.folder / "party.yaml"
        config.write_text(config.read_text().replace('"1h"}', '"2s"}'))
        cluster.start(primary)
        eventually(lambda: replica.run("health", code=None).stdout.count("for 2 s without"))
        primary.kill()

    shorten_lag(world.bureau, partner)
    await_status(leader, "unavailable")
    assert "without its primary for too long" in partner.log.read_text()
    cluster.start(world.bureau)
    shorten_lag(world.bank, leader)
    eventually(lambda: over_http(leader, "/readyz")[0] == 503)
    assert over_http(leader, "/v1/score", body, token)[0] == 503
    leader.run("health", code=1)
    cluster.start(world.bank)
    await_ready(leader)
    await_status(leader, "ok")


@pytest.mark.parametrize("quota", ["--max-people", "--private-lookups"])
def test_the_daemons_together_never_pass_a_quota(cluster, quota):
    world = Replicated(cluster, replicas=(0, 2))
    bureau = world.bureau
    world.grant(f"{quota}=90")
    private = quota == "--private-lookups"
    world.bank.run("deploy", world.job, "--as", ALIAS, *["--private"] * private)
    scored, unasked = [], list(IDS)

    with Party(world.bank.folder) as owner:

        def ask(count):
            """Returns how many of the next people got a score."""
            people = [unasked.pop() for _ in range(count)]
            frame = owner.score(ALIAS, people)
            unasked.extend(frame["id"][frame["status"] != "ok"])
            scored.extend(frame["id"][frame["status"] == "ok"])
            return sum(frame["status"] == "ok")

        # Each replica, cut off from the others, gives all that it can.
        assert ask(1)
        for replica in world.bureaus[1:]:
            eventually(lambda r=replica: sql(r, "SELECT * FROM allowances WHERE ceiling > 20"))
        bureau.kill()
        for replica in world.bureaus[1:]:
            only_through(world, replica)
            eventually(lambda: ask(5))
            while ask(5):
                pass
            replica.kill()
        cluster.start(bureau)
        only_through(world, bureau)
        eventually(lambda: ask(5))
        while ask(5):
            pass
        assert 60 < len(scored) <= 90

        cluster.start(*world.bureaus[1:])
        world.bank.run("trust", bureau.card)
        # A crash can waste a lookup that was reserved.
        eventually(lambda: ask(1) == 0 and len(scored) >= (87 if private else 90))
        assert sum(ask(5) for _ in range(6)) + len(scored) <= 90
    if not private:
        eventually(lambda: bureau.json("grants")[0]["released"]["people"] == 90)


def test_what_replicas_answer_is_in_the_primarys_usage_and_audit_log(cluster):
    world = Replicated(cluster, replicas=(0, 2))
    world.bank.run("deploy", world.job, "--as", ALIAS)
    for daemon, people in zip(world.bureaus, (IDS[:30], IDS[20:50], IDS[40:70]), strict=True):
        only_through(world, daemon)
        # An id that the bureau lacks is not counted.
        await_status(world.bank, "unmatched", "00001")
        if daemon is world.bureaus[2]:
            world.bureau.stop()
        rows = world.bank.json("score", ALIAS, *people)["rows"]
        assert {row["status"] for row in rows} == {"ok"}
    world.bank.stop()
    world.bureaus[2].stop()
    cluster.start(world.bureau, world.bureaus[2])

    def totals():
        days = world.bureau.json("usage")["days"]
        calls = [entry for entry in world.bureau.json("audit") if entry["action"] == "score"]
        return [sum(day[key] for day in days) for key in ("scored", "scored_distinct")] + [
            sum(entry["rows"] for entry in calls if "at the replica" in entry["detail"])
        ]

    eventually(lambda: totals() == [90, 70, 60], totals)
    world.bureau.run("audit", "--verify")


def test_a_restored_replica_still_reports_and_a_copy_of_a_running_one_is_refused(cluster):
    world = Replicated(cluster, replicas=(0, 1))
    world.deploy()
    replica = world.bureaus[1]
    only_through(world, replica)
    replica.stop()
    copy = cluster.adopt(shutil.copytree(replica.folder, cluster.folder / "copy"))
    before = sum(day["scored"] for day in world.bureau.json("usage")["days"])
    for count, daemon in enumerate((replica, copy), 1):
        cluster.start(daemon)
        await_status(world.bank, "ok")
        daemon.stop()
        assert sum(day["scored"] for day in world.bureau.json("usage")["days"]) == before + count

    copy.configure(listen=cluster.reserve_address())
    cluster.start(replica, copy)
    eventually(lambda: any("runs on a copy" in each.log.read_text() for each in (replica, copy)))
    eventually(
        lambda: {each.run("health", code=None).returncode for each in (replica, copy)} == {0, 1}
    )


def test_a_models_first_use_is_approved_at_the_primary(cluster):
    world = Replicated(cluster, replicas=(0, 1))
    world.grant("--level=guarded")
    job = loan_job()
    job["parties"][1]["bottom"] = "auto"
    world.job = world.train(job)
    world.grant("--amend", "--approval")
    assert "needs approval" in world.bank.run("deploy", world.job, "--as", ALIAS, code=1).stderr
    world.bureau.run("approve", world.job)
    eventually(
        lambda: world.bureaus[1].json("status", world.job).get("uses") == {"histories": "approved"}
    )
    world.bureau.kill()
    world.deploy()


def test_a_replica_only_scores_and_a_wrong_set_up_is_explained(cluster):
    primary, replica, other = daemons(cluster, "bank", 2, [])
    assert "Copy the primary's replication.key" in failed_start(replica)
    cluster.start(primary)
    (replica.folder / "replication.key").write_text("short")
    assert "at least 32" in failed_start(replica)
    (replica.folder / "replication.key").write_text("x" * 32)
    assert "another replication key" in failed_start(replica)
    assert not (replica.folder / "key.pem").exists()
    primary.stop()
    start_parties(cluster, [primary, replica, other])
    listed = [(each["name"], each["state"]) for each in primary.json("replicas")]
    assert listed == [("bank-1", "following"), ("bank-2", "following")]
    assert (replica.folder / "key.pem").stat().st_mode & 0o077 == 0

    stranger = cluster.init("bureau")
    for command in [("trust", stranger.card), ("certificate",), ("delete", "job-1"), ("replicas",)]:
        assert "this is a replica" in replica.run(*command, code=1).stderr
    assert "this is a replica" in replica.train(loan_job(), code=1).stderr

    # A copied folder is no replica, and a replica is no primary.
    copy = cluster.adopt(cluster.folder / "copy")
    cleave("init", copy.folder, "--name", "bank")
    shutil.copy(replica.folder / "party.yaml", copy.folder)
    assert "holds a party of its own" in failed_start(copy)
    other.stop()
    (other.folder / "party.yaml").write_text("name: bank\n")
    assert "is a replica's" in failed_start(other)

    primary.run("replicas", "--remove", "bank-1")
    eventually(lambda: "has removed this replica" in replica.run("health", code=None).stderr)
    replica.stop()
    assert "has removed this replica" in failed_start(replica)
