"""Pipelines, lossy wires and selection, between daemons with a delay between them."""

import pytest

from tests.support.loans import linear, loan_job, loan_tables


@pytest.fixture(scope="module")
def pair(shared_cluster):
    tables = loan_tables(shared_cluster.folder)
    return shared_cluster.bank_and_bureau(tables, relayed=True, checkpoint="0s")


def dense_job(**train):
    job = loan_job(**train)
    for party in job["parties"]:
        party["bottom"] = [linear(64), {"layer": "ReLU"}]
    return job


def train(pair, job, delay):
    bank, bureau = pair
    bureau.relay.delay = delay
    result = bank.train(job)
    return bank.json("status", result.stdout.strip()), result.stderr


def test_a_job_that_waits_on_the_network_names_the_setting(cluster):
    # With a checkpoint after every step, those would do the waiting.
    bank, bureau = pair = cluster.bank_and_bureau(loan_tables(cluster.folder), relayed=True)
    job, said = train(pair, dense_job(epochs=3), 0.05)
    assert said.count("This job mostly waits on the network. Set train.pipeline: auto") == 1
    time = job["time"]
    assert list(time["parties"]) == ["bank", "bureau"]
    for party in time["parties"].values():
        assert party["compute"] > 0
        assert party["compute"] + party["waiting"] == pytest.approx(time["seconds"])
    assert time["seconds"] == pytest.approx(sum(epoch["seconds"] for epoch in job["epochs"]))
    assert "\n  bureau: " in bank.run("status", job["job"]).stdout
    assert list(bureau.json("status", job["job"])["time"]["parties"]) == ["bureau"]


def test_auto_records_a_depth_that_repeats_the_job(pair):
    chosen, said = train(pair, dense_job(epochs=2, pipeline="auto"), 0.05)
    depth = chosen["pipeline"]
    assert depth > 1
    assert f"auto chose pipeline: {depth}." in said
    assert pair[1].json("status", chosen["job"])["pipeline"] == depth
    given, _ = train(pair, dense_job(epochs=2, pipeline=depth), 0)
    for party in pair:
        assert party.export(chosen["job"]).read_bytes() == party.export(given["job"]).read_bytes()


def test_lossy_settings_send_less_and_learn_as_much(pair):
    def run(**settings):
        job, _ = train(pair, dense_job(**settings), 0)
        sent = sum(epoch["bytes_sent"] + epoch["bytes_received"] for epoch in job["epochs"])
        return sent, job["validation"]["auc"]

    exact_bytes, exact_auc = run()
    for settings, fewer in [
        ({"wire": "float16"}, 1.9),
        ({"wire": "bfloat16"}, 1.9),
        ({"wire": "int8"}, 3.5),
        ({"wire": "int4"}, 6.5),
        ({"selector_param": {"method": "relative"}}, 1.2),
    ]:
        sent, auc = run(**settings)
        assert exact_bytes / sent > fewer, settings
        assert auc == pytest.approx(exact_auc, abs=0.02), settings


def test_a_killed_pipeline_resumes_to_the_same_bits(shared_cluster, pair):
    bank, bureau = pair
    job = dense_job(epochs=40, pipeline="auto", wire="int4", selector_param={"beta": 2})
    bureau.relay.delay = 0.02
    job_id = bank.start_job(job)
    for count, party in ((2, bureau), (6, bank)):
        bank.await_checkpoint(job_id, count)
        party.kill()
        shared_cluster.start(party)
    # A link that has changed does not change the depth.
    bureau.relay.delay = 0
    resumed = bank.json("wait", job_id)
    assert any(note.startswith("Resumed") for note in resumed["notes"])
    job["train"]["pipeline"] = resumed["pipeline"]
    unbroken, _ = train(pair, job, 0)
    for party in pair:
        assert party.export(job_id).read_bytes() == party.export(unbroken["job"]).read_bytes()


def test_a_pipeline_too_deep_for_the_partner_is_refused(cluster):
    tables = loan_tables(cluster.folder)
    bank, _ = cluster.bank_and_bureau(tables, limits={"activations": 200_000})
    job = dense_job(pipeline=200, batch_size=1)
    job["parties"][1]["bottom"] = [linear(64), linear(64)]
    refusal = bank.train(job, code=2).stderr
    assert "train.pipeline: 200 batches in flight" in refusal
    assert "limits.activations" in refusal
