"""Images, sequences, precisions and devices, across daemons."""

import json
import subprocess

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from sklearn import datasets
from torch import nn

from cleave.modules import network
from tests.support.cluster import BIN, PATIENCE, read_csv, simulate
from tests.support.loans import loan_job, loan_tables, write_csv
from tests.support.pytorch import layer, linear, op


def job_of(task, blocks, top, **train):
    parties = [
        {"name": name, "dataset": name, "preprocess": "none", **block}
        for name, block in blocks.items()
    ]
    parties[0]["label"] = "y"
    return {
        "task": task,
        "parties": parties,
        "top": top,
        "optimizer": {"optimizer": "AdamW", "lr": 0.01},
        "train": {"batch_size": 64, **train},
    }


def exported(out, party, **networks):
    module = nn.ModuleDict({name: network(layers) for name, layers in networks.items()})
    module.load_state_dict(load_file(out / "weights" / f"{party}.safetensors"), strict=True)
    return module.eval()


def metrics(out):
    return json.loads((out / "metrics.json").read_text())


@torch.no_grad()
def test_a_cnn_learns_from_two_halves_of_the_digits_and_pytorch_gives_its_scores(tmp_path):
    digits = datasets.load_digits()
    images = torch.tensor(digits.images[:, None] / 16, dtype=torch.float32)
    halves = dict(zip(("upper", "lower"), images.split(4, dim=2), strict=True))
    tables = {
        name: write_csv(
            tmp_path / f"{name}.csv",
            [
                {"id": i}
                | ({"y": digits.target[i]} if name == "upper" else {})
                | dict(enumerate(image.flatten().tolist()))
                for i, image in enumerate(half)
            ],
        )
        for name, half in halves.items()
    }
    bottom = [
        layer("Conv2d", in_channels=1, out_channels=8, kernel_size=3, padding=1),
        layer("BatchNorm2d", num_features=8),
        layer("ReLU"),
        layer("MaxPool2d", kernel_size=2),
        layer("Dropout2d", p=0.05),
        layer("Flatten"),
        linear(64, 24),
    ]
    top = [layer("ReLU"), linear(48, 10)]
    block = {"shape": [1, 4, 8], "bottom": bottom}
    simulate(tmp_path, job_of("multiclass", dict.fromkeys(halves, block), top, epochs=8), tables)
    out = tmp_path / "out"
    assert metrics(out)["validation"]["accuracy"] > 0.95

    upper, lower = (
        exported(out, "upper", bottom=bottom, top=top),
        exported(out, "lower", bottom=bottom),
    )
    cuts = torch.cat([upper["bottom"](halves["upper"]), lower["bottom"](halves["lower"])], 1)
    got = [
        [float(row[f"score_{digit}"]) for digit in range(10)]
        for row in read_csv(out / "predictions.csv")
    ]
    np.testing.assert_allclose(got, upper["top"](cuts).softmax(1), atol=1e-5)


@torch.no_grad()
def test_an_lstm_learns_from_sequences_of_any_length_whatever_their_padding(tmp_path):
    draw = np.random.default_rng(0)
    sequences = [draw.normal(size=(draw.integers(2, 9), 2)).round(3) for _ in range(600)]
    # It takes both the first step and the row's own last one.
    labels = write_csv(
        tmp_path / "bank.csv",
        [{"id": i, "y": int(s[0, 0] + s[-1, 1] > 0)} for i, s in enumerate(sequences)],
    )
    bottom = [
        layer(
            "LSTM",
            input_size=2,
            hidden_size=8,
            num_layers=2,
            dropout=0.1,
            bidirectional=True,
            batch_first=True,
        ),
        op("Index", index=0),
        op("Select", dim=1, index=-1),
    ]
    top = [linear(16, 1)]
    job = job_of(
        "binary", {"bank": {}, "shop": {"shape": [-1, 2], "bottom": bottom}}, top, epochs=20
    )
    for steps in (8, 11):
        rows = [
            {"id": i} | dict.fromkeys(range(2 * steps), "") | dict(enumerate(s.flat))
            for i, s in enumerate(sequences)
        ]
        simulate(
            tmp_path / str(steps),
            job,
            {"bank": labels, "shop": write_csv(tmp_path / "shop.csv", rows)},
        )
    out = tmp_path / "8" / "out"
    assert metrics(out)["validation"]["auc"] > 0.95
    assert read_csv(out / "predictions.csv") == read_csv(
        tmp_path / "11" / "out" / "predictions.csv"
    )

    whole = nn.Sequential(
        exported(out, "shop", bottom=bottom)["bottom"],
        exported(out, "bank", top=top)["top"],
        nn.Sigmoid(),
    )
    want = [whole(torch.tensor(s[None], dtype=torch.float32)).item() for s in sequences]
    np.testing.assert_allclose(
        [float(row["score"]) for row in read_csv(out / "predictions.csv")], want, atol=1e-5
    )

    job["parties"][1]["shape"] = [-1, 3]
    refused = simulate(tmp_path, job, {"bank": labels, "shop": tmp_path / "shop.csv"}, code=2)
    assert "input_size 2" in refused.stderr
    job["parties"][1]["shape"] = [5, 2]
    refused = simulate(tmp_path, job, {"bank": labels, "shop": tmp_path / "shop.csv"}, code=2)
    assert "parties[1].shape: [5, 2] takes 10 columns, but there are 22" in refused.stderr


def test_every_precision_learns_what_float32_does(tmp_path):
    tables, results = loan_tables(tmp_path), {}
    for precision in ("float32", "float64", "bfloat16", "float16"):
        # Summed losses make gradients that overflow float16 at the scaler's first scale.
        job = loan_job(precision=precision, epochs=8) | {
            "loss": {"loss_fn": "BCEWithLogitsLoss", "reduction": "sum"}
        }
        simulate(tmp_path, job, tables)
        results[precision] = metrics(tmp_path / "out")
        weights = load_file(tmp_path / "out" / "weights" / "bureau.safetensors")
        assert weights["bottom.0.weight"].dtype == (
            torch.float64 if precision == "float64" else torch.float32
        )
        assert results[precision]["validation"]["auc"] == pytest.approx(
            results["float32"]["validation"]["auc"], abs=0.02
        )
        assert any("overflowed" in note for note in results[precision]["notes"]) == (
            precision == "float16"
        )
    assert len({result["validation"]["loss"] for result in results.values()}) == 4
    job["train"] |= {"epochs": 1, "batch_size": -1}
    assert "nothing was learnt" in simulate(tmp_path, job, tables, code=1).stderr


def test_indices_that_an_embedding_cannot_take_are_bad_input(tmp_path):
    job = loan_job()
    job["parties"][1] |= {
        "columns": ["Debt"],
        "bottom": [layer("EmbeddingBag", num_embeddings=9, embedding_dim=2)],
    }
    message = simulate(tmp_path, job, loan_tables(tmp_path), code=2).stderr
    assert "parties[1].bottom[0]: it takes whole numbers from 0 to 8" in message


def test_a_daemon_starts_only_on_a_device_that_is_there(cluster):
    party = cluster.init("bank")
    config = party.folder / "party.yaml"
    original = config.read_text()
    config.write_text(original.replace("device: cpu", "device: GPU:99"))
    result = subprocess.run(
        [BIN / "cleaved", party.folder], capture_output=True, text=True, timeout=PATIENCE
    )
    assert result.returncode == 2
    assert 'party.yaml: device: the device "GPU:99" is not here' in result.stderr
    config.write_text(original.replace("device: cpu", "device: Auto"))
    cluster.start(party)
