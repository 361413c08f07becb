"""Folders that the release wrote keep their records and models, and their paused jobs resume."""

from dataclasses import dataclass

import pytest

from tests.support.cluster import eventually
from tests.support.loans import loan_job
from tests.upgrade import jobs
from tests.upgrade.builds import OLD
from tests.upgrade.federation import ALL_OLD, IDS, UPGRADES, running_copy
from tests.upgrade.results import kept, results

FINISHED = {"embeddings": jobs.pipeline(), "paillier": jobs.paillier(), "noise": jobs.noise(2)}
PAUSED = {
    "embeddings and a pipeline": jobs.pipeline(epochs=40),
    "early stopping": jobs.early_stopping(),
    "masks": jobs.masks(epochs=20),
    "paillier": jobs.paillier(epochs=8),
    "noise": jobs.noise(epochs=20),
    "a comparison": jobs.with_shop(loan_job(epochs=20, compare=True)),
}
# Over a link this long, none of those can end before it is paused.
DELAY = 0.05


@dataclass
class Written:
    # Job ids, by the names above.
    finished: dict
    paused: dict
    # The first epoch of each paused job, with the time that it took.
    first_epochs: dict


def pause(bank, relay, job):
    """Cuts the link of a job that has a checkpoint past its first epoch. Returns its status."""

    def past_first_epoch():
        status = bank.json("status", job_id)
        step = status.get("checkpoints", {}).get("step", 0)
        return status["epochs"] and step > status["epochs"][0]["steps"]

    relay.delay = DELAY
    job_id = bank.start_job(job)
    eventually(past_first_epoch)
    relay.cut()
    bank.await_state(job_id, "paused")
    relay.delay = 0
    return bank.json("status", job_id)


@pytest.fixture(scope="module")
def written(original):
    bank, bureau, _ = original.parties
    bank.configure(checkpoint="0s", retry="0s")
    original.start(*original.parties)
    finished = {name: bank.train(job).stdout.strip() for name, job in FINISHED.items()}
    bank.run("deploy", finished["embeddings"], "--as", "credit", "--threshold", 0.3)
    bank.run("application", "website", "--out", original.folder / "keys")
    paused = {name: pause(bank, bureau.relay, job) for name, job in PAUSED.items()}
    for party in original.parties:
        party.stop()
    bank.configure(checkpoint="30s", retry="1h")
    return Written(
        finished,
        {name: status["job"] for name, status in paused.items()},
        {name: status["epochs"][0] for name, status in paused.items()},
    )


def records(parties, written):
    bank, bureau, _ = parties
    # Later entries depend on which tests have run.
    audit = bureau.json("audit")[:6]
    return {
        "jobs": [job for job in bank.json("jobs") if job["job"] in written.finished.values()],
        "grants": bureau.json("grants"),
        "audit": audit,
        "applications": bank.json("application"),
        "aliases": bank.json("deploy"),
        "scores by alias": bank.run("score", "credit", *IDS, "--timeout", 100).stdout,
    }


def warm_start(parties, written):
    job = FINISHED["embeddings"]
    status = parties[0].train(job, "--from", written.finished["embeddings"])
    return results(parties, status.stdout.strip())


@pytest.fixture(scope="module")
def expected(original, written, tmp_path_factory):
    with running_copy(original, tmp_path_factory.mktemp("old"), ALL_OLD) as parties:
        found = {"records": records(parties, written), "warm start": warm_start(parties, written)}
        for job_id in written.paused.values():
            parties[0].run("resume", job_id)
        for job_id in [*written.finished.values(), *written.paused.values()]:
            found[job_id] = results(parties, job_id)
    return found


# It asks for `expected` so that those daemons have ended before these take their ports.
@pytest.fixture(scope="module", params=UPGRADES)
def parties(request, original, expected, tmp_path_factory):
    with running_copy(original, tmp_path_factory.mktemp("mixed"), UPGRADES[request.param]) as made:
        yield made


def test_the_records_are_the_same(parties, written, expected):
    assert kept(expected["records"], records(parties, written)) == expected["records"]


@pytest.mark.parametrize("name", FINISHED)
def test_a_saved_model_exports_and_scores_the_same(parties, written, expected, name):
    job_id = written.finished[name]
    assert kept(expected[job_id], results(parties, job_id)) == expected[job_id]


def test_a_warm_start_from_a_saved_model_is_the_same(parties, written, expected):
    assert kept(expected["warm start"], warm_start(parties, written)) == expected["warm start"]


def test_a_saved_model_gives_reasons_once_it_is_copied(parties, written):
    bank, earlier = parties[0], written.finished["embeddings"]
    if bank.programs == OLD.programs:
        pytest.skip("The release gives no reasons.")
    assert "`epochs: 0`" in bank.run("score", earlier, IDS[10], "--reasons=1", code=2).stderr
    copy = bank.train(jobs.pipeline(epochs=0), "--from", earlier).stdout.strip()
    [row] = bank.json("score", copy, IDS[10], "--reasons=2")["rows"]
    assert {row["reason_1"], row["reason_2"]} == {"Age", "bureau"}
    assert row["score"] == bank.json("score", earlier, IDS[10])["rows"][0]["score"]
    bank.run("predict", copy, "--reasons=2", "-o", bank.folder.parent / "reasons.csv")


@pytest.mark.parametrize("name", PAUSED)
def test_a_paused_job_resumes_to_the_same_bits(parties, written, expected, name):
    job_id = written.paused[name]
    resumed = parties[0].json("resume", job_id)
    # A job that began again would end with the same bits too, but would time its first epoch anew.
    assert resumed["epochs"][0]["seconds"] == written.first_epochs[name]["seconds"]
    assert resumed["overlap"]["reused"]
    assert kept(expected[job_id], results(parties, job_id)) == expected[job_id]
