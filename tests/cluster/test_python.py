"""The Python package, from its wheel, against real daemons."""

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

import cleave
from tests.cluster.test_docs import CREDIT, blocks
from tests.support.cluster import BIN
from tests.support.loans import loan_job, loan_tables
from tests.support.pytorch import layer, op

ROWS = 64


def frames(width):
    x = np.random.default_rng(0).normal(size=(ROWS, width)).astype(np.float32)
    bureau = pd.DataFrame(x, index=pd.Index([f"{n:03}" for n in range(ROWS)], name="id"))
    return {"bank": pd.DataFrame({"id": bureau.index, "y": x[:, 0] > 0}), "bureau": bureau}, x


def job_with(bottom, **block):
    return {
        "task": "binary",
        "parties": [
            {"name": "bank", "dataset": "d", "label": "y"},
            {"name": "bureau", "dataset": "d", "preprocess": "none", "bottom": bottom, **block},
        ],
        "merge": {"kind": "interactive", "out_dim": 3, "activation": "tanh", "dropout": 0.1},
        "top": nn.Sequential(nn.LazyLinear(1)),
        "loss": nn.BCEWithLogitsLoss(pos_weight=torch.tensor([2.0])),
        "train": {"epochs": 2, "batch_size": np.int64(16)},
    }


BOTTOMS = {
    "images": (
        [1, 4, 4],
        nn.Sequential(
            nn.Conv2d(1, 2, 3, padding=1, bias=False),
            nn.BatchNorm2d(2, momentum=None),
            nn.LeakyReLU(0.2, inplace=True),
            nn.MaxPool2d(2),
            nn.Sequential(
                nn.Flatten(), nn.Dropout(0.1), nn.Linear(8, 4), nn.LayerNorm(4), nn.Hardtanh(-2, 2)
            ),
        ),
    ),
    "sequences": (
        [4, 4],
        [
            layer("TransformerEncoderLayer", nhead=2, dim_feedforward=4),
            nn.LSTM(4, 3, batch_first=True, bidirectional=True),
            op("Index", index=0),
            op("Mean", dim=1),
            layer("Residual", layers=[layer("Linear", out_features=6), nn.GELU()]),
            layer("Parallel", branches=[[nn.Tanh()], {"0-0": layer("Linear", out_features=2)}]),
        ],
    ),
}


@pytest.mark.parametrize("case", BOTTOMS)
def test_modules_go_in_and_come_back_with_the_same_scores(case):
    shape, bottom = BOTTOMS[case]
    data, x = frames(16)
    run = cleave.simulate(job_with(bottom, shape=shape), data, quiet=True, program=BIN / "cleave")
    bank, bureau = run.module("bank"), run.module("bureau")
    assert list(bureau) == ["bottom"]
    with torch.no_grad():
        scores = bank["top"](
            bank["merge"](bureau["bottom"](torch.tensor(x).view(-1, *shape)))
        ).sigmoid()
    assert list(run.predictions["id"]) == list(data["bank"]["id"])
    np.testing.assert_allclose(run.predictions["score"], scores.flatten(), atol=1e-5)
    folder = run.folder
    del run
    assert not folder.exists()


def test_mistakes_are_raised_with_their_place(tmp_path):
    class Own(nn.Linear):
        pass

    data, _ = frames(2)
    with pytest.raises(TypeError, match=r"Own is not one of torch\.nn's"):
        cleave.simulate(job_with(Own(2, 2)), data, program=BIN / "cleave")
    with pytest.raises(cleave.CleaveError, match=r"parties\[1\]\.bottom\[0\]") as raised:
        cleave.simulate(job_with([nn.Linear(3, 2)]), data, quiet=True, program=BIN / "cleave")
    assert raised.value.code == "INVALID_ARGUMENT"
    with pytest.raises(cleave.CleaveError, match="holds no party"):
        cleave.Party(tmp_path)


def test_a_job_is_followed_through_a_restart_and_each_party_loads_its_own_part(cluster):
    bank, bureau = cluster.bank_and_bureau(loan_tables(cluster.folder), checkpoint="0s")
    with cleave.Party(bank.folder) as owner, cleave.Party(bureau.folder) as other:
        job = owner.train(loan_job(epochs=100))
        epochs = []
        for change in job.follow():
            if change.epochs and not epochs:
                bank.kill()
                cluster.start(bank)
            epochs += [epoch.epoch for epoch in change.epochs]
        assert epochs == list(job.epochs()["epoch"]) == list(range(1, 101))
        assert job.metrics()["auc"] > 0.8
        assert set(job.module()) == {"bottom", "top"}
        [theirs] = other.jobs()
        part = theirs.wait(quiet=True).module()
        assert [feature["column"] for feature in part.facts["preprocessing"]["features"]] == [
            "Debt",
            "Job",
        ]
        assert job.predict()["status"].value_counts().to_dict() == {"ok": 260, "unmatched": 40}

        bureau.run("revoke", "bank", "histories")
        with pytest.raises(cleave.CleaveError, match="no grant allows this"):
            owner.train(loan_job()).wait(quiet=True)
        bank.stop()
        with pytest.raises(cleave.CleaveError, match="not running"):
            job.status()


def test_the_manuals_examples_run(cluster, monkeypatch):
    tables = {party: CREDIT / f"{party}.csv" for party in ("bank", "bureau")}
    _, bureau = cluster.bank_and_bureau(tables)
    bureau.run("grant", "bank", "histories", "--amend", "--private-lookups", 100)
    for party, file in tables.items():
        (cluster.folder / f"{party}.csv").symlink_to(file)
    monkeypatch.chdir(cluster.folder)
    monkeypatch.setenv("PATH", str(BIN), prepend=":")
    names = {}
    exec("".join(blocks("docs/guides/python.md", "python")), names)
    assert names["rehearsal"].metrics["validation"]["auc"] > 0.75
    assert list(names["scores"]["status"]) == ["ok", "ok"]
    assert list(names["new"]["status"]) == ["ok"]
    assert list(names["latest"].index) == list(names["recent"].index)
    assert names["rehearsal"]._repr_html_().startswith("<iframe sandbox")
    names["bank"].close()
