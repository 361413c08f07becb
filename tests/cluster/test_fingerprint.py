"""A job resumes only while its fingerprint is the same, so no release may change how it is made.

The values here are those of release 0.1.0. If one differs, jobs that an earlier release paused no
longer resume: restore the encoding, and leave the value as it is.
"""

import contextlib
import datetime
import sqlite3

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from safetensors.torch import save_file

from cleave.v1.job_pb2 import Job
from tests.support.loans import linear, write_csv

ROWS = range(40)


def column(value, missing_every):
    return [None if row % missing_every == 1 else value(row) for row in ROWS]


IDS = {"customer": [f"C{row // 2:03}" for row in ROWS], "month": [1 + row % 2 for row in ROWS]}
FEATURES = {
    "Small": column(lambda row: row / 4 - 3, 7),
    "Large": column(lambda row: 100_000_001 * row, 9),
    "Town": column(lambda row: ["Zürich", "Leeds, UK", "東京"][row % 3], 5),
    "Owner": column(lambda row: row % 3 == 0, 11),
    "Since": column(lambda row: datetime.date(2020, 1 + row % 12, 13 + row % 15), 13),
    "Code": column(lambda row: row % 4, 17),
}
LISTS = {"Payments": column(lambda row: [row / 2, 1.0, -row], 6)}
LABELS = {"Status": ["bad" if row % 4 == 0 else "good" for row in ROWS]}


def write_tables(folder, name, columns):
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    pq.write_table(pa.table(columns | LISTS), folder / f"{name}.parquet")
    return {"csv": write_csv(folder / f"{name}.csv", rows), "parquet": folder / f"{name}.parquet"}


@pytest.fixture(scope="module")
def pair(shared_cluster):
    folder = shared_cluster.folder
    bank, bureau = shared_cluster.init("bank"), shared_cluster.partner("bureau")
    shared_cluster.start(bank, bureau)
    weights = folder / "weights.safetensors"
    save_file({"0.weight": torch.arange(6.0).view(3, 2) / 8, "0.bias": torch.ones(3)}, weights)
    for party, peer, labels in ((bank, bureau, LABELS), (bureau, bank, {})):
        party.run("trust", peer.card)
        for name, file in write_tables(folder, party.folder.name, IDS | labels | FEATURES).items():
            party.run("dataset", "add", name, file, "--id", "customer,month")
    bureau.run("weights", "add", "pretrained", weights)
    bureau.run("grant", "bank", "csv")
    bureau.run("grant", "bank", "parquet", "--weights", "pretrained")
    return bank, bureau


def job(bank, bureau, **keys):
    parties = [
        {"name": "bank", "label": "Status", "positive": "bad", "bottom": [linear(2)]} | bank,
        {"name": "bureau", "bottom": [linear(3)]} | bureau,
    ]
    return {"task": "binary", "parties": parties, "top": [linear(1)]} | keys


JOBS = {
    "defaults": job({"dataset": "csv"}, {"dataset": "csv"}),
    "many keys": job(
        {"dataset": "parquet", "protect": {"label_epsilon": 30}},
        {
            "dataset": "parquet",
            "exclude": ["Owner"],
            "types": {"Code": "text"},
            "bottom": [linear(4), {"layer": "LeakyReLU", "negative_slope": 0.1}, linear(3)],
            "protect": {"cut_clip": 2, "cut_noise": 0.5, "cut_delta": 1e-6},
            "optimizer": {
                "optimizer": "AdamW",
                "lr": 0.003,
                "betas": [0.8, 0.99],
                "clip_grad_norm": 1,
                "schedule": {"scheduler": "StepLR", "step_size": 2},
            },
        },
        name="pinned",
        seed=7,
        train={
            "epochs": 2,
            "batch_size": 8,
            "shuffle": False,
            "precision": "float64",
            "pipeline": 2,
            "partner_lr_scale": 0.5,
            "wire": "int8",
            "party_dropout": 0.1,
            "selector_param": {"method": "relative", "beta": 2},
            "early_stopping": {"patience": 1},
            "folds": 2,
            "compare": True,
        },
    ),
    "weights, validation data and encryption": job(
        {"dataset": "csv", "validation_dataset": "parquet"},
        {
            "dataset": "parquet",
            "validation_dataset": "csv",
            "columns": ["Large", "Small"],
            "shape": [2],
            "weights": "pretrained",
        },
        merge={"kind": "interactive", "out_dim": 1, "encryption": "paillier"},
        train={"epochs": 0},
    ),
}

# The leader's inputs, the partner's inputs, and the partner's assignment.
PINNED = {
    "defaults": (
        "15dc61715ea0bcc4b7699a32e146c684cb6d6f05912a808dc54b532239427e2a",
        "63115ee5f034f452df5a24060559ef892a041e9478154a165e7425d6050006fe",
        '{"name":"job","seed":0,"train":{"epochs":10,"batch_size":256,"shuffle":true,'
        '"validation":0.2,"precision":"float32"},"stops_early":false,"trials":0,'
        '"align_only":false,"position":1,"optimizer":{"optimizer":"SGD","lr":0.01},'
        '"party":{"name":"bureau","dataset":"csv","validation_dataset":null,"columns":null,'
        '"exclude":[],"types":null,"preprocess":"auto","shape":[],"weights":null,'
        '"bottom":[{"layer":"Linear","out_features":3}]}}',
    ),
    "many keys": (
        "ca43841c3867d506388c0f2f1b562af9312643a833adad3fd41c3968b645dfe5",
        "18c1dc8ec793cdf2d7af55edbaa5d8814141af1eda587c5a15874b94bceade40",
        '{"name":"pinned","seed":7,"train":{"epochs":2,"batch_size":8,"shuffle":false,'
        '"validation":0.2,"precision":"float64","pipeline":2,"partner_lr_scale":0.5,'
        '"wire":"int8"},"stops_early":true,"trials":2,"align_only":false,"position":1,'
        '"optimizer":{"optimizer":"AdamW","lr":0.003,"betas":[0.8,0.99],"clip_grad_norm":1,'
        '"schedule":{"scheduler":"StepLR","step_size":2}},"party":{"name":"bureau",'
        '"dataset":"parquet","validation_dataset":null,"columns":null,"exclude":["Owner"],'
        '"types":{"Code":"text"},"preprocess":"auto","shape":[],"weights":null,'
        '"bottom":[{"layer":"Linear","out_features":4},{"layer":"LeakyReLU",'
        '"negative_slope":0.1},{"layer":"Linear","out_features":3}],"protect":{"cut_clip":2.0,'
        '"cut_noise":0.5,"cut_delta":1e-06}}}',
    ),
    "weights, validation data and encryption": (
        "1fb7cc8cb0c6f1782d88a2324f0a94aab392053272736e36b5cf69c3c1817347",
        "954137c1359f6987654d7428acffda95d69dd0954f371f3497977f25cf71cac7",
        '{"name":"job","seed":0,"train":{"epochs":0,"batch_size":256,"shuffle":true,'
        '"validation":0.2,"precision":"float32"},"stops_early":false,"trials":0,'
        '"align_only":false,"position":1,"optimizer":{"optimizer":"SGD","lr":0.01},'
        '"party":{"name":"bureau","dataset":"parquet","validation_dataset":"csv",'
        '"columns":["Large","Small"],"exclude":[],"types":null,"preprocess":"auto","shape":[2],'
        '"weights":"pretrained","bottom":[{"layer":"Linear","out_features":3}]},'
        '"merge":{"encryption":"paillier","key_bits":2048,"out_dim":1}}',
    ),
}


def record(party, job_id):
    with contextlib.closing(sqlite3.connect(party.folder / "party.db")) as database:
        [(stored,)] = database.execute("SELECT record FROM jobs WHERE id = ?", [job_id])
    return Job.FromString(stored)


@pytest.mark.parametrize("name", JOBS)
def test_the_fingerprint_is_the_releases(pair, name):
    job_id = pair[0].train(JOBS[name]).stdout.strip()
    leader, partner = (record(party, job_id) for party in pair)
    assert (leader.inputs.hex(), partner.inputs.hex(), partner.assignment) == PINNED[name]
