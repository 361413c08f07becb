"""The automatic model, on real daemons."""

import copy
import json

import numpy as np
import pandas as pd
import pytest
import torch

from tests.support.cluster import cleave, simulate, write_job
from tests.support.loans import linear
from tests.support.people import automatic_job, cuts_of, exported, inputs_of, people, write_people
from tests.support.recovery import weights

PEOPLE = people()


@pytest.fixture(scope="module")
def pair(shared_cluster):
    tables = write_people(shared_cluster.folder, PEOPLE)
    return shared_cluster.bank_and_bureau(tables, relayed=True, checkpoint="0s")


@pytest.fixture(scope="module")
def quick(shared_cluster, tmp_path_factory):
    """Daemons that do not checkpoint at every step."""
    with type(shared_cluster)(tmp_path_factory.mktemp("quick")) as made:
        yield made.bank_and_bureau(write_people(made.folder, PEOPLE))


def train(bank, job, *args):
    return bank.json("train", write_job(bank.folder.parent, job), *args)


def predictions(bank, job_id):
    bank.run("predict", job_id, "-o", bank.folder.parent / "scores.csv")
    return pd.read_csv(bank.folder.parent / "scores.csv")


def test_a_job_without_networks_learns_stops_and_exports_to_pytorch(quick):
    bank, bureau = quick
    found = train(bank, automatic_job())
    assert found["validation"]["auc"] > 0.83
    assert len(found["epochs"]) < 100
    assert found["warnings"] == []
    assert found["features"] == ["Age", "Home", "Noise"]
    assert any('"Account" is left out' in note for note in found["notes"])

    parts = [exported(party, found["job"]) for party in quick]
    with torch.no_grad():
        want = parts[0]["top"](torch.cat([cuts_of(part, PEOPLE) for part in parts], 1)).sigmoid()
    assert predictions(bank, found["job"]).score.to_numpy() == pytest.approx(want[:, 0], abs=1e-5)
    assert bank.json("score", found["job"], 17)["rows"][0]["score"] == pytest.approx(
        want[17, 0], abs=1e-5
    )

    again = train(bank, automatic_job(train={"epochs": 0}), "--from", found["job"])
    assert again["validation"] == pytest.approx(found["validation"])
    assert "Debt" in bureau.json("status", again["job"])["features"]


def test_shrinkage_and_averaging_give_pytorchs_weights(quick):
    settings = {"validation": 0, "shuffle": False, "batch_size": 500, "average": True}
    # At the kink of a ReLU, rounding could send the two runs different ways.
    smooth = [linear(64), {"layer": "Tanh"}]
    block = {"preprocess": "quantile", "bottom": [*smooth, linear(4)]}
    optimizer = {"optimizer": "AdamW", "lr": 0.01, "eps": 1e-4, "shrinkage": 0.3}
    first, last = (
        [exported(party, job["job"]) for party in quick]
        for job in (
            train(
                quick[0],
                automatic_job(
                    block,
                    block,
                    top=[*smooth, linear(1)],
                    train=settings | {"epochs": epochs},
                    optimizer=optimizer,
                ),
            )
            for epochs in (0, 4)
        )
    )
    table = PEOPLE.sort_values("id", key=lambda ids: ids.astype(str))
    inputs = [inputs_of(part, table) for part in first]
    labels = torch.tensor(table.y.to_numpy()).float()
    model = torch.nn.ModuleList(first)
    average = copy.deepcopy(model)
    adam = torch.optim.AdamW(model.parameters(), 0.01, eps=1e-4)
    for step, rows in enumerate(torch.arange(1500).repeat(4).split(500), 1):
        cuts = [part["bottom"](x[rows]) for part, x in zip(first, inputs, strict=True)]
        output = first[0]["top"](torch.cat(cuts, 1))[:, 0]
        adam.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(output, labels[rows]).backward()
        adam.step()
        with torch.no_grad():
            for matrix in (part["bottom"][0].weight for part in first):
                matrix.copy_(torch.nn.functional.softshrink(matrix, 0.003))
            for mean, value in zip(average.parameters(), model.parameters(), strict=True):
                mean.lerp_(value, max(1 / 6, 9 / (step + 8)))
    torch.testing.assert_close(
        torch.nn.ModuleList(last).state_dict(), average.state_dict(), atol=1e-4, rtol=0
    )


@pytest.mark.parametrize(
    "job",
    [
        automatic_job(train={"pipeline": 4, "wire": "int8"}),
        automatic_job(train={"precision": "bfloat16", "epochs": 8}),
        automatic_job(train={"precision": "float64", "epochs": 8}),
        automatic_job(
            {"protect": {"gradient_noise": 2}}, {"protect": {"cut_clip": 3, "cut_noise": 0.05}}
        ),
        automatic_job(merge={"kind": "sum"}, train={"party_dropout": 0.1}),
        automatic_job(merge={"kind": "interactive", "out_dim": 16, "lr": 0.1}),
        automatic_job({"bottom": "none"}),
        automatic_job(
            {"bottom": "auto"}, {"bottom": [linear(4)], "preprocess": "quantile"}, top=[linear(1)]
        ),
        automatic_job({"types": {"Age": "text"}}),
    ],
    ids=lambda job: json.dumps(job)[60:],
)
def test_it_works_with_the_options_of_a_written_model(quick, job):
    found = train(quick[0], job)
    assert found["validation"]["auc"] > 0.75
    assert quick[0].json("score", found["job"], 3, "--reasons=1")["rows"][0]["reason_1"]


@pytest.mark.parametrize("pipeline", [1, 3])
def test_it_resumes_to_the_same_bits(pair, pipeline):
    bank, bureau = pair
    job = automatic_job(train={"epochs": 4, "batch_size": 150, "pipeline": pipeline})
    bureau.relay.delay = 0.1
    job_id = bank.start_job(job)
    bank.await_checkpoint(job_id, 10 if pipeline == 1 else 2)
    bureau.kill()
    bureau.relay.delay = 0
    bureau.start()
    assert any(note.startswith("Resumed") for note in bank.json("wait", job_id)["notes"])
    unbroken = bank.start_job(job)
    assert weights(pair, job_id) == weights(pair, unbroken)
    for party in pair:
        assert (
            party.json("explain", job_id)["columns"] == party.json("explain", unbroken)["columns"]
        )


def test_check_shows_what_was_chosen(quick):
    file = write_job(quick[0].folder.parent, automatic_job({"label": "Home"}, task="multiclass"))
    found = quick[0].json("check", file)
    assert found["networks"][-1]["layers"][-1]["output"] == "[N, 3]"
    assert found["automatic"]["parties"][1]["preprocess"] == "quantile"
    assert "AdamW" in cleave("check", file).stdout
    cleave("graph", file, "-o", file.with_suffix(".dot"))
    assert "Linear" in file.with_suffix(".dot").read_text()


def test_a_leader_with_a_label_alone_needs_no_bottom(quick, tmp_path):
    PEOPLE[["id", "y"]].to_csv(tmp_path / "labels.csv", index=False)
    quick[0].run("dataset", "add", "labels", tmp_path / "labels.csv")
    job = automatic_job({"dataset": "labels"}, train={"compare": {"seeds": 1}})
    found = train(quick[0], job)
    assert found["comparison"]["alone"] == 0.5
    assert found["comparison"]["helps"]
    assert len(quick[0].json("check", write_job(tmp_path, job))["networks"]) == 2
    quick[0].run("report", found["job"], "-o", tmp_path / "report.html")


def test_text_with_thousands_of_categories_is_not_memorised(tmp_path):
    table = people(8000)
    table["Street"] = [f"s{n}" for n in np.random.default_rng(1).integers(2000, size=len(table))]
    tables = write_people(tmp_path, table)
    with_street, without = (
        json.loads(
            simulate(tmp_path, automatic_job({"exclude": left_out}), tables, "--json").stdout
        )
        for left_out in ([], ["Street"])
    )
    assert with_street["validation"]["auc"] > without["validation"]["auc"] - 0.005


@pytest.mark.parametrize(
    ("label", "task"),
    [("bank=y", "binary"), ("bank=Home", "multiclass"), ("bureau=Shoe", "regression")],
)
def test_simulate_needs_no_job_file(tmp_path, label, task):
    data = [f"--data={name}={file}" for name, file in write_people(tmp_path, people(300)).items()]
    out = tmp_path / "out"
    result = cleave("--json", "simulate", *data, "--label", label, "--out", out)
    assert f"Task: {task}, inferred" in result.stderr
    assert json.loads(result.stdout)["task"] == task
    if task == "binary":
        again = cleave("--json", "simulate", out / "job.yaml", *data, "--out", out)
        assert json.loads(again.stdout)["validation"] == json.loads(result.stdout)["validation"]
        assert (
            "another job"
            in cleave("simulate", *data, "--label=bank=Age", "--out", out, code=2).stderr
        )
        assert "--label PARTY=COLUMN" in cleave("simulate", *data, "--out", out, code=2).stderr
