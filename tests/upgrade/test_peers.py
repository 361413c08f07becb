"""Parties that run different releases work together, as if none had upgraded."""

import pytest
import safetensors.torch

from tests.support.cluster import cleave, write_job
from tests.support.loans import endless_job, loan_job
from tests.support.workers import largest_difference, set_workers
from tests.upgrade import jobs
from tests.upgrade.builds import OLD
from tests.upgrade.federation import ALL_OLD, UPGRADES, running_copy
from tests.upgrade.results import kept, results

JOBS = {
    "early stopping": jobs.early_stopping(),
    "embeddings and a pipeline": jobs.pipeline(),
    "masks": jobs.masks(),
    "paillier": jobs.paillier(),
    "protections": jobs.protections(),
    "folds and a comparison": jobs.judging(),
    "half precision": jobs.half_precision(),
}


def train(parties, job):
    return results(parties, parties[0].train(job).stdout.strip())


def align(parties):
    bank = parties[0]
    overlap = bank.json("align", write_job(bank.folder.parent, jobs.masks()))["overlap"]
    # That depends on which tests have run.
    del overlap["reused"]
    return overlap


def diagnose(parties):
    return {(step["peer"], step["step"], step["finding"]) for step in parties[0].json("doctor")}


@pytest.fixture(scope="module")
def expected(original, tmp_path_factory):
    with running_copy(original, tmp_path_factory.mktemp("old"), ALL_OLD) as parties:
        found = {"overlap": align(parties), "diagnosis": diagnose(parties)}
        found |= {name: train(parties, job) for name, job in JOBS.items()}
        found["no workers"] = train(parties, jobs.sgd())
    assert len(found["early stopping"]["losses"]) < JOBS["early stopping"]["train"]["epochs"]
    assert b'"input.' in found["embeddings and a pipeline"]["weights of bureau"]
    return found


# It asks for `expected` so that those daemons have ended before these take their ports.
@pytest.fixture(scope="module", params=UPGRADES)
def parties(request, original, expected, tmp_path_factory):
    with running_copy(original, tmp_path_factory.mktemp("mixed"), UPGRADES[request.param]) as made:
        yield made


def test_they_find_the_same_overlap(parties, expected):
    assert kept(expected["overlap"], align(parties)) == expected["overlap"]


@pytest.mark.parametrize("name", JOBS)
def test_they_train_predict_and_score_the_same(parties, expected, name):
    assert kept(expected[name], train(parties, JOBS[name])) == expected[name]


def test_a_party_has_workers_without_its_peers_upgrading(parties, expected):
    upgraded = [party for party in parties if party.programs != OLD.programs]
    configs = [(party.folder / "party.yaml").read_text() for party in upgraded]
    try:
        for party in upgraded:
            set_workers(party, 2)
        job_id = parties[0].train(jobs.sgd()).stdout.strip()
        found = results(parties, job_id)
    finally:
        for party, text in zip(upgraded, configs, strict=True):
            (party.folder / "party.yaml").write_text(text)
            party.reload()
    for party in parties:
        key = f"weights of {party.folder.name}"
        ours, theirs = (safetensors.torch.load(own[key]) for own in (found, expected["no workers"]))
        assert largest_difference(ours, theirs) < 1e-4
    assert {len(party.json("status", job_id)["workers"]) for party in upgraded} == {2}


def test_a_count_names_the_partner_that_has_to_upgrade(parties):
    bank, bureau, _ = parties
    if bank.programs == OLD.programs:
        pytest.skip("it has no --count-only")
    command = ["align", "--count-only", write_job(bank.folder.parent, loan_job())]
    if bureau.programs == OLD.programs:
        assert "overlap-counts, which bureau lacks" in bank.run(*command, code=1).stderr
    else:
        assert bank.json(*command)["partners"][0]["shared"] == 260


def test_a_private_alias_is_refused_for_an_older_partner(parties):
    bank, bureau, _ = parties
    if bureau.programs != OLD.programs:
        pytest.skip("it has private lookups")
    job_id = bank.train(loan_job(epochs=1)).stdout.strip()
    refusal = bank.run("deploy", job_id, "--as", "hidden", "--private", code=1).stderr
    assert "private-lookups, which bureau lacks" in refusal


def test_doctor_passes_every_step_that_it_passed(parties, expected):
    assert expected["diagnosis"] - diagnose(parties) == set()


def test_doctor_shows_what_an_older_peer_lacks(parties):
    bank, bureau, _ = parties
    steps = [s for s in bank.json("doctor") if (s["peer"], s["step"]) == ("bureau", "features")]
    if bank.programs == OLD.programs:
        assert not steps
    elif bureau.programs == OLD.programs:
        assert {step["finding"] for step in steps} == {"warning"}
        assert "it lacks failure-causes" in str(steps)
    else:
        assert [step["finding"] for step in steps] == ["ok"]


def test_an_automatic_job_names_the_partner_that_has_to_upgrade(parties):
    bank, bureau, _ = parties
    job = jobs.early_stopping()
    del job["top"]
    if bank.programs == OLD.programs:
        assert "top" in bank.train(job, code=2).stderr
    elif bureau.programs == OLD.programs:
        assert "automatic-models, which bureau lacks" in bank.train(job, code=1).stderr
    else:
        assert "Done" in bank.train(job).stderr


@pytest.mark.parametrize("who", [0, 1], ids=["leader", "partner"])
def test_either_side_cancels_the_job_for_both(parties, who):
    bank, bureau, _ = parties
    job_id = bank.start_job(endless_job())
    bureau.await_state(job_id, "training")
    parties[who].run("cancel", job_id)
    for party in (bank, bureau):
        party.await_state(job_id, "cancelled")


def test_an_older_leader_is_told_to_upgrade_for_a_table_of_events(parties, tmp_path):
    bank, bureau, _ = parties
    if bureau.programs == OLD.programs or bank.programs != OLD.programs:
        pytest.skip("only a newer partner has events")
    (tmp_path / "events.csv").write_text("id,at\n1,2031-01-31\n")
    bureau.run("dataset", "add", "events", tmp_path / "events.csv", "--events=at")
    bureau.run("grant", "bank", "events")
    job = loan_job(epochs=1)
    job["parties"][1]["dataset"] = "events"
    assert "the feature events. Upgrade Cleave at bank" in bank.train(job, code=1).stderr
    bureau.run("revoke", "bank", "events")


def test_an_older_leader_is_held_to_a_guarded_grant_and_told_to_upgrade_for_a_sealed_one(parties):
    bank, bureau, _ = parties
    if bureau.programs == OLD.programs:
        pytest.skip("its grants have no levels")
    job = loan_job(epochs=1)
    try:
        bureau.run("grant", "bank", "histories", "--level=guarded")
        assert "the grant is guarded" in bank.train(job, code=1).stderr
        job["parties"][1]["bottom"] = []
        assert (
            bureau.json("status", bank.train(job).stdout.strip())["levels"]["bureau"] == "guarded"
        )
        bureau.run("grant", "bank", "histories", "--level=sealed")
        if bank.programs == OLD.programs:
            assert "Upgrade Cleave at bank" in bank.train(job, code=1).stderr
    finally:
        bureau.run("grant", "bank", "histories")
    refusal = cleave("-C", bureau.folder, "grants", programs=OLD.programs, code=1).stderr
    assert "has format 2" in refusal
