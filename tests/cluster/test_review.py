"""What an owner is told before it approves a job."""

import json

import pytest

from tests.support.cluster import eventually, write_job
from tests.support.frames import tapped_parties
from tests.support.loans import linear
from tests.support.people import automatic_job, people, write_people

PURPOSE = "To price\n  car loans."


@pytest.fixture(scope="module")
def pair(shared_cluster):
    tables = write_people(shared_cluster.folder, people())
    bank, bureau, tap = tapped_parties(shared_cluster)
    bank.run("dataset", "add", "loans", tables["bank"])
    bureau.run("dataset", "add", "histories", tables["bureau"])
    shared_cluster.start(bank, bureau)
    return bank, bureau, tap


def waiting(pair, *terms, bureau_block=None, **keys):
    bank, bureau, _ = pair
    bureau.run("grant", "bank", "histories", "--approval", *terms)
    job = bank.start_job(automatic_job(bureau=bureau_block, **{"train": {"epochs": 2}, **keys}))
    eventually(lambda: bank.json("status", job).get("needs_approval"), bank.log.read_text)
    return job


def test_it_says_who_asks_for_what_and_how_much_before_anything_is_sent(pair):
    bank, bureau, tap = pair
    tap.frames.clear()
    terms = ("--level=guarded", "--columns=Debt,Late", "--max-models=9", "--max-people=2000")
    job = waiting(pair, *terms, purpose=PURPOSE, train={"epochs": 2, "folds": 2})
    text, review = bureau.run("review", job).stdout, bureau.json("review", job)
    assert {frame.WhichOneof("body") for frame in tap.frames} == {
        "hello",
        "invitation",
        "admission",
    }
    for words in (
        "bank asks to train a model on your dataset histories",
        '"To price car loans."',
        "2 columns: Debt, Late",
        "bank gets 4 numbers",
        "The level is guarded",
        "3 more. The grant allows 9, of which 9 are left",
        "up to 1,500. The grant allows 2,000",
        f"approve {job}",
    ):
        assert words in text
    assert not any(jargon in text for jargon in ("Linear", "Adam", "{"))
    assert (review["waiting"], review["purpose"]) == (True, "To price car loans.")

    bureau.run("approve", job)
    bank.run("wait", job)
    [dataset] = bureau.json("review", job)["datasets"]
    assert dataset["models"]["used"] == review["datasets"][0]["models"]["new"]
    assert dataset["people"]["used"] == review["datasets"][0]["people"]["most_new"]
    for party in (bank, bureau):
        assert party.json("status", job)["purpose"] == "To price car loans."
    assert 'purpose: "To price car loans."' in bureau.run("audit", "--peer=bank").stdout
    assert "own job" in bank.run("review", job, code=1).stderr

    bank.run("predict", job, "-o", bank.folder.parent / "p.csv", code=1)
    assert "asks to use it on histories" in bureau.run("review", job).stdout
    bureau.run("reject", job)
    bureau.run("revoke", "bank", "histories")
    assert "no grant lets bank" in bureau.run("review", job, code=1).stderr


def test_the_estimate_tells_a_revealing_model_from_a_noisy_one(pair):
    bank, bureau, _ = pair

    def reviewed(*terms, **block):
        job = waiting(pair, "--max-models=0", *terms, bureau_block=block)
        review = bureau.json("review", job)
        return job, review, review["rebuilt"]

    job, review, wide = reviewed(bottom=[linear(16)])
    assert min(wide.values()) > 0.95
    assert set(wide) == {"Debt", "Late", "Shoe"}
    assert "gives no purpose" in json.dumps(review)
    assert "guarantees nothing" in json.dumps(review)
    bank.run("cancel", job)

    job, review, noisy = reviewed(bottom=[linear(16)], protect={"cut_noise": 8})
    assert max(noisy.values()) < 0.2
    bureau.run("approve", job)
    bank.run("wait", job)
    spent = bureau.json("status", job)["cut_privacy"]["bureau"]
    assert review["cut_privacy"]["epsilon"] == pytest.approx(spent["epsilon"])

    job, review, binned = reviewed("--level=sealed")
    assert review["level"] == "sealed"
    assert 0.5 < binned["Shoe"] < 1
    bank.run("cancel", job)


def test_a_rare_flag_of_a_large_table_is_shown_to_be_revealed_by_its_bin(cluster):
    table = people(30_000).assign(Late=lambda own: 1 * (own.id % 200 == 7))
    bank, bureau = cluster.bank_and_bureau(write_people(cluster.folder, table))
    job = waiting((bank, bureau, None), "--level=sealed")
    assert bureau.json("review", job)["rebuilt"]["Late"] > 0.99


@pytest.mark.parametrize("purpose", ["x" * 2001, "a\x1b[2Jb"], ids=["long", "escape"])
def test_a_purpose_that_is_unsafe_to_show_is_refused_by_both(pair, purpose):
    bank, bureau, tap = pair
    bureau.run("grant", "bank", "histories")
    assert "purpose: expected" in bank.train(automatic_job(purpose=purpose), code=2).stderr

    def edit(frame):
        if frame.invitation.HasField("train"):
            frame.invitation.train.purpose = purpose

    tap.edit = edit
    try:
        refused = bank.run("train", write_job(bank.folder.parent, automatic_job()), code=2)
    finally:
        tap.edit = None
    assert "bureau says: purpose: expected" in refused.stderr


def test_a_leader_cannot_swap_the_job_that_its_partner_is_reviewing(pair, shared_cluster):
    bank, bureau, tap = pair
    job = waiting(pair, "--max-models=0", bureau_block={"columns": ["Shoe"]})
    assert bureau.json("review", job)["columns"] == ["Shoe"]

    def edit(frame):
        if frame.invitation.HasField("train"):
            train = frame.invitation.train
            train.assignment = train.assignment.replace("Shoe", "Debt")

    bank.kill()
    tap.edit = edit
    try:
        shared_cluster.start(bank)
        assert "changed while it waited" in bank.run("wait", job, code=1).stderr
    finally:
        tap.edit = None
    bureau.run("approve", job, code=1)
