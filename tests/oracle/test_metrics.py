"""Validation and `cleave evaluate`, against scikit-learn on the scores that `predict` gives."""

import numpy as np
import pytest
from sklearn import metrics

from tests.support.cluster import read_csv
from tests.support.loans import linear, write_csv

THRESHOLD = 0.3


def write_tables(folder, seed, shift):
    """Two columns of five values each, so that hundreds of rows share 25 scores."""
    draw = np.random.default_rng(seed)
    a, b = draw.integers(0, 5, (2, 600))
    value = a + b + draw.normal(0, 1.5, 600)
    labels = {"binary": value > 5, "multiclass": np.digitize(value, [2, 4, 6]), "regression": value}
    bank = [
        {"id": f"{seed}-{n}", "a": a[n]} | {task: float(y[n]) for task, y in labels.items()}
        for n in range(600)
    ]
    bureau = [{"id": f"{seed}-{n}", "b": min(b[n] + shift, 4)} for n in range(600)]
    return {
        "bank": write_csv(folder / f"bank-{seed}.csv", bank),
        "bureau": write_csv(folder / f"bureau-{seed}.csv", bureau),
    }


@pytest.fixture(scope="module")
def bank(shared_cluster):
    bank, bureau = shared_cluster.bank_and_bureau(write_tables(shared_cluster.folder, 0, 0))
    later = write_tables(shared_cluster.folder, 1, 1)
    bank.run("dataset", "add", "later", later["bank"])
    bureau.run("dataset", "add", "later", later["bureau"])
    bureau.run("grant", "bank", "later")
    return bank


def expected(task, y, scores):
    """The metrics and the confusion matrix."""
    if task == "regression":
        return {
            "rmse": metrics.root_mean_squared_error(y, scores),
            "mae": metrics.mean_absolute_error(y, scores),
            "r2": metrics.r2_score(y, scores),
        }, None
    predicted = scores[:, 0] >= THRESHOLD if task == "binary" else scores.argmax(1)
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        y, predicted, average="binary" if task == "binary" else "macro", zero_division=0
    )
    want = {
        "accuracy": metrics.accuracy_score(y, predicted),
        "precision": precision,
        "recall": recall,
        "f1": f1,
        "log_loss": metrics.log_loss(y, scores.astype(np.float32)),
    }
    if task == "binary":
        false_alarms, hits, _ = metrics.roc_curve(y, scores)
        want["auc"] = metrics.roc_auc_score(y, scores)
        want["ks"] = np.abs(hits - false_alarms).max()
        want["pr_auc"] = metrics.average_precision_score(y, scores)
    return want, metrics.confusion_matrix(y, predicted).tolist()


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_metrics_are_scikit_learns_ties_included(bank, task):
    leader = {"name": "bank", "dataset": "loans", "label": task, "columns": ["a"]}
    job = {
        "task": task,
        "parties": [
            leader | {"bottom": [linear(2)]},
            {"name": "bureau", "dataset": "histories", "bottom": [linear(2)]},
        ],
        "top": [linear(4 if task == "multiclass" else 1)],
        "optimizer": {"optimizer": "Adam", "lr": 0.05},
        "train": {"epochs": 5, "batch_size": 32},
    } | ({"threshold": THRESHOLD} if task == "binary" else {})
    job_id = bank.train(job).stdout.strip()
    later = ["--dataset", "bank=later", "--dataset", "bureau=later"]
    folder = bank.folder.parent
    bank.run("predict", job_id, *later, "-o", folder / "scores.csv")
    rows = read_csv(folder / "scores.csv")
    names = [name for name in rows[0] if name.startswith("score")] or ["prediction"]
    scores = np.array([[float(row[name]) for name in names] for row in rows])
    y = np.array([float(row[task]) for row in read_csv(folder / "bank-1.csv")])
    assert len(np.unique(scores, axis=0)) < 50

    found = bank.json("evaluate", job_id, *later)
    want, confusion = expected(task, y, scores)
    assert found["metrics"] == pytest.approx(want, abs=1e-6)
    assert found.get("confusion") == confusion
    assert found["drift"] > 0.1
    if task == "binary":
        assert [float(row["prediction"]) for row in rows] == list(scores[:, 0] >= THRESHOLD)

    outcomes = scores.argmax(1) == y if task == "multiclass" else y
    ranked = scores.max(1)
    assert sum(decile["rows"] for decile in found["deciles"]) == 600
    for decile in found["deciles"]:
        inside = (ranked > decile["lowest"] - 1e-7) & (ranked < decile["highest"] + 1e-7)
        assert decile["rows"] == inside.sum()
        assert decile["mean_score"] == pytest.approx(ranked[inside].mean())
        assert decile["mean_outcome"] == pytest.approx(outcomes[inside].mean())
