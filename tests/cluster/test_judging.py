"""What a job holds out, when it stops, and whether a partner is worth it."""

import json
import random

import pytest

from tests.support.cluster import read_csv, simulate
from tests.support.loans import linear, loan_job, loan_tables, write_csv


def results(folder, job, tables, *args):
    simulate(folder, job, tables, *args)
    return json.loads((folder / "out" / "metrics.json").read_text())


def test_a_validation_dataset_is_judged_and_needs_its_own_grant(cluster):
    tables = loan_tables(cluster.folder)
    loans, histories = read_csv(tables["bank"]), read_csv(tables["bureau"])
    write_csv(tables["bank"], loans[:200])
    bank, bureau = cluster.bank_and_bureau(tables)
    bank.run("dataset", "add", "later", write_csv(cluster.folder / "later.csv", loans[200:]))
    job = loan_job()
    job["parties"][0]["validation_dataset"] = "later"
    first = bank.json("status", bank.train(job).stdout.strip())
    assert first["rows"] == {"matched": 160, "train": 160, "validation": 100}
    judged = bank.json("evaluate", first["job"], "--dataset", "bank=later")
    assert judged["metrics"].items() <= first["validation"].items()
    assert (judged["confusion"], judged["drift"]) == (first["confusion"], 0)

    newer = [row | {"Debt": 5000} for row in histories]
    bureau.run("dataset", "add", "newer", write_csv(cluster.folder / "newer.csv", newer))
    job["parties"][1]["validation_dataset"] = "newer"
    assert "grant bank newer" in bank.train(job, code=1).stderr
    bureau.run("grant", "bank", "newer")
    second = bank.json("status", bank.train(job).stdout.strip())
    assert second["epochs"][-1]["train_loss"] == first["epochs"][-1]["train_loss"]
    assert second["validation"]["auc"] < first["validation"]["auc"] - 0.1
    moved = ["--dataset", "bank=later", "--dataset", "bureau=newer"]
    assert "since training: large" in bank.run("evaluate", first["job"], *moved).stdout
    assert "trained on the id of 160 rows" in bank.run("evaluate", first["job"]).stderr


def test_cross_validation_judges_every_row_once(tmp_path):
    found = results(tmp_path, loan_job(folds=4), loan_tables(tmp_path))["cross_validation"]
    assert [fold["rows"] for fold in found["folds"]] == [65] * 4
    aucs = [fold["metrics"]["auc"] for fold in found["folds"]]
    assert found["mean"]["auc"] == pytest.approx(sum(aucs) / 4)
    assert min(aucs) > 0.85
    assert 0 < found["deviation"]["auc"] < 0.1


def test_a_last_batch_of_one_row_does_not_break_batch_norm(tmp_path):
    found = results(tmp_path, loan_job(batch_size=23), loan_tables(tmp_path))
    assert found["rows"]["train"] % 23 == 1
    assert found["validation"]["auc"] > 0.9


def four_columns(folder, label):
    """The bank knows a, the bureau b, and the shop only noise. All hold 80% of the bank's rows."""
    draw = random.Random(5)
    rows = [{"id": n} | {name: draw.gauss(0, 1) for name in "abcd"} for n in range(2500)]
    own = {
        "bank": [{"id": r["id"], "a": r["a"], "y": label(r["a"], r["b"], draw)} for r in rows],
        "bureau": [{"id": r["id"], "b": r["b"]} for r in rows[:2000]],
        "shop": [{"id": r["id"], "c": r["c"], "d": r["d"]} for r in rows],
    }
    return {name: write_csv(folder / f"{name}.csv", table) for name, table in own.items()}


def job_of(task, names, outputs=1, **train):
    parties = [{"name": name, "dataset": "d", "bottom": [linear(4)]} for name in names]
    parties[0]["label"] = "y"
    return {
        "task": task,
        "parties": parties,
        "top": [linear(outputs)],
        "optimizer": {"optimizer": "Adam", "lr": 0.02},
        "train": {"epochs": 10, "batch_size": 64, **train},
    }


def noisy_sign(a, b, draw):
    return int(a + b + draw.gauss(0, 0.5) > 0)


def test_a_comparison_tells_a_useful_partner_from_one_of_noise(tmp_path):
    tables = four_columns(tmp_path, noisy_sign)
    job = job_of("binary", tables, compare=True, validation=0.4, early_stopping="loss")
    found = results(tmp_path, job, tables)
    assert found["rows"] == {"matched": 2000, "train": 1200, "validation": 400, "test": 400}
    comparison = found["comparison"]
    assert (comparison["metric"], comparison["rows"], comparison["coverage"]) == ("auc", 400, 0.8)
    # The best that a and b together, and that a alone, can do.
    assert comparison["joint"] == pytest.approx(0.965, abs=0.025)
    assert comparison["alone"] == pytest.approx(0.812, abs=0.05)
    assert 0.05 < comparison["low"] < comparison["gain"] < comparison["high"]
    bureau, shop = comparison["partners"]
    assert (bureau["party"], bureau["helps"], shop["helps"]) == ("bureau", True, False)
    assert bureau["gain"] == pytest.approx(comparison["gain"], abs=0.02)
    assert shop["gain"] == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_a_partner_of_pure_noise_shows_no_gain(tmp_path, seed):
    tables = four_columns(tmp_path, noisy_sign)
    del tables["bureau"]
    job = job_of("binary", tables, compare=True) | {"seed": seed}
    assert "no gain shown" in simulate(tmp_path, job, tables).stdout


@pytest.mark.parametrize(("offset", "scale"), [(0, 1e-9), (3e5, 1e5), (1e12, 100)])
def test_a_regression_learns_a_target_of_any_scale(tmp_path, offset, scale):
    tables = four_columns(tmp_path, lambda a, b, draw: offset + scale * (a + b))
    found = results(tmp_path, job_of("regression", tables, compare=True), tables)
    assert found["validation"]["rmse"] < 0.01 * scale
    assert found["comparison"]["gain"] == pytest.approx(scale, rel=0.15)
    [label, *_], [row, *_] = read_csv(tables["bank"]), read_csv(tmp_path / "out/predictions.csv")
    assert float(row["prediction"]) == pytest.approx(float(label["y"]), abs=0.05 * scale, rel=0)


@pytest.mark.parametrize("classes", [["-5", "20", "1000000"], ["high", "low", "so-so"]])
def test_classes_keep_their_own_names(tmp_path, classes):
    tables = four_columns(tmp_path, lambda a, b, draw: classes[(b > -0.5) + (b > 0.5)])
    found = results(tmp_path, job_of("multiclass", tables, 3), tables)
    assert found["validation"]["accuracy"] > 0.95
    rows = read_csv(tmp_path / "out" / "predictions.csv")
    assert list(rows[0])[4:] == [f"score_{name}" for name in classes]
    assert {row["prediction"] for row in rows[:2000]} == set(classes)
