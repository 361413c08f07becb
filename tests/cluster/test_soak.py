"""Random kills, freezes and cuts. `./run soak` sets SOAK_FAULTS, and SOAK_SEED repeats a run."""

import collections
import os
import random
import time

from tests.support.cluster import eventually
from tests.support.loans import loan_job, loan_tables

FAULTS = int(os.environ.get("SOAK_FAULTS", "10"))
# Each of the last two takes the 20 seconds of silence, so a short run has neither.
KINDS = (
    ["kill"] * 8
    + ["kill two", "stop", "stop"]
    + ["cut", "freeze"] * 4
    + ["long freeze", "drop"] * (FAULTS > 10)
)


def strike(cluster, draw, kind):
    party, other = draw.sample(cluster.parties, 2)
    relay = draw.choice(cluster.parties[1:]).relay
    if kind in ("cut", "drop"):
        getattr(relay, kind)()
        time.sleep(21 * (kind == "drop"))
    elif kind.endswith("freeze"):
        with party.frozen():
            time.sleep(22 if kind == "long freeze" else draw.uniform(0, 1))
    else:
        gone = [party, other] if kind == "kill two" else [party]
        for each in gone:
            each.stop() if kind == "stop" else each.kill()
        cluster.start(*gone)


def test_random_faults_never_change_the_weights(cluster):
    seed = int(os.environ.get("SOAK_SEED", "1"))
    draw = random.Random(seed)
    tables = loan_tables(cluster.folder)
    bank, _ = cluster.bank_and_bureau(tables, relayed=True, checkpoint="50ms")
    shop = cluster.partner("shop", relayed=True)
    bank.run("trust", shop.card)
    shop.run("trust", bank.card)
    shop.run("dataset", "add", "histories", tables["bureau"])
    shop.run("grant", "bank", "histories")
    # They take a second to start after each fault, so a short run has none.
    shop.configure(workers=2 * (FAULTS > 10))
    cluster.start(shop)
    job = loan_job(epochs=25, batch_size=2)
    job["parties"].append(job["parties"][1] | {"name": "shop"})

    def weights(job_id):
        eventually(lambda: state(job_id) in ("done", "failed"))
        bank.run("wait", job_id)
        for party in cluster.parties:
            party.await_state(job_id, "done")
        return [party.export(job_id).read_bytes() for party in cluster.parties]

    def state(job_id):
        status = bank.json("status", job_id)
        # Kills in quick succession look like a job that kills its daemon.
        if (status["state"], status.get("cause")) == ("paused", "repeated_crashes"):
            bank.run("resume", job_id, "--detach")
        return status["state"]

    unbroken = weights(bank.start_job(job))
    struck = collections.Counter()
    while struck.total() < FAULTS:
        job_id = bank.start_job(job)
        cluster.parties[2].await_state(job_id, "training")
        while struck.total() < FAULTS and state(job_id) not in ("done", "failed"):
            kind = draw.choice(KINDS)
            strike(cluster, draw, kind)
            struck[kind] += 1
            # Some faults hit a job that is still recovering from the last.
            if draw.random() < 0.7:
                eventually(lambda id=job_id: state(id) in ("training", "done", "failed"))
            time.sleep(draw.uniform(0, 0.3))
        assert weights(job_id) == unbroken, f"seed {seed}"
    print(f"{dict(struck)} over {len(bank.json('jobs')) - 1} jobs")
