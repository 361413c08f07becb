"""Training that starts from an earlier job, or from registered weights."""

import json

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import nn

from tests.support.cluster import cleave, read_csv, simulate, write_job
from tests.support.loans import linear, loan_job, loan_tables, write_csv


@pytest.fixture(scope="module")
def pair(shared_cluster):
    return shared_cluster.bank_and_bureau(loan_tables(shared_cluster.folder))


def train(bank, job, *args):
    return bank.train(job, *args).stdout.strip()


def plain_job(epochs, **changes):
    """Without draws, so that two short jobs can equal a long one."""
    job = loan_job(epochs=epochs, shuffle=False) | {
        "top": [linear(1)],
        "merge": {"kind": "interactive", "out_dim": 4, "lr": 0.1},
    }
    job["optimizer"] |= {"schedule": {"scheduler": "StepLR", "step_size": 3}}
    for party in job["parties"]:
        del party["bottom"][-1]
    return job | changes


def preprocessing(path):
    with safe_open(path, "pt") as file:
        return json.loads(file.metadata()["cleave.facts"])["preprocessing"]


def test_going_on_from_a_job_equals_one_longer_job(pair):
    bank, _ = pair
    first = train(bank, plain_job(2))
    second, whole = train(bank, plain_job(2), "--from", first), train(bank, plain_job(4))
    for party in pair:
        torch.testing.assert_close(
            load_file(party.export(second)), load_file(party.export(whole)), atol=0, rtol=0
        )
        assert party.json("status", second)["from"] == first

    afresh = train(bank, plain_job(0, optimizer={"optimizer": "SGD"}), "--from", first)
    for party in pair:
        torch.testing.assert_close(load_file(party.export(afresh)), load_file(party.export(first)))
        assert "optimizer starts afresh" in party.json("status", afresh)["notes"][-1]
        assert "optimizer starts afresh" in party.log.read_text()


def test_going_on_keeps_the_preprocessing_and_each_ids_side(pair):
    bank, bureau = pair
    folder = bank.folder.parent
    first = train(bank, loan_job(epochs=0))
    rows = read_csv(folder / "bank.csv")
    for name, kept in {
        "fewer": rows[100:],
        "more": rows + [{**rows[0], "id": f"{i:05}"} for i in range(300, 350)],
    }.items():
        bank.run(
            "dataset",
            "add",
            name,
            write_csv(folder / f"{name}.csv", [{**row, "New": 1} for row in kept]),
        )

    def go_on(earlier, dataset, **settings):
        job = loan_job(seed=99, epochs=0, **settings)
        job["parties"][0]["dataset"] = dataset
        return bank.json("status", train(bank, job, "--from", earlier))

    # Without a step, only the very same validation rows give the same metrics.
    fewer = go_on(first, "fewer", validation=0.5)
    again = go_on(fewer["job"], "loans", validation=0.5)
    assert again["validation"] == bank.json("status", first)["validation"]
    assert "New" in fewer["notes"][0]
    for party in (bank, bureau):
        assert preprocessing(party.export(fewer["job"])) == preprocessing(party.export(first))
    assert go_on(first, "more", validation=0.5)["rows"]["validation"] == 52 + 25


def changed(path, value):
    job = inner = loan_job()
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = value
    return job


def test_a_job_that_does_not_fit_the_earlier_one_is_refused(pair):
    bank, bureau = pair
    first = train(bank, loan_job(epochs=0))
    for job, message in [
        (
            changed(["parties", 1, "bottom", 0], linear(9)),
            "parties[1].bottom: it cannot warm-start from",
        ),
        (changed(["parties", 1, "exclude"], ["Job"]), 'need the column "Job"'),
        (changed(["parties", 0, "preprocess"], "none"), "preprocess or shape"),
        (changed(["parties", 0, "positive"], "good"), 'had the positive class "bad"'),
        (changed(["parties"], loan_job()["parties"][::-1]), "had bank, bureau, in that order"),
        (changed(["merge"], {"kind": "sum"}), "had the merge concat"),
    ]:
        assert message in bank.train(job, "--from", first, code=2).stderr
    assert "There is no job" in bank.train(loan_job(), "--from", "job-0", code=2).stderr
    assert "run the job at bank" in bureau.train(loan_job(), "--from", first, code=2).stderr


def test_a_party_starts_from_weights_that_python_saved_once_its_owner_allows(pair, tmp_path):
    bank, bureau = pair
    weights = nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8)).double().state_dict()
    save_file(weights, tmp_path / "pretrained.safetensors")
    bureau.run("weights", "add", "pretrained", tmp_path / "pretrained.safetensors")
    job = loan_job(epochs=1)
    job["parties"][1] |= {"weights": "pretrained"}
    job["parties"][1]["bottom"][0]["trainable"] = False
    assert "grant bank histories --weights=pretrained" in bank.train(job, code=1).stderr
    bureau.run("grant", "bank", "histories", "--weights", "pretrained")
    got = load_file(bureau.export(train(bank, job)))
    assert got["bottom.0.weight"].equal(weights["0.weight"].float())
    assert not got["bottom.1.weight"].equal(weights["1.weight"].float())

    tables = {party: bank.folder.parent / f"{party}.csv" for party in ("bank", "bureau")}
    assert "Add --weights bureau=FILE" in simulate(tmp_path, job, tables, code=2).stderr
    simulate(tmp_path, job, tables, f"--weights=bureau={tmp_path / 'pretrained.safetensors'}")
    assert load_file(tmp_path / "out/weights/bureau.safetensors")["bottom.0.bias"].equal(
        got["bottom.0.bias"]
    )

    job["parties"][1]["bottom"][0] = linear(9)
    assert (
        '"0.bias" is float64 [8], but the model needs float32 [9]' in bank.train(job, code=2).stderr
    )
    assert "do not fit" in bank.run("check", write_job(tmp_path, job), code=2).stderr
    save_file({"top.0.bias": weights["0.bias"]}, tmp_path / "top.safetensors")
    bureau.run("weights", "add", "pretrained", tmp_path / "top.safetensors", "--replace")
    assert "none of the file's tensors" in bank.train(job, code=2).stderr
    torch.save(weights, tmp_path / "pickle.pt")
    assert "pickle" in bureau.run("weights", "add", "other", tmp_path / "pickle.pt", code=2).stderr


def test_an_export_can_be_registered_and_brings_its_preprocessing(pair):
    bank, _ = pair
    export = bank.export(train(bank, loan_job(epochs=1)))
    bank.run("weights", "add", "exported", export)
    job = loan_job(seed=2, epochs=0)
    job["parties"][0]["weights"] = "exported"
    again = bank.export(train(bank, job))
    torch.testing.assert_close(load_file(again), load_file(export))
    assert preprocessing(again) == preprocessing(export)
    job["parties"][0]["positive"] = "good"
    assert 'had the positive class "bad"' in bank.train(job, code=2).stderr
    job["parties"][0]["positive"], job["top"] = "bad", [linear(1)]
    assert (
        "top: the registered weights do not fit"
        in bank.run("check", write_job(bank.folder.parent, job), code=2).stderr
    )
    other = bank.export(train(bank, loan_job(epochs=0)))
    assert (
        "--replace" in cleave("-C", bank.folder, "weights", "add", "exported", other, code=2).stderr
    )
