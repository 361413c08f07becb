"""A party's workers train and predict as its daemon does alone."""

import subprocess
from pathlib import Path

import pandas as pd
import pytest

from cleave import Party
from tests.support.cluster import BIN, eventually, write_job
from tests.support.loans import linear
from tests.support.people import automatic_job
from tests.support.workers import (
    DENSE,
    DROPOUT,
    FLAT,
    NORM,
    RELU,
    await_exit,
    await_workers,
    largest_difference,
    mixed_job,
    mixed_tables,
    set_workers,
    weights_of,
)

SEQUENCES = {"columns": ["Payments"], "shape": [-1, 2]}
MEAN = {"op": "Mean", "dim": 1}
TRANSPOSE = {"op": "Transpose", "dim0": 1, "dim1": 2}
STEPS_FIRST = {"op": "Transpose", "dim0": 0, "dim1": 1}
ENCODER = {"layer": "TransformerEncoderLayer", "nhead": 2, "dim_feedforward": 8, "dropout": 0.2}
LSTM = {"layer": "LSTM", "hidden_size": 4, "num_layers": 2, "dropout": 0.3, "bidirectional": True}
CLIPPED = {"optimizer": "Adam", "lr": 0.01, "clip_grad_norm": 0.05, "clip_grad_value": 0.01}
PLAIN = [linear(8), RELU, DROPOUT, linear(4)]

JOBS = {
    "dense": mixed_job(),
    "one-row": mixed_job(batch_size=263),
    "clipping": mixed_job({"protect": {"cut_clip": 0.5}}, CLIPPED | {"eps": 1e-4}),
    "automatic": automatic_job(bureau={"columns": FLAT}, train={"epochs": 8}),
    "pipeline": mixed_job({"bottom": PLAIN}, batch_size=50, pipeline=3, average=True),
    "float64": mixed_job(precision="float64", early_stopping="loss", folds=2),
    "attention": mixed_job(
        SEQUENCES | {"bottom": [linear(4), ENCODER, STEPS_FIRST, ENCODER, STEPS_FIRST, MEAN]}
    ),
    "recurrent": mixed_job(SEQUENCES | {"bottom": [LSTM, {"op": "Index", "index": 0}, MEAN]}),
    "convolution": mixed_job(
        SEQUENCES
        | {
            "bottom": [
                TRANSPOSE,
                {"layer": "Conv1d", "out_channels": 3, "kernel_size": 2},
                NORM,
                DROPOUT,
                {"layer": "Dropout1d", "p": 0.2},
                TRANSPOSE,
                MEAN,
            ]
        }
    ),
    "image": mixed_job(
        {
            "columns": ["Image"],
            "shape": [1, 4, 4],
            "bottom": [
                {"layer": "Conv2d", "out_channels": 2, "kernel_size": 3},
                {"layer": "BatchNorm2d", "momentum": None},
                {"layer": "AlphaDropout", "p": 0.2},
                {"layer": "Flatten"},
            ],
        }
    ),
}


@pytest.fixture(scope="module")
def pair(shared_cluster):
    return shared_cluster.bank_and_bureau(mixed_tables(shared_cluster.folder))


def use(pair, *counts):
    for party, count in zip(pair, counts, strict=True):
        set_workers(party, count)


def train(pair, job):
    return pair[0].json("train", write_job(pair[0].folder.parent, job))["job"]


@pytest.mark.parametrize("name", JOBS)
def test_the_weights_are_those_of_one_process(pair, name):
    use(pair, 0, 0)
    alone = weights_of(pair, train(pair, JOBS[name]))
    counts = (2 if "shape" not in JOBS[name]["parties"][1] else 0, 3)
    use(pair, *counts)
    job_id = train(pair, JOBS[name])
    assert largest_difference(weights_of(pair, job_id), alone) < 1e-4
    assert tuple(len(party.json("status", job_id)["workers"]) for party in pair) == counts


def test_a_job_repeats_and_only_its_own_party_sees_its_workers(pair):
    bank, bureau = pair
    use(pair, 0, 3)
    jobs = [train(pair, mixed_job()) for _ in range(2)]
    assert largest_difference(*(weights_of(pair, job_id) for job_id in jobs)) == 0
    status = bureau.json("status", jobs[0])
    assert status["rows"]["train"] == 264
    for worker in status["workers"]:
        assert worker["compute"] > 0 < worker["waiting"]
        assert worker["compute"] + worker["waiting"] == pytest.approx(status["time"]["seconds"])
        # A third of the rows, each with a number, two categories of Job and an index.
        assert worker["table_bytes"] == 110 * 4 * 4
    assert "Worker 2, on " in bureau.run("status", jobs[0]).stdout
    await_exit([worker["pid"] for worker in status["workers"]])
    for worker in status["workers"]:
        assert list(Path("/dev/shm").glob(f"__KMP_REGISTERED_LIB_{worker['pid']}_*")) == []
    assert (
        "worker"
        not in bank.run("status", jobs[0]).stdout.lower()
        + bank.log.read_text().split(jobs[0], 1)[1]
    )
    for party in pair:
        assert "libmpi" not in Path(f"/proc/{party.daemon.pid}/maps").read_text()


def test_predict_and_evaluate_use_them_and_the_model_scores_without(pair):
    bank, _ = pair
    use(pair, 2, 3)
    job_id = train(pair, mixed_job())

    def results():
        before = [party.log.read_text().count("started") for party in pair]
        with Party(bank.folder) as owner:
            frame = owner.job(job_id).predict(reasons=2)
        auc = bank.json("evaluate", job_id)["metrics"]["auc"]
        live = bank.json("score", job_id, "7")["rows"][0]["score"]
        assert live == pytest.approx(frame.set_index("id")["score"]["7"], abs=1e-6)
        starts = [party.log.read_text().count("started") for party in pair]
        return frame, auc, [now - then for now, then in zip(starts, before, strict=True)]

    shared = results()
    use(pair, 0, 0)
    alone = results()
    pd.testing.assert_frame_equal(shared[0], alone[0], atol=1e-5)
    assert shared[1] == pytest.approx(alone[1], abs=1e-4)
    assert (shared[2], alone[2]) == ([2, 2], [0, 0])


@pytest.mark.parametrize("precision", ["float16", "bfloat16"])
def test_sixteen_bits_learn_as_much(pair, precision):
    job = mixed_job({"bottom": PLAIN}, batch_size=33, epochs=5, precision=precision)
    losses = []
    for counts in ((0, 0), (2, 2)):
        use(pair, *counts)
        losses.append(pair[0].json("status", train(pair, job))["epochs"][-1]["train_loss"])
    assert losses[1] == pytest.approx(losses[0], rel=0.05)


def test_a_row_that_the_model_refuses_at_one_worker_is_as_in_one_process(pair):
    bank, bureau = pair
    embedding = {"layer": "Embedding", "num_embeddings": 5, "embedding_dim": 2}
    block = {"columns": ["Code"], "preprocess": "none", "bottom": [embedding, {"layer": "Flatten"}]}
    use(pair, 0, 3)
    with_norm = block | {"bottom": [*block["bottom"], NORM]}
    assert "whole numbers from 0 to 4" in bank.train(mixed_job(with_norm), code=2).stderr
    noisy = block | {"protect": {"cut_clip": 1, "cut_noise": 1}}
    job_id = train(pair, mixed_job(noisy, batch_size=33))
    assert any("refused some rows" in note for note in bureau.json("status", job_id)["notes"])


@pytest.mark.parametrize(
    ("layer", "name"),
    [
        ({"layer": "RReLU"}, "RReLU"),
        (
            {"layer": "Embedding", "num_embeddings": 3, "embedding_dim": 2, "max_norm": 1},
            "Embedding with max_norm",
        ),
        ({"layer": "Sequential", "layers": [linear(10_200)] * 2}, "more than 100,000,000 weights"),
    ],
)
def test_check_names_what_workers_cannot_train(pair, layer, name):
    bank, bureau = pair
    job = mixed_job()
    for block in job["parties"]:
        block["bottom"] = [*DENSE, {"layer": "Sequential", "layers": [layer, {"layer": "Flatten"}]}]
    file = write_job(bank.folder.parent, job)
    use(pair, 0, 0)
    bank.run("check", file)
    use(pair, 2, 0)
    assert f"workers cannot train {name}." in bank.run("check", file, code=2).stderr
    use(pair, 0, 2)
    told = bank.run("check", file, code=None).stderr
    assert f": this party does not train {name}." in told
    assert "worker" not in told.replace(str(file), "")
    assert f"workers cannot train {name}." in bureau.log.read_text()


def test_a_prediction_beyond_the_slots_does_not_wait_for_workers(cluster):
    bank, bureau = cluster.bank_and_bureau(mixed_tables(cluster.folder), jobs=1)
    job_id = train((bank, bureau), mixed_job())
    # This launcher starts nothing, so the first prediction keeps the slot.
    set_workers(bureau, {"count": 1, "launcher": ["sh", "-c", "echo queued; exec sleep 600"]})
    command = [BIN / "cleave", "-C", bank.folder, "evaluate", job_id]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as first:
        try:
            eventually(lambda: "queued" in bureau.log.read_text())
            assert bank.json("evaluate", job_id)["metrics"]["auc"] > 0.5
        finally:
            first.kill()


def test_it_says_when_more_workers_would_be_slower(pair):
    use(pair, 0, 2)
    job_id = pair[0].start_job(mixed_job(epochs=100_000, batch_size=2))
    pair[1].await_state(job_id, "training")
    eventually(
        lambda: "would make this job slower" in pair[1].run("status", job_id).stdout,
        pair[1].log.read_text,
    )
    pids = await_workers(pair[1], job_id)
    pair[0].run("cancel", job_id)
    await_exit(pids)
